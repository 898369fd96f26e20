apiVersion: v2
name: shop
description: A wrapper chart, which only configures its subchart
version: 1.0.0
dependencies:
  - name: web
    version: 1.0.0
