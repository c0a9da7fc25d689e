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
{{- if .Values.metrics.alertRules }}
{{- $ours := printf "{job=%q,namespace=%q}" $metadata.name .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  groups:
    - name: {{ $name }}
      rules:
        - alert: TFJobOperatorHasNoLeader
          expr: absent(tfjob_operator_leader{{ $ours }} == 1)
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No controller is acting, so jobs neither start nor end."}
        - alert: TFJobOperatorWebhookIsDown
          expr: absent(tfjob_operator_certificate_expiry_timestamp_seconds{{ $ours }} > 0)
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No webhook replica serves, so jobs cannot be created."}
        - alert: TFJobOperatorCertificateIsNotRenewed
          expr: (tfjob_operator_certificate_expiry_timestamp_seconds{{ $ours }} > 0) - time() < {{ min 604800 (div (int64 .Values.webhook.certificateLifetimeSeconds) 6) }}
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "The webhook's certificate is close to expiry. Its log says why."}
        - alert: TFJobOperatorRequestsFail
          expr: rate(tfjob_operator_reconcile_errors_total{{ $ours }}[5m]) > 0
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "The controller's requests keep failing. Its log names the jobs."}
        - alert: TFJobOperatorIsBehind
          expr: tfjob_operator_queue_depth{{ $ours }} > 100
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Jobs wait for the controller. The API server is slow, or --kube-api-qps is low."}
{{- end }}
