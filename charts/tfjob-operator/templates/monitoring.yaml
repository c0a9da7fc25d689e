{{- $name := include "tfjob.name" . }}
{{- $metadata := include "tfjob.metadata" (list . "metrics") | fromYaml }}
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  clusterIP: None
  # A replica that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector: {{- include "tfjob.selector" . | nindent 4 }}
  ports: [{name: metrics, port: 8080, targetPort: metrics}]
{{- $_ := merge $metadata.labels (.Values.metrics.labels | default dict) }}
{{- if .Values.metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "tfjob.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints: [{port: metrics}]
{{- end }}
{{- if .Values.metrics.dashboard }}
{{- $dashboard := include "tfjob.metadata" (list . "dashboard") | fromYaml }}
{{- $_ := merge $dashboard.labels (.Values.metrics.labels | default dict) (dict "grafana_dashboard" "1") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $dashboard | nindent 2 }}
data:
  tfjob-operator.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
