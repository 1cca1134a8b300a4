apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: AcmeClusterTemplate, name: acme}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: AcmeMachineTemplate, name: acme}
  variables:
  - {name: a, required: true, schema: {openAPIV3Schema: {type: boolean}}}
  - {name: b, required: true, schema: {openAPIV3Schema: {type: boolean}}}
  - {name: text, required: true, schema: {openAPIV3Schema: {type: string, minLength: 1}}}
  - {name: tag, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: list, required: true, schema: {openAPIV3Schema: {type: array, items: {type: string}}}}
  - {name: map, required: true, schema: {openAPIV3Schema: {type: object, additionalProperties: {type: string}}}}
  patches:
  - PATCHES
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlaneTemplate
metadata: {name: plane}
spec:
  template:
    spec:
      kubeadmConfigSpec: CONFIG
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: AcmeClusterTemplate
metadata: {name: acme}
spec: {template: {spec: {region: north}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: AcmeMachineTemplate
metadata: {name: acme}
spec: {template: {spec: {size: small}}}
