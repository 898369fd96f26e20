replicas: 1
tier: web
image:
  repository: example/shop
  tag: "1.0"
env: {}
resources: {}
config:
  currency: EUR
  logLevel: info
password: ""
ingress:
  enabled: false
  host: shop.example
persistence:
  enabled: false
  size: 1Gi
autoscaling:
  enabled: false
