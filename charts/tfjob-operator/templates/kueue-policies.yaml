{{- /* The API server enforces these itself, so they hold while the webhook is down and updates fail open. */}}
{{- define "tfjob.queuePolicy" }}
{{- $name := print (include "tfjob.name" .root) "-" .name }}
{{- $label := "kueue.x-k8s.io/queue-name" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" .root | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- with include "tfjob.namespaces" .root }}
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ splitList "," . | toJson }}}]
    {{- end }}
    resourceRules:
      - apiGroups: [kubeflow.org]
        apiVersions: [{{ include "tfjob.eachKind" (list .root "version") }}]
        resources: {{ include "tfjob.resources" (list .root "") }}
        operations: [CREATE, UPDATE]
  variables:
    - name: namesQueue
      expression: object.metadata.?labels[?'{{ $label }}'].orValue('') != ''
    - name: namedQueue
      expression: oldObject != null && oldObject.metadata.?labels[?'{{ $label }}'].orValue('') != ''
  validations:
    - expression: {{ quote .expression }}
      message: {{ printf .message $label | quote }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" .root | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  {{- with .namespaces }}
  matchResources:
    namespaceSelector: {{ toJson . }}
  {{- end }}
{{- end }}

{{- $kueue := .Values.kueue | default dict }}
{{- if $kueue.native }}
{{- $message := "a job cannot leave its queue, so keep its label %s" }}
{{- include "tfjob.queuePolicy" (dict "root" . "name" "keeps-queue" "expression" "variables.namesQueue || !variables.namedQueue" "message" $message) }}
{{- end }}

{{- if $kueue.manageJobsWithoutQueueName }}
{{- $exempt := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system" "kueue-system") }}
{{- $namespaces := $kueue.managedJobsNamespaceSelector | default (dict "matchExpressions" (list $exempt)) }}
{{- /* A job that was there before may run on, be suspended, and be deleted. */}}
{{- $expression := "variables.namesQueue || object.?spec.?runPolicy.?suspend.orValue(false) || (oldObject != null && !variables.namedQueue && object.?spec == oldObject.?spec)" }}
{{- $message := "every job in this namespace must name a Kueue queue: give it the label %s, or use kubectl train run --queue" }}
{{- include "tfjob.queuePolicy" (dict "root" . "name" "needs-queue" "expression" $expression "message" $message "namespaces" $namespaces) }}
{{- end }}
