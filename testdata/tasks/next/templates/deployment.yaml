kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  priorityClassName: {{ .Values.priority }}
  containers:
    - image: {{ include "web.image" . }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
