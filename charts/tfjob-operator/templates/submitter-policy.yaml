{{- /* The webhook records who submitted a job. Updates fail open, so the API server itself guards the record. */}}
{{- $name := print (include "tfjob.name" .) "-keeps-submitter" }}
{{- $key := "training.kubeflow.org/submitted-by" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- with include "tfjob.namespaces" . }}
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: {{ splitList "," . | toJson }}}]
    {{- end }}
    resourceRules:
      - apiGroups: [kubeflow.org]
        apiVersions: [{{ include "tfjob.eachKind" (list . "version") }}]
        resources: {{ include "tfjob.resources" (list . "") }}
        operations: [UPDATE]
  validations:
    - expression: >-
        object.metadata.?annotations[?'{{ $key }}'].orValue('') ==
        oldObject.metadata.?annotations[?'{{ $key }}'].orValue('')
      message: the annotation {{ $key }} says who submitted the job, and cannot be added, changed or removed
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
