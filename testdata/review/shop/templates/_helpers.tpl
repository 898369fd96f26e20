{{- define "shop.metadata" -}}
name: {{ .Release.Name }}
labels:
  helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end -}}
