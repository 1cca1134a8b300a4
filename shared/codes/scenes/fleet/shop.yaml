apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: standard}
    version: v1.31.4
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: general, replicas: 2}
    variables:
      - {name: region, value: eu-west-1}
