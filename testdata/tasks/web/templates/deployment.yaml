kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  containers:
    - image: {{ include "web.image" . }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      {{- with .Values.script }}
      command: |
        {{- trim . | nindent 8 }}
      {{- end }}
