# A Cluster whose workers are a MachinePool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: depot, namespace: retail}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: depot}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: batch, namespace: retail}
spec:
  clusterName: depot
  replicas: 2
  template:
    spec:
      clusterName: depot
      version: v1.31.4
      bootstrap: {dataSecretName: batch-user-data}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool, name: batch}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata: {name: batch, namespace: retail}
spec: {minSize: 2, maxSize: 9, awsLaunchTemplate: {instanceType: m6i.large}}
