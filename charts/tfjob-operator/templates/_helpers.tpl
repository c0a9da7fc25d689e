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

{{- define "tfjob.labels" -}}
{{ include "tfjob.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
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

{{/* The installed kinds' resources as a list, each followed by a suffix. Takes the root and the suffix. */}}
{{- define "tfjob.resources" -}}
[{{ range $position, $kind := (first .).Values.kinds }}{{ if $position }}, {{ end }}{{ lower $kind }}s{{ last $ }}{{ end }}]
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
{{- range $field, $value := set $settings "imagePullSecrets" $secrets }}
{{- if $value }}
{{ toYaml (dict $field $value) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "tfjob.containerSettings" -}}
{{- $image := .Values.image -}}
{{- $version := ternary (print "@" $image.digest) (print ":" ($image.tag | default .Chart.AppVersion)) (not (empty $image.digest)) -}}
image: {{ print (list $image.registry $image.repository | compact | join "/") $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}
