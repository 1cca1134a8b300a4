apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
  namespace: retail
spec:
  topology:
    classRef: {name: standard, namespace: platform}
    version: v1.33.4
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: web
          class: general
          replicas: 6
    variables:
      - name: auditBackup
        value: 20
      - name: instanceType
        value: m6i.2xlage
