replicas: 2
image:
  tag: "1.4"
env:
  REGION: eu
config:
  logLevel: info
persistence:
  enabled: true
legacyMode: true
