{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $ports := list }}
{{- range .apiServerPorts | default (list 443 6443 8443) }}{{ $ports = append $ports (dict "port" (int .)) }}{{ end }}
{{- /* Kubelets' probes pass any policy. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tfjob.metadata" (list $ "traffic") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tfjob.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    # From anyone, since a managed API server calls through a proxy whose address cannot be known.
    - ports: [{port: admission}]
    {{- if $.Values.progressReports }}
    - ports: [{port: progress}]
    {{- end }}
    {{- if include "tfjob.usesImageInJobs" (list $ $.Values.supervisors) }}
    - ports: [{port: supervisors}]
    {{- end }}
    - ports: [{port: metrics}]
      {{- with .metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    # OpenShift's DNS pods listen on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
    - ports: {{ toJson $ports }}
      {{- with .apiServer }}
      to: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
