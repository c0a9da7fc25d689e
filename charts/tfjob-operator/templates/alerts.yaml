{{- if .Values.metrics.alertRules }}
{{- $name := include "tfjob.name" . }}
{{- $metadata := include "tfjob.metadata" (list . "metrics") | fromYaml }}
{{- $_ := merge $metadata.labels (.Values.metrics.labels | default dict) }}
{{- $ours := printf "{job=%q,namespace=%q}" $metadata.name .Release.Namespace }}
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
        - alert: TFJobOperatorCannotWatch
          expr: tfjob_operator_watch_failing{{ $ours }} > 0
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "A CRD or a right is missing, so some jobs are not served. The labels name it."}
        - alert: TFJobOperatorIsBehind
          expr: tfjob_operator_queue_depth{{ $ours }} > 100
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Jobs wait for the controller. The API server is slow, or --kube-api-qps is low."}
    {{- /* By job and not by replica, so that a change of leader restarts no alert. */}}
    {{- $byJob := "by (job_namespace, job_name, kind)" }}
    {{- $job := "{{ $labels.kind }} {{ $labels.job_namespace }}/{{ $labels.job_name }}" }}
    {{- $why := "kubectl train why -n {{ $labels.job_namespace }} {{ $labels.job_name }}" }}
    - name: {{ $name }}-jobs
      rules:
        - alert: TrainingJobIsStuck
          expr: max {{ $byJob }} (max_over_time(tfjob_operator_job_waiting{{ $ours }}[2m]))
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "{{ $job }} has not run for 30 minutes.", description: "{{ $why }}"}
        - alert: TrainingJobHasStalled
          expr: >-
            time() - max {{ $byJob }} (tfjob_operator_job_last_stall_timestamp_seconds{{ $ours }}) < 1800
            or max {{ $byJob }} (max_over_time(tfjob_operator_job_silent{{ $ours }}[2m]))
          labels: {severity: warning}
          annotations: {summary: "{{ $job }} has long been silent, or hung and was restarted.", description: "{{ $why }}"}
        - alert: TrainingJobIsCrashLooping
          expr: >-
            max {{ $byJob }} (tfjob_operator_job_restarts{{ $ours }})
            - min {{ $byJob }} (min_over_time(tfjob_operator_job_restarts{{ $ours }}[1h])) >= 4
          labels: {severity: warning}
          annotations: {summary: "{{ $job }} keeps failing.", description: "{{ $why }}"}
        - alert: TrainingJobHoldsIdleAccelerators
          expr: max {{ $byJob }} (max_over_time(tfjob_operator_job_idle_accelerators{{ $ours }}[2m]))
          for: 20m
          labels: {severity: warning}
          annotations: {summary: "{{ $job }} holds {{ "{{ $value }}" }} accelerators, and is not running.", description: "{{ $why }}"}
{{- end }}
