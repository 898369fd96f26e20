name: shop
ingress:
  enabled: false
