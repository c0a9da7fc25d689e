{{- $name := include "tfjob.name" . }}
apiVersion: v1
kind: Service
metadata: {{- include "tfjob.metadata" (list . "webhook") | nindent 2 }}
spec:
  selector:
    {{- include "tfjob.selector" . | nindent 4 }}
    app.kubernetes.io/component: webhook
  ports: [{name: admission, port: 443, targetPort: admission}]
{{- range $kind, $path := dict "Mutating" "mutate" "Validating" "validate" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" $ | nindent 4 }}
  {{- if $.Values.webhook.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}-webhook
  {{- end }}
webhooks:
  {{- /* Updates fail open, so that stored jobs can be suspended and released while the webhook is down. */}}
  {{- range $operation, $onFailure := dict "CREATE" "Fail" "UPDATE" "Ignore" }}
  - name: {{ $path }}-{{ lower $operation }}.training.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ $onFailure }}
    matchPolicy: Equivalent
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    clientConfig:
      service: {namespace: {{ quote $.Release.Namespace }}, name: {{ $name }}-webhook, path: /{{ $path }}, port: 443}
    {{- with $.Values.watchNamespace }}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}
    {{- end }}
    rules:
      - apiGroups: [kubeflow.org]
        apiVersions: [v1]
        resources: {{ include "tfjob.resources" (list $ "") }}
        operations: [{{ $operation }}]
        scope: Namespaced
  {{- end }}
{{- end }}
