{{- define "owner" }}{{ .team | default .fallback }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}
data:
  owner: {{ include "owner" (dict "team" .Values.team "fallback" .Values.name) }}
  {{- if .Values.ingress.enabled }}
  host: {{ .Values.ingress.host }}
  {{- end }}
