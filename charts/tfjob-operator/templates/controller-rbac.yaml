{{- $name := include "tfjob.name" . }}
{{- $kind := ternary "ClusterRole" "Role" (empty .Values.watchNamespace) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}-controller
  {{- with .Values.watchNamespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "tfjob.labels" . | nindent 4 }}
rules:
  # Deleting is for ttlSecondsAfterFinished.
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list . "") }}
    verbs: [list, watch, delete]
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list . "/status") }}
    verbs: [patch]
  # Some clusters ask this of whoever sets blockOwnerDeletion.
  - apiGroups: [kubeflow.org]
    resources: {{ include "tfjob.resources" (list . "/finalizers") }}
    verbs: [update]
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [deletecollection]
  # Only the kubelet's events say that a pod cannot mount a volume.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  {{- if has "PyTorchJob" .Values.kinds }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
---
{{ include "tfjob.binding" (dict "root" . "component" "controller" "kind" $kind "namespace" .Values.watchNamespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tfjob.metadata" (list . "election") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
---
{{ include "tfjob.binding" (dict "root" . "component" "controller" "name" (print $name "-election")) }}
