# A class and its Cluster in the v1beta1 API, for releases up to v1.10.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: standard, namespace: retail}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: standard}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: AWSManagedControlPlaneTemplate, name: plane}
  variables:
    - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata: {name: standard, namespace: retail}
spec: {template: {spec: {region: eu-west-1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlaneTemplate
metadata: {name: plane, namespace: retail}
spec: {template: {spec: {region: eu-west-1}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    class: standard
    version: v1.31.4
    variables: [{name: region, value: eu-west-1}]
