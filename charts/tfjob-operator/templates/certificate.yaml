{{- $name := include "tfjob.name" . }}
{{- if not .Values.webhook.certManager.enabled }}
# The webhook fills it, and may not create it.
apiVersion: v1
kind: Secret
metadata: {{- include "tfjob.metadata" (list . "webhook") | nindent 2 }}
type: Opaque
{{- else }}
{{- $issuer := .Values.webhook.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "tfjob.metadata" (list . "webhook") | nindent 2 }}
spec:
  secretName: {{ $name }}-cert-manager
  dnsNames: [{{ $name }}-webhook.{{ .Release.Namespace }}.svc]
  usages: [server auth, digital signature, key encipherment]
  issuerRef: {{- $issuer | default (dict "kind" "Issuer" "name" (print $name "-ca")) | toYaml | nindent 4 }}
{{- if not $issuer }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "tfjob.metadata" (list . "self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
# A lasting CA, so that renewing the webhook's certificate leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "tfjob.metadata" (list . "ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "tfjob.metadata" (list . "ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
{{- end }}
