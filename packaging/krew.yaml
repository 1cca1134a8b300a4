apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: capi-check
spec:
  version: VERSION
  homepage: HOMEPAGE
  shortDescription: Preview which Cluster API Machines get replaced
  description: |
    Says, before a Cluster API change is applied, whether it will be admitted,
    which Machines it replaces, and why. Works on a management cluster, on a
    snapshot of one, or on manifests alone.
  caveats: |
    Tab completion needs one more step: HOMEPAGE/blob/VERSION/docs/install.md
  platforms:
