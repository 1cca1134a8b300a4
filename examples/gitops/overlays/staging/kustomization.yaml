namespace: retail
resources:
  - ../../base
patches:
  - path: version.yaml
