{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
spec:
  rules:
    - host: {{ .Values.ingress.host }}
{{- end }}
