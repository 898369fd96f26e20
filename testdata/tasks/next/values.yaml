replicaCount: 1
image:
  # The build to run.
  tag: v9
service:
  port: 8080
metrics:
  enabled: false
  port: 9091
resources: {}
balancer: {}
