# What `snapshot` writes ahead of the objects: the record of what it read.
apiVersion: capi-check/v1
kind: Snapshot
metadata: {name: state}
spec:
  formatVersion: 1
  served: &kinds
    - AWSMachineTemplate.infrastructure.cluster.x-k8s.io
    - Cluster.cluster.x-k8s.io
    - KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io
    - KubeadmControlPlane.controlplane.cluster.x-k8s.io
    - MachineDeployment.cluster.x-k8s.io
  listed: *kinds
