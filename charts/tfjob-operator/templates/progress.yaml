{{- if .Values.progressReports }}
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
{{ include "tfjob.trust" (list . "progress") }}
{{- end }}
