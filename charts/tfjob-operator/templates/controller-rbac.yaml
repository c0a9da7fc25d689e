{{- define "tfjob.controllerRules" }}
# Deleting is for ttlSecondsAfterFinished.
- apiGroups: [kubeflow.org]
  resources: {{ include "tfjob.resources" (list . "") }}
  verbs: [get, list, watch, delete]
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
# Only events say that a pod cannot mount a volume, or was killed for passing a limit.
- apiGroups: [""]
  resources: [events]
  verbs: [list, create]
{{- if .Values.readLogs }}
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, patch]
{{- end }}
{{- if .Values.progressReports }}
# For the history of each job's metrics.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, patch]
{{- end }}
{{- if ne (toString .Values.freeEmptyOutputs) "false" }}
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list, watch, patch, delete]
{{- end }}
{{- if and .Values.watchNodes (not (include "tfjob.namespaces" .)) }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}
- apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [get, list, watch, create, patch, delete]
{{- if not (include "tfjob.namespaces" .) }}
# YuniKorn's placeholders must be as large as the pods, with their overhead.
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [get]
{{- end }}
# A job that names a queue starts only once Kueue has admitted it.
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads]
  verbs: [list, watch]
# To count accelerators.
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
{{- if include "tfjob.resources" (list . "" "autoscaled") }}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}
{{- if include "tfjob.resources" (list . "" "remoteShell") }}
# For hostfiles.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, patch]
# For ssh keys and tokens, which it never reads.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
{{- if include "tfjob.resources" (list . "" "exec") }}
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch, create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  verbs: [get, list, watch, create, patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  verbs: [get, list, watch, create, patch, delete]
# It can give launchers only a right that it has itself.
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [get, create]
{{- end }}
{{- end }}
{{- $name := include "tfjob.name" . }}
{{- include "tfjob.grant" (dict "root" . "component" "controller" "name" (print $name "-controller") "rules" (include "tfjob.controllerRules" .)) }}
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
