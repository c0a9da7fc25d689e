# For `promtool test rules`. Each value is a minute.
rule_files: [rules.yaml]
tests:
  - name: one job waits through a change of leader, while two others take turns
    interval: 1m
    input_series:
      - series: 'tfjob_operator_job_waiting{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="stuck"}'
        values: 1x15 stale
      - series: 'tfjob_operator_job_waiting{job="tfjob-operator-metrics",namespace="tfjob-system",pod="b",job_namespace="ml",kind="TFJob",job_name="stuck"}'
        values: _x17 1x25 stale
      - series: 'tfjob_operator_job_waiting{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="first"}'
        values: 1x20 stale
      - series: 'tfjob_operator_job_waiting{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="second"}'
        values: _x20 1x20 stale
    alert_rule_test:
      - {alertname: TrainingJobIsStuck, eval_time: 29m}
      - alertname: TrainingJobIsStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job_namespace: ml, kind: TFJob, job_name: stuck}
            exp_annotations: {summary: "TFJob ml/stuck has not run for 30 minutes.", description: kubectl train why -n ml stuck}
      - {alertname: TrainingJobIsStuck, eval_time: 50m}

  - name: a hang is news for half an hour
    interval: 1m
    input_series:
      - series: 'tfjob_operator_job_last_stall_timestamp_seconds{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="hung"}'
        values: _x10 600x60
    alert_rule_test:
      - {alertname: TrainingJobHasStalled, eval_time: 9m}
      - alertname: TrainingJobHasStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job_namespace: ml, kind: TFJob, job_name: hung}
            exp_annotations: {summary: "TFJob ml/hung has long been silent, or hung and was restarted.", description: kubectl train why -n ml hung}
      - {alertname: TrainingJobHasStalled, eval_time: 41m}

  - name: a silence is reported for as long as it lasts
    interval: 1m
    input_series:
      - series: 'tfjob_operator_job_silent{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="quiet"}'
        values: _x10 1x60 stale
    alert_rule_test:
      - {alertname: TrainingJobHasStalled, eval_time: 9m}
      - alertname: TrainingJobHasStalled
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, job_namespace: ml, kind: TFJob, job_name: quiet}
            exp_annotations: {summary: "TFJob ml/quiet has long been silent, or hung and was restarted.", description: kubectl train why -n ml quiet}
      - {alertname: TrainingJobHasStalled, eval_time: 75m}

  - name: five faults in an hour are a loop, and old ones are not
    interval: 1m
    input_series:
      - series: 'tfjob_operator_job_restarts{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="loop"}'
        values: 1x4 2x4 3x4 stale
      - series: 'tfjob_operator_job_restarts{job="tfjob-operator-metrics",namespace="tfjob-system",pod="b",job_namespace="ml",kind="TFJob",job_name="loop"}'
        values: _x15 4x4 5x80
      - series: 'tfjob_operator_job_restarts{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="old"}'
        values: 40x20 41x80
    alert_rule_test:
      - {alertname: TrainingJobIsCrashLooping, eval_time: 18m}
      - alertname: TrainingJobIsCrashLooping
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, job_namespace: ml, kind: TFJob, job_name: loop}
            exp_annotations: {summary: "TFJob ml/loop keeps failing.", description: kubectl train why -n ml loop}
      - {alertname: TrainingJobIsCrashLooping, eval_time: 90m}

  - name: a slow start is no waste
    interval: 1m
    input_series:
      - series: 'tfjob_operator_job_idle_accelerators{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="idle"}'
        values: 8x30 stale
      - series: 'tfjob_operator_job_idle_accelerators{job="tfjob-operator-metrics",namespace="tfjob-system",pod="a",job_namespace="ml",kind="TFJob",job_name="pulling"}'
        values: 64x12 stale
    alert_rule_test:
      - {alertname: TrainingJobHoldsIdleAccelerators, eval_time: 19m}
      - alertname: TrainingJobHoldsIdleAccelerators
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, job_namespace: ml, kind: TFJob, job_name: idle}
            exp_annotations: {summary: "TFJob ml/idle holds 8 accelerators, and is not running.", description: kubectl train why -n ml idle}
      - {alertname: TrainingJobHoldsIdleAccelerators, eval_time: 35m}

  - name: the operator is sound for half an hour, and then all goes wrong
    interval: 1m
    input_series:
      - series: 'tfjob_operator_leader{job="tfjob-operator-metrics",namespace="tfjob-system"}'
        values: 1x30 0x30
      - series: 'tfjob_operator_reconcile_errors_total{job="tfjob-operator-metrics",namespace="tfjob-system"}'
        values: 0x30 1+1x30
      - series: 'tfjob_operator_watch_failing{job="tfjob-operator-metrics",namespace="tfjob-system",resource="jaxjobs"}'
        values: 0x30 1x30
      - series: 'tfjob_operator_queue_depth{job="tfjob-operator-metrics",namespace="tfjob-system"}'
        values: 3x30 500x30
      - series: 'tfjob_operator_certificate_expiry_timestamp_seconds{job="tfjob-operator-metrics",namespace="tfjob-system"}'
        values: 9000000x30 9000x20 stale
    alert_rule_test:
      - {alertname: TFJobOperatorHasNoLeader, eval_time: 29m}
      - {alertname: TFJobOperatorWebhookIsDown, eval_time: 29m}
      - {alertname: TFJobOperatorCertificateIsNotRenewed, eval_time: 29m}
      - {alertname: TFJobOperatorRequestsFail, eval_time: 29m}
      - {alertname: TFJobOperatorCannotWatch, eval_time: 29m}
      - {alertname: TFJobOperatorIsBehind, eval_time: 29m}
      - alertname: TFJobOperatorHasNoLeader
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No controller is acting, so jobs neither start nor end."}
      - alertname: TFJobOperatorWebhookIsDown
        eval_time: 58m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No webhook replica serves, so jobs cannot be created."}
      - alertname: TFJobOperatorCertificateIsNotRenewed
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: tfjob-operator-metrics, namespace: tfjob-system}
            exp_annotations: {summary: "The webhook's certificate is close to expiry. Its log says why."}
      - alertname: TFJobOperatorRequestsFail
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: tfjob-operator-metrics, namespace: tfjob-system}
            exp_annotations: {summary: "The controller's requests keep failing. Its log names the jobs."}
      - alertname: TFJobOperatorIsBehind
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: tfjob-operator-metrics, namespace: tfjob-system}
            exp_annotations: {summary: "Jobs wait for the controller. The API server is slow, or --kube-api-qps is low."}
      - alertname: TFJobOperatorCannotWatch
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: tfjob-operator-metrics, namespace: tfjob-system, resource: jaxjobs}
            exp_annotations: {summary: "A CRD or a right is missing, so some jobs are not served. The labels name it."}
