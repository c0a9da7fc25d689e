{{- /* Not in crds/, which Helm never upgrades. */}}
{{- if .Values.crds.install }}
{{- range .Values.kinds }}
{{- $crd := $.Files.Get (printf "files/%ss.yaml" (lower .)) | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false") }}
{{- $_ := set $crd.metadata "labels" (include "tfjob.labels" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
