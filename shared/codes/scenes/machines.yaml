# The Machines of plain.yaml, and the objects that they were made from.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: plane-a
  namespace: retail
  creationTimestamp: "2025-05-01T00:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: plane, controller: true}]
spec:
  clusterName: shop
  version: v1.30.4
  failureDomain: eu-west-1a
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: plane-a}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: plane-a}
status: {nodeRef: {name: plane-a}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: plane-a, namespace: retail}
spec: {joinConfiguration: {controlPlane: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: plane-a
  namespace: retail
  annotations:
    cluster.x-k8s.io/cloned-from-name: small
    cluster.x-k8s.io/cloned-from-groupkind: AWSMachineTemplate.infrastructure.cluster.x-k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: plane-b
  namespace: retail
  creationTimestamp: "2025-05-02T00:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: plane, controller: true}]
spec:
  clusterName: shop
  version: v1.30.4
  failureDomain: eu-west-1b
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: plane-b}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: plane-b}
status: {nodeRef: {name: plane-b}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: plane-b, namespace: retail}
spec: {joinConfiguration: {controlPlane: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: plane-b
  namespace: retail
  annotations:
    cluster.x-k8s.io/cloned-from-name: small
    cluster.x-k8s.io/cloned-from-groupkind: AWSMachineTemplate.infrastructure.cluster.x-k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: plane-c
  namespace: retail
  creationTimestamp: "2025-05-03T00:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: plane, controller: true}]
spec:
  clusterName: shop
  version: v1.30.4
  failureDomain: eu-west-1c
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: plane-c}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: plane-c}
status: {nodeRef: {name: plane-c}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: plane-c, namespace: retail}
spec: {joinConfiguration: {controlPlane: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: plane-c
  namespace: retail
  annotations:
    cluster.x-k8s.io/cloned-from-name: small
    cluster.x-k8s.io/cloned-from-groupkind: AWSMachineTemplate.infrastructure.cluster.x-k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: web-old
  namespace: retail
  creationTimestamp: "2025-04-01T00:00:00Z"
  ownerReferences: [{kind: MachineDeployment, name: web, controller: true}]
spec:
  clusterName: shop
  replicas: 0
  template:
    spec:
      clusterName: shop
      version: v1.30.1
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: web}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: web-new
  namespace: retail
  creationTimestamp: "2025-05-01T00:00:00Z"
  ownerReferences: [{kind: MachineDeployment, name: web, controller: true}]
spec:
  clusterName: shop
  replicas: 1
  template:
    spec:
      clusterName: shop
      version: v1.30.4
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: web}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: web-a
  namespace: retail
  creationTimestamp: "2025-05-01T00:00:00Z"
  ownerReferences: [{kind: MachineSet, name: web-new, controller: true}]
spec: {clusterName: shop, version: v1.30.4}
status: {nodeRef: {name: web-a}}
