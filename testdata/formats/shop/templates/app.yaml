apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- toYaml .Values.labels | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  template:
    spec:
      containers:
        - image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          args:
            - --login=shop/{{ .Values.database.password }}
          env: {{- toYaml .Values.env | nindent 12 }}
          name: shop
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Values.ingress.host }}
{{- end }}
{{- with .Values.refuse }}{{ fail (printf "cannot use %s" $.Values.database.password) }}{{ end }}
{{- with .Values.complaint }}{{ fail . }}{{ end }}
