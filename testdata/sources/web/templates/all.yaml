apiVersion: example.com/v1
kind: Web
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  tag: {{ .Values.image.tag | quote }}
  checksum: {{ .Values.password | toString | sha1sum | quote }}
  extra: {{ toJson .Values.extra }}
  {{- if .Values.ingress.enabled }}
  host: {{ .Values.ingress.host }}
  {{- end }}
