apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: old, namespace: dock}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeClusterTemplate, name: site}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeMachineTemplate, name: host}
  workers:
    machineDeployments:
      - class: general
        template:
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: join}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeMachineTemplate, name: host}
  patches:
    - name: note
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AcmeMachineTemplate
            matchResources: {machineDeploymentClass: {names: [general]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/note, valueFrom: {template: none}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AcmeClusterTemplate
metadata: {name: site, namespace: dock}
spec: {template: {spec: {zone: north}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AcmeMachineTemplate
metadata: {name: host, namespace: dock}
spec: {template: {spec: {cores: 4}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata: {name: plane, namespace: dock}
spec: {template: {spec: {kubeadmConfigSpec: {postKubeadmCommands: [sync]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: join, namespace: dock}
spec: {template: {spec: {postKubeadmCommands: [sync]}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: ferry, namespace: dock}
spec:
  clusterNetwork: {pods: {cidrBlocks: ["fd00::/48"]}}
  topology:
    class: old
    version: v1.32.3
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {class: general, name: web, replicas: 2}
