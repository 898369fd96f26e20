values:
  - size: 1
    big: 1000000
    old: {enabled: false}
    limits: {cpu: 1, zones: [a, b]}
environments:
  default:
    values:
      - sites: [north]
  live:
    values:
      - env/live.yaml.gotmpl
