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
    For tab completion, link kubectl_complete-capi_check into your PATH. It is
    in this plugin's folder under ~/.krew/store/capi-check.
  platforms:
