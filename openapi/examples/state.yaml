apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AcmeCluster
metadata: {name: shop, namespace: retail}
spec: {region: north}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: batch
  namespace: retail
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  clusterName: shop
  replicas: 1
  selector:
    matchLabels: {pool: batch}
  template:
    metadata:
      labels: {pool: batch}
    spec:
      clusterName: shop
      version: v1.33.2
      bootstrap: {dataSecretName: batch}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeMachineTemplate, name: batch}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AcmeMachineTemplate
metadata: {name: batch, namespace: retail}
spec:
  template:
    spec: {size: small}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: batch-x7k2p
  namespace: retail
  labels: {cluster.x-k8s.io/cluster-name: shop, pool: batch}
  ownerReferences:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, name: batch, uid: 5d1c, controller: true}
spec:
  clusterName: shop
  replicas: 1
  selector:
    matchLabels: {pool: batch}
  template:
    metadata:
      labels: {pool: batch}
    spec:
      clusterName: shop
      version: v1.33.1
      bootstrap: {dataSecretName: batch}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeMachineTemplate, name: batch}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: batch-x7k2p-m4w9z
  namespace: retail
  labels: {cluster.x-k8s.io/cluster-name: shop, pool: batch}
  ownerReferences:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: batch-x7k2p, uid: 8f3a, controller: true}
spec:
  clusterName: shop
  version: v1.33.1
  bootstrap: {dataSecretName: batch}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeMachine, name: batch-x7k2p-m4w9z}
