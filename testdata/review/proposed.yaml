replicas: 2
replicaCount: 4
image:
  tag: "1.5"
env:
  CACHE: "on"
  REGION: eu
config:
  logLevel: debug
persistence:
  enabled: false
legacyMode: true
