{{- if .Values.aggregateRoles }}
{{- range $role := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tfjob.name" $ }}-{{ $role }}
  labels:
    {{- include "tfjob.labels" $ | nindent 4 }}
    {{- range ternary (list "view" "edit" "admin") (list "edit" "admin") (eq $role "view") }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-{{ . }}: "true"
    {{- end }}
rules:
  {{- if eq $role "view" }}
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list $ "") }}
    verbs: [get, list, watch]
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list $ "/status") }}
    verbs: [get]
  {{- else }}
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list $ "") }}
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  {{- end }}
  {{- with include "tfjob.resources" (list $ "/scale" "scalable") }}
  - apiGroups: [kubeflow.org]
    resources: {{ . }}
    verbs: [get{{ if eq $role "edit" }}, update, patch{{ end }}]
  {{- end }}
{{- end }}
{{- end }}
