{{ define "web.image" }}web:{{ .Values.image.tag }}{{ end }}
