kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  {{- with .Values.balancer.ip }}
  loadBalancerIP: {{ . }}
  {{- end }}
  ports:
    - port: {{ .Values.service.port }}
    {{- if .Values.metrics.enabled }}
    - port: {{ .Values.metrics.port }}
    {{- end }}
