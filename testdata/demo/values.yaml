replicaCount: 3
web:
  image:
    tag: 2.10
  ingress:
    host: shop.example.com
