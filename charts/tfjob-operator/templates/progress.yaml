{{- if .Values.progressReports }}
{{- $name := print (include "tfjob.name" .) "-progress" }}
apiVersion: v1
kind: Service
metadata: {{- include "tfjob.metadata" (list . "progress") | nindent 2 }}
spec:
  selector:
    {{- include "tfjob.selector" . | nindent 4 }}
    app.kubernetes.io/component: controller
  ports: [{name: https, port: 10443, targetPort: progress}]
  # Otherwise one replica might write a job's older report after another has written a newer one.
  sessionAffinity: ClientIP
---
# The controller fills it, and may not create it.
apiVersion: v1
kind: Secret
metadata: {{- include "tfjob.metadata" (list . "progress") | nindent 2 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tfjob.metadata" (list . "progress") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
---
{{ include "tfjob.binding" (dict "root" . "component" "controller" "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" . | nindent 4 }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
{{ include "tfjob.binding" (dict "root" . "component" "controller" "kind" "ClusterRole" "name" $name) }}
{{- end }}
