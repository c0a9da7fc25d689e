{{- if (.Values.kueue).native }}
{{- $name := include "tfjob.name" . }}
{{- $workloads := dict "apiGroups" (list "kueue.x-k8s.io") "resources" (list "workloads") "verbs" (list "get" "create" "delete") }}
{{- $statuses := dict "apiGroups" (list "kueue.x-k8s.io") "resources" (list "workloads/status") "verbs" (list "patch") }}
{{- $defaultQueue := dict "apiGroups" (list "kueue.x-k8s.io") "resources" (list "localqueues") "resourceNames" (list "default") "verbs" (list "get") }}
{{- range $component, $rules := dict "controller" (list $workloads $statuses) "webhook" (list $defaultQueue) }}
{{- include "tfjob.grant" (dict "root" $ "component" $component "name" (print $name "-kueue-" $component) "rules" (toYaml $rules)) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-kueue-classes
  labels: {{- include "tfjob.labels" . | nindent 4 }}
rules:
  - apiGroups: [kueue.x-k8s.io]
    resources: [resourceflavors, workloadpriorityclasses]
    verbs: [get]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list]
---
{{ include "tfjob.binding" (dict "root" . "component" "controller" "kind" "ClusterRole" "name" (print $name "-kueue-classes")) }}
{{- end }}
