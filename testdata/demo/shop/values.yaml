web:
  image:
    repository: example/shop
