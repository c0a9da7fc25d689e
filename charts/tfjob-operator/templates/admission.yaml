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
  annotations:
    # Otherwise AKS keeps adding a namespace selector, and Helm or Argo CD keeps taking it out.
    admissions.enforcer/disabled: "true"
  {{- if $.Values.webhook.certManager.enabled }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}-webhook
  {{- end }}
webhooks:
  {{- /* Updates fail open, so that stored jobs can be suspended and released while the webhook is down. */}}
  {{- /* Each is a name, a path, resources, an operation and a failure policy. */}}
  {{- $jobs := include "tfjob.resources" (list $ "") }}
  {{- $hooks := list (list (print $path "-create") $path $jobs "CREATE" "Fail") (list (print $path "-update") $path $jobs "UPDATE" "Ignore") }}
  {{- $scales := include "tfjob.resources" (list $ "/scale" "scalable") }}
  {{- if and (eq $kind "Validating") $scales }}
  {{- $hooks = append $hooks (list "validate-scale" "scale" $scales "UPDATE" "Ignore") }}
  {{- end }}
  {{- range $hook := $hooks }}
  - name: {{ index $hook 0 }}.training.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ index $hook 4 }}
    matchPolicy: Equivalent
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    clientConfig:
      service: {namespace: {{ quote $.Release.Namespace }}, name: {{ $name }}-webhook, path: /{{ index $hook 1 }}, port: 443}
    {{- with include "tfjob.namespaces" $ }}
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ splitList "," . | toJson }}}]
    {{- end }}
    rules:
      - apiGroups: [kubeflow.org]
        apiVersions: [{{ include "tfjob.eachKind" (list $ "version") }}]
        resources: {{ index $hook 2 }}
        operations: [{{ index $hook 3 }}]
        scope: Namespaced
  {{- end }}
{{- end }}
