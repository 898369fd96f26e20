# Every setting of format 1. Each later release must read this file as it is.
version: 1
fail-on: [ignored, mismatched]
ignore:
  - notes.*
  - keys: [forShop]
    chart: shop
  - keys: forOther
    chart: other
  - keys: "*"
    file: envs/legacy-*.yaml
