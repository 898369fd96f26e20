replicas: 2
image:
  tag: v2
resources:
  limits:
    cpu: 1
    memory: 1Gi
script: |
  echo one
  echo two
