apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Values.name }}
spec:
  {{- toYaml .Values.deployment | nindent 2 }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      {{- toYaml .Values.podMetadata | nindent 6 }}
    spec:
      {{- toYaml .Values.pod | nindent 6 }}
      containers:
        - {{- toYaml .Values.container | nindent 10 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
spec:
  serviceName: store
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers:
        - {{- toYaml .Values.statefulContainer | nindent 10 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sweep
spec:
  schedule: {{ quote .Values.schedule }}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: {{ .Values.jobRestartPolicy }}
          containers: [{name: sweep, image: example/sweep:1}]
