# yaml-language-server: $schema=../../docs/capi-check.schema.json
# Flux's paths start at the top of a repository, so copy this folder and make it one.
baseRef: main...
targets:
  - name: staging
    sources:
      flux: [hubs/staging]
    prune: true
  - name: production
    sources:
      flux: [hubs/production]
    prune: true
    failOn: [control-plane]
    maxReplace: 25%
