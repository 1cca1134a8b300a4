apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: vault, namespace: retail}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: vault}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: vault}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: vault}
  variables:
  - name: login
    required: false
    schema:
      openAPIV3Schema: {type: string, description: password}
  - name: proxy
    required: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          user: {type: string}
          key: {type: string, description: password}
  patches:
  - name: logins
    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata: {name: vault, namespace: retail}
spec: {template: {spec: {region: north}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: vault, namespace: retail}
spec: {template: {spec: {size: small}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: vault, namespace: retail}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        preKubeadmCommands: [sysctl --system]
        files: [{path: /etc/motd, content: welcome}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: vault}
    version: v1.33.1
    controlPlane: {replicas: 3}
