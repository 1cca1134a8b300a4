apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.1
    controlPlane: {replicas: 3}
    variables:
    - {name: machineSize, value: small}
