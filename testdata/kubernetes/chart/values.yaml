name: app
podMetadata:
  labels: {app: web}
pod: {dnsPolicy: ClusterFirst}
container:
  name: web
  image: example/app:1
  livenessProbe:
    tcpSocket: {port: 80}
deployment: {replicas: 1}
service:
  ports: [{name: http, port: 80}]
ingressAnnotations: {}
ingress:
  defaultBackend:
    service: {name: app, port: {number: 80}}
budget: {minAvailable: 1}
autoscaler:
  maxReplicas: 3
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
claim:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
schedule: "@daily"
jobRestartPolicy: Never
secret: {}
statefulContainer: {name: store, image: example/store:1}
widget: {size: 1}
