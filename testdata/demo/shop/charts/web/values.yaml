replicaCount: 1

image:
  repository: example/web
  # The version to run.
  tag: stable

ingress:
  enabled: false
  host: localhost
