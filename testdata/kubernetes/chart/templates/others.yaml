apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  {{- toYaml .Values.service | nindent 2 }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app
  annotations:
    {{- toYaml .Values.ingressAnnotations | nindent 4 }}
spec:
  {{- toYaml .Values.ingress | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: app
spec:
  {{- toYaml .Values.budget | nindent 2 }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: app
spec:
  {{- toYaml .Values.autoscaler | nindent 2 }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: app
spec:
  {{- toYaml .Values.claim | nindent 2 }}
---
apiVersion: v1
kind: Secret
metadata:
  name: app
data:
  {{- toYaml .Values.secret | nindent 2 }}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: app
spec:
  {{- toYaml .Values.widget | nindent 2 }}
