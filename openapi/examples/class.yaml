apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: retail}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplate, name: standard}
  variables:
  - name: machineSize
    required: true
    schema:
      openAPIV3Schema: {type: string, enum: [small, large]}
  patches:
  - name: size
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AcmeMachineTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/size, valueFrom: {variable: machineSize}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AcmeClusterTemplate
metadata: {name: standard, namespace: retail}
spec:
  template:
    spec: {region: north}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: standard, namespace: retail}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        preKubeadmCommands: [swapoff -a]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AcmeMachineTemplate
metadata: {name: standard, namespace: retail}
spec:
  template:
    spec: {size: small}
