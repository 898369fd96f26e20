releases:
  - name: replaced
    chart: ../web
---
releases:
  - name: nested
    namespace: inner
    chart: ../web
    values:
      - values.yaml.gotmpl
