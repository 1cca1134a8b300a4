# A Cluster whose control plane runs in Pods.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: depot, namespace: retail}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KamajiControlPlane, name: depot}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: KamajiControlPlane
metadata: {name: depot, namespace: retail}
spec: {version: v1.31.4, replicas: 2}
