{{- /* Not in crds/, which Helm never upgrades. */}}
{{- range $kind := include "tfjob.kinds" . | fromJsonArray }}
{{- $crd := $.Files.Get (printf "files/%s.yaml" (lower $kind.name | replace "job" "jobs")) | fromYaml }}
{{- /* Only a kind with a remote shell has two versions that exclude each other. */}}
{{- if $kind.remoteShell }}
{{- range (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name | dig "spec" "versions" list) }}
{{- if and .storage (ne .name $kind.version) }}
{{- fail (printf "mpi.version is %s, but this cluster's CRD %s is %s, and a cluster can have only one. Set mpi.version=%s, or see docs/tasks/take-over.md to change from one to the other" $kind.version $crd.metadata.name .name .name) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $.Values.crds.install }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false") }}
{{- $_ := set $crd.metadata "labels" (include "tfjob.labels" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
