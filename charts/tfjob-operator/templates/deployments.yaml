{{- $name := include "tfjob.name" . }}
{{- $schedulers := dict }}
{{- range $scheduler, $gang := .Values.gang.schedulers }}
{{- if ne $gang "None" }}{{ $_ := set $schedulers $scheduler $gang }}{{ end }}
{{- end }}
{{- range $component := list "controller" "webhook" }}
{{- $values := index $.Values $component }}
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
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $selector ($.Values.pods.labels | default dict) | toYaml | nindent 8 }}
      {{- with $.Values.pods.annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}-{{ $component }}
      {{- include "tfjob.podSettings" $ | nindent 6 }}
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
            {{- with $.Values.clusterDomain }}
            - --cluster-domain={{ . }}
            {{- end }}
            {{- if eq $component "controller" }}
            - --enable-scheme={{ join "," $.Values.kinds }}
            - --leader-election-id={{ $name }}
            {{- with $.Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- else }}
            {{- with $.Values.defaults.runPolicy }}
            - {{ print "--default-run-policy=" (toJson .) | quote }}
            {{- end }}
            - --webhook-server-port={{ $values.port }}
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
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            {{- if eq $component "webhook" }}
            - {name: admission, containerPort: {{ $values.port }}}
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
