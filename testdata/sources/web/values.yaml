replicas: 1
image:
  tag: latest
ingress:
  enabled: false
  host: ""
password: ""
extra: {}
