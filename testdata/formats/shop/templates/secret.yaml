apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  seed: {{ .Values.seed | b64enc | quote }}
stringData: {fixed: made-by-the-chart, other: also-made-by-it}
