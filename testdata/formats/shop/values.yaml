replicaCount: 1
image:
  repository: shop
  tag: stable
ingress:
  enabled: false
  host: ""
database:
  password: ""
seed: ""
env: []
labels: {}
