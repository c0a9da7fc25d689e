{{/* Short enough for the longest suffix to fit in a Service's name. */}}
{{- define "tfjob.name" -}}
{{- $suffix := ternary "" "-operator" (hasSuffix "operator" .Release.Name) -}}
{{- $name := .Values.fullnameOverride | default (print .Release.Name $suffix) -}}
{{- if not (regexMatch "^[a-z]" $name) }}{{ fail "a Service's name must start with a letter: set fullnameOverride" }}{{ end -}}
{{- $name | replace "." "-" | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "tfjob.selector" -}}
app.kubernetes.io/name: tfjob-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The chart's own labels win. */}}
{{- define "tfjob.labels" -}}
{{- $labels := include "tfjob.selector" . | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" .Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (print .Chart.Name "-" .Chart.Version | replace "+" "_") -}}
{{- merge $labels (include "tfjob.commonLabels" . | fromYaml) | toYaml -}}
{{- end -}}

{{- define "tfjob.commonLabels" -}}
{{- omit (.Values.commonLabels | default dict) "app.kubernetes.io/component" | toYaml -}}
{{- end -}}

{{/* The namespaces that are served, joined by commas. Empty means all. */}}
{{- define "tfjob.namespaces" -}}
{{- append (.Values.watchNamespaces | default list) .Values.watchNamespace | compact | uniq | join "," -}}
{{- end -}}

{{/* Gives a component rights wherever jobs are served. Takes root, component, name, and rules as YAML. */}}
{{- define "tfjob.grant" -}}
{{- range $namespace := include "tfjob.namespaces" .root | splitList "," }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $.name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "tfjob.labels" $.root | nindent 4 }}
rules: {{- trim $.rules | nindent 2 }}
---
{{ include "tfjob.binding" (dict "root" $.root "component" $.component "kind" $kind "name" $.name "namespace" $namespace) }}
{{- end }}
{{- end -}}

{{/* The metadata of an object in the release's namespace. Takes the root and a component. */}}
{{- define "tfjob.metadata" -}}
{{- $root := first . -}}
name: {{ include "tfjob.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "tfjob.labels" $root | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* The entries of files/kinds.yaml for the installed kinds, as a list. Each also has its key there, as "name". */}}
{{- define "tfjob.kinds" -}}
{{- $known := .Files.Get "files/kinds.yaml" | fromYaml -}}
{{- $choices := regexReplaceAll ", [A-Za-z]+[.][a-z0-9]+" (keys $known | sortAlpha | join ", ") "" -}}
{{- $kinds := list -}}
{{- range .Values.kinds -}}
{{- $twin := print . "." ($.Values.mpi).version -}}
{{- $name := ternary $twin . (hasKey $known $twin) -}}
{{- if or (contains "." .) (not (hasKey $known $name)) -}}
{{- fail (printf "kinds: the chart has no schema for %s; choose from %s" . $choices) -}}
{{- end -}}
{{- $kinds = append $kinds (set (get $known $name) "name" $name) -}}
{{- end -}}
{{- toJson $kinds -}}
{{- end -}}

{{/* One field of those entries, joined by commas, without repeats. Takes the root and the field. */}}
{{- define "tfjob.eachKind" -}}
{{- $values := list -}}
{{- range include "tfjob.kinds" (first .) | fromJsonArray }}{{ $values = append $values (get . (last $)) }}{{ end -}}
{{- uniq $values | join "," -}}
{{- end -}}

{{/*
The installed kinds' resources as a list, each followed by a suffix. Takes the root, the suffix, and optionally a
property in files/kinds.yaml that the kinds must have. With no such kind, it is empty.
*/}}
{{- define "tfjob.resources" -}}
{{- $resources := list -}}
{{- range $kind := include "tfjob.kinds" (first .) | fromJsonArray -}}
{{- if or (lt (len $) 3) (get $kind (last $)) }}{{ $resources = append $resources (print $kind.plural (index $ 1)) }}{{ end -}}
{{- end -}}
{{- with $resources }}[{{ join ", " . }}]{{ end -}}
{{- end -}}

{{/* Binds a component's role to its account. Takes root, component, and optionally kind, name and namespace. */}}
{{- define "tfjob.binding" -}}
{{- $account := print (include "tfjob.name" .root) "-" .component -}}
{{- $kind := .kind | default "Role" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | default $account }}}
subjects: [{kind: ServiceAccount, name: {{ $account }}, namespace: {{ .root.Release.Namespace | quote }}}]
metadata:
  name: {{ .name | default $account }}
  {{- if eq $kind "Role" }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "tfjob.labels" .root | nindent 4 }}
{{- end -}}

{{- define "tfjob.podSettings" -}}
{{- $settings := pick .Values.pods "nodeSelector" "tolerations" "affinity" "priorityClassName" "securityContext" -}}
{{- $secrets := list -}}
{{- range .Values.image.pullSecrets }}{{ $secrets = append $secrets (dict "name" .) }}{{ end -}}
enableServiceLinks: false
{{- $_ := set $settings "volumes" .Values.pods.extraVolumes }}
{{- range $field, $value := set $settings "imagePullSecrets" $secrets }}
{{- if $value }}
{{ toYaml (dict $field $value) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "tfjob.image" -}}
{{- $image := .Values.image -}}
{{- $version := ternary (print "@" $image.digest) (print ":" ($image.tag | default .Chart.AppVersion)) (not (empty $image.digest)) -}}
{{- print (list $image.registry $image.repository | compact | join "/") $version -}}
{{- end -}}

{{- define "tfjob.containerSettings" -}}
image: {{ include "tfjob.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- with .Values.pods.extraEnv }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.pods.extraVolumeMounts }}
volumeMounts: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Whether a value of "auto", true or false is on, for a feature that runs the operator's image in jobs' namespaces. */}}
{{- define "tfjob.usesImageInJobs" -}}
{{- $root := index . 0 }}
{{- $value := toString (index . 1) }}
{{- if or (eq $value "true") (and (ne $value "false") (not $root.Values.image.pullSecrets)) }}true{{ end }}
{{- end }}

{{/* The Secret for the CA of a port that jobs' pods call, and the rights to fill it and to have those pods' tokens reviewed. */}}
{{- define "tfjob.trust" -}}
{{- $root := index . 0 }}
{{- $suffix := index . 1 }}
{{- $name := print (include "tfjob.name" $root) "-" $suffix -}}
# The controller fills it, and may not create it.
apiVersion: v1
kind: Secret
metadata: {{- include "tfjob.metadata" (list $root $suffix) | nindent 2 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tfjob.metadata" (list $root $suffix) | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
  {{- if eq $suffix "supervisors" }}
  # Supervisors are given the Service's address, so that they need no DNS.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [{{ $name }}]
    verbs: [get]
  {{- end }}
---
{{ include "tfjob.binding" (dict "root" $root "component" "controller" "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "tfjob.labels" $root | nindent 4 }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
{{ include "tfjob.binding" (dict "root" $root "component" "controller" "kind" "ClusterRole" "name" $name) }}
{{- end }}
