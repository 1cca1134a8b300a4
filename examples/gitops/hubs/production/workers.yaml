apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: retail
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/workers
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    replicas: 6
    instanceType: m6i.xlarge
