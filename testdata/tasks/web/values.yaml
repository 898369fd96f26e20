replicas: 1
image:
  # The build to run.
  tag: v1
service:
  port: 80
metrics:
  enabled: false
  port: 9090
resources: {}
