# A worker that the topology of fleet/shop.yaml has generated.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: shop-web
  namespace: retail
  labels:
    cluster.x-k8s.io/cluster-name: shop
    topology.cluster.x-k8s.io/deployment-name: web
    topology.cluster.x-k8s.io/owned: ""
spec:
  clusterName: shop
  replicas: 2
  selector:
    matchLabels: {topology.cluster.x-k8s.io/deployment-name: web}
  template:
    metadata:
      labels: {topology.cluster.x-k8s.io/deployment-name: web}
    spec:
      clusterName: shop
      version: v1.31.4
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: shop-web}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: shop-web}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: shop-web, namespace: retail, labels: {topology.cluster.x-k8s.io/owned: ""}}
spec: {template: {spec: {preKubeadmCommands: [sysctl --system, join-region eu-west-1]}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: shop-web, namespace: retail, labels: {topology.cluster.x-k8s.io/owned: ""}}
spec: {template: {spec: {instanceType: m6i.large, rootVolume: {size: 40}}}}
