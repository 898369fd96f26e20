apiVersion: v1
kind: Secret
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
data:
  password: {{ .Values.password | b64enc | quote }}
  session: {{ randAlphaNum 16 | b64enc }}
