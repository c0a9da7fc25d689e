{{- $name := include "tfjob.name" . }}
{{- $external := .Values.webhook.certManager.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tfjob.metadata" (list . "webhook") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-{{ ternary "cert-manager" "webhook" $external }}]
    verbs: [get, list, watch{{ if not $external }}, patch{{ end }}]
---
{{ include "tfjob.binding" (dict "root" . "component" "webhook") }}
{{- if not $external }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-webhook
  labels: {{- include "tfjob.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, patch]
---
{{ include "tfjob.binding" (dict "root" . "component" "webhook" "kind" "ClusterRole") }}
{{- end }}
{{- $scalable := include "tfjob.resources" (list . "" "scalable") }}
{{- if $scalable }}
{{- /* A request to scale holds only a number, which is judged against the stored job. */}}
{{- $rules := printf "- {apiGroups: [kubeflow.org], resources: %s, verbs: [get]}" $scalable }}
{{- include "tfjob.grant" (dict "root" . "component" "webhook" "name" (print $name "-scale") "rules" $rules) }}
{{- end }}
