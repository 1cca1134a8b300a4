apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  names: {kind: Cluster, plural: clusters}
  scope: Namespaced
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema:
        # Cut down to nothing: the real schema has thousands of lines.
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
