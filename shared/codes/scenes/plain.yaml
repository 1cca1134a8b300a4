# A Cluster without a class. machines.yaml has what runs once this is applied.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: plane}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: plane, namespace: retail, labels: {cluster.x-k8s.io/cluster-name: shop}}
spec:
  replicas: 3
  version: v1.30.4
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
  kubeadmConfigSpec: {format: cloud-config}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: web, namespace: retail, labels: {cluster.x-k8s.io/cluster-name: shop}}
spec:
  clusterName: shop
  replicas: 1
  selector:
    matchLabels: {pool: web}
  template:
    metadata:
      labels: {pool: web}
    spec:
      clusterName: shop
      version: v1.30.4
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: web}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: web, namespace: retail}
spec: {template: {spec: {preKubeadmCommands: [sysctl --system]}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: web-2, namespace: retail}
spec: {template: {spec: {preKubeadmCommands: [swapoff -a]}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: small, namespace: retail}
spec: {template: {spec: {instanceType: m6i.large}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: large, namespace: retail}
spec: {template: {spec: {instanceType: m6i.4xlarge}}}
