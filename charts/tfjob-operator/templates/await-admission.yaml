{{- /* A dry run needs the right to create, so the account exists only while the pod runs. */}}
{{- define "tfjob.hook" -}}
annotations:
  helm.sh/hook: {{ if (first .).Values.awaitAdmission }}post-install,post-upgrade,post-rollback,{{ end }}test
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- $name := print (include "tfjob.name" .) "-await" }}
{{- $namespace := include "tfjob.namespaces" . | splitList "," | first | default .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "tfjob.metadata" (list . "await") | nindent 2 }}
  {{- include "tfjob.hook" (list . 0) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "tfjob.labels" . | nindent 4 }}
  {{- include "tfjob.hook" (list . 0) | nindent 2 }}
rules:
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list . "") }}
    verbs: [create]
---
{{ include "tfjob.binding" (dict "root" . "component" "await" "namespace" $namespace) }}
  {{- include "tfjob.hook" (list . 1) | nindent 2 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "tfjob.labels" . | fromYaml) (.Values.pods.labels | default dict) | toYaml | nindent 4 }}
  {{- include "tfjob.hook" (list . 2) | nindent 2 }}
    {{- with .Values.pods.annotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  serviceAccountName: {{ $name }}
  restartPolicy: Never
  {{- include "tfjob.podSettings" . | nindent 2 }}
  containers:
    - name: await
      {{- include "tfjob.containerSettings" . | nindent 6 }}
      args: [wait, --namespace={{ $namespace }}, "--kind={{ include "tfjob.eachKind" (list . "name") }}"]
      resources: {{- toYaml .Values.webhook.resources | nindent 8 }}
