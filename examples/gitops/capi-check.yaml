# yaml-language-server: $schema=../../docs/capi-check.schema.json
# Flux's paths start at the top of a repository, so copy this folder and make it one.
baseRef: main...
targets:
  - name: staging
    sources:
      flux: [hubs/staging]
  - name: production
    sources:
      flux: [hubs/production]
    failOn: [control-plane]
    maxReplace: 25%
