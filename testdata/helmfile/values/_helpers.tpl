{{- define "owner" -}}
owner: {{ .Release.Namespace }}
{{- end -}}
