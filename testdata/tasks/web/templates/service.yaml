kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  {{- with .Values.service.address }}
  loadBalancerIP: {{ . }}
  {{- end }}
  ports:
    - port: {{ .Values.service.port }}
    {{- if .Values.metrics.enabled }}
    - port: {{ .Values.metrics.port }}
    {{- end }}
