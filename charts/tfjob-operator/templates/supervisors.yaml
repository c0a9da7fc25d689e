{{- if include "tfjob.usesImageInJobs" (list . .Values.supervisors) }}
# Only the leader listens, so this must have no session affinity: a supervisor tries again until it reaches the leader.
apiVersion: v1
kind: Service
metadata: {{- include "tfjob.metadata" (list . "supervisors") | nindent 2 }}
spec:
  selector:
    {{- include "tfjob.selector" . | nindent 4 }}
    app.kubernetes.io/component: controller
  ports: [{name: tls, port: 10444, targetPort: supervisors}]
---
{{ include "tfjob.trust" (list . "supervisors") }}
{{- end }}
