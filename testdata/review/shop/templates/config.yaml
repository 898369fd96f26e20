apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
data:
  shop.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
