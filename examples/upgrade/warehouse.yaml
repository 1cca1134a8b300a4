apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: warehouse
  namespace: data
spec:
  topology:
    classRef: {name: standard, namespace: platform}
    version: v1.34.1
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        - name: web
          class: general
          replicas: 2
        - name: batch
          class: general
          replicas: 4
          rollout:
            strategy: {type: OnDelete}
          variables:
            overrides:
              - {name: instanceType, value: r6i.4xlarge}
    variables:
      - {name: auditBackups, value: 30}
      - {name: registryMirror, value: mirror.example}
