# A Cluster whose control plane is k0s.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: mill, namespace: works}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: K0sControlPlane, name: mill}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: K0sControlPlane
metadata: {name: mill, namespace: works}
spec:
  replicas: 3
  version: v1.33.4+k0s.0
  k0sConfigSpec:
    args: [--enable-worker]
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}
