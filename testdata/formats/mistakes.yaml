replicaCount: 3
image:
  repository: registry.example/shop
  tga: v2
ingress:
  host: shop.example
