{{- $name := include "tfjob.name" . }}
{{- $supervises := include "tfjob.usesImageInJobs" (list . .Values.supervisors) }}
{{- $schedulers := dict }}
{{- range $scheduler, $gang := .Values.gang.schedulers }}
{{- if ne $gang "None" }}{{ $_ := set $schedulers $scheduler $gang }}{{ end }}
{{- end }}
{{- range $component := list "controller" "webhook" }}
{{- $values := index $.Values $component }}
{{- $metricsPort := $values.metricsPort | default 8080 | int }}
{{- $probePort := $values.probePort | default 8081 | int }}
{{- $selector := set (include "tfjob.selector" $ | fromYaml) "app.kubernetes.io/component" $component }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tfjob.metadata" (list $ $component) | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tfjob.metadata" (list $ $component) | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    {{- if $values.hostNetwork }}
    # There may be no node on which the ports are free for one more.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $selector ($.Values.pods.labels | default dict) (include "tfjob.commonLabels" $ | fromYaml) | toYaml | nindent 8 }}
      {{- with $.Values.pods.annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}-{{ $component }}
      {{- include "tfjob.podSettings" $ | nindent 6 }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        {{- range $.Values.pods.topologySpreadConstraints }}
        - {{- merge (deepCopy .) (dict "labelSelector" (dict "matchLabels" $selector)) | toYaml | nindent 10 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: {{ $component }}
          {{- include "tfjob.containerSettings" $ | nindent 10 }}
          args:
            - {{ $component }}
            - --log-format={{ $.Values.log.format }}
            - --log-level={{ $.Values.log.level }}
            - --operator-namespace={{ $.Release.Namespace }}
            - --default-scheduler-name={{ $.Values.defaults.schedulerName }}
            - {{ print "--gang-schedulers=" (toJson $schedulers) | quote }}
            - {{ print "--agent-image=" (include "tfjob.image" $) | quote }}
            {{- if ($.Values.kueue).native }}
            - --kueue-native
            {{- end }}
            {{- with $.Values.clusterDomain }}
            - --cluster-domain={{ . }}
            {{- end }}
            {{- if eq $component "controller" }}
            - --enable-scheme={{ include "tfjob.eachKind" (list $ "name") }}
            {{- if include "tfjob.resources" (list $ "" "exec") }}
            {{- with ($.Values.mpi).kubectlDeliveryImage }}
            - {{ print "--mpi-kubectl-delivery-image=" . | quote }}
            {{- end }}
            {{- end }}
            - --leader-election-id={{ $name }}
            {{- with include "tfjob.namespaces" $ }}
            - --namespace={{ . }}
            {{- end }}
            {{- if and $.Values.watchNodes (not (include "tfjob.namespaces" $)) }}
            - --watch-nodes
            {{- end }}
            {{- if $.Values.readLogs }}
            - --read-logs
            {{- end }}
            {{- if ne (toString $.Values.freeEmptyOutputs) "false" }}
            - --free-empty-outputs
            {{- end }}
            {{- if $.Values.progressReports }}
            - --progress-service={{ $name }}-progress
            {{- end }}
            {{- if $supervises }}
            - --supervisor-service={{ $name }}-supervisors
            {{- end }}
            {{- if include "tfjob.usesImageInJobs" (list $ $.Values.waitForMaster) }}
            - {{ print "--wait-image=" (include "tfjob.image" $) | quote }}
            {{- end }}
            {{- else }}
            {{- with $.Values.defaults.runPolicy }}
            - {{ print "--default-run-policy=" (toJson .) | quote }}
            {{- end }}
            {{- if not $supervises }}
            - --no-supervisors
            {{- end }}
            - --webhook-server-port={{ $values.port }}
            - --metrics-bind-address=:{{ $metricsPort }}
            - --health-probe-bind-address=:{{ $probePort }}
            - --webhook-service-name={{ $name }}-webhook
            - --webhook-configuration-name={{ $name }}
            {{- if $values.certManager.enabled }}
            - --webhook-secret-name={{ $name }}-cert-manager
            - --external-certificate
            {{- else }}
            - --webhook-secret-name={{ $name }}-webhook
            - --certificate-lifetime={{ int64 $values.certificateLifetimeSeconds }}
            {{- end }}
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ $metricsPort }}}
            - {name: probes, containerPort: {{ $probePort }}}
            {{- if eq $component "webhook" }}
            - {name: admission, containerPort: {{ $values.port }}}
            {{- else if $.Values.progressReports }}
            - {name: progress, containerPort: 10443}
            {{- end }}
            {{- if and (eq $component "controller") $supervises }}
            - {name: supervisors, containerPort: 10444}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          resources: {{- toYaml $values.resources | nindent 12 }}
{{- if and $.Values.pods.disruptionBudget (gt (int $values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tfjob.metadata" (list $ $component) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
