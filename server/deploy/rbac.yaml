apiVersion: v1
kind: ServiceAccount
metadata:
  name: capi-check
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capi-check
rules:
# Providers bring kinds of their own. Add the group of a provider that uses none of these.
- apiGroups:
  - cluster.x-k8s.io
  - addons.cluster.x-k8s.io
  - bootstrap.cluster.x-k8s.io
  - controlplane.cluster.x-k8s.io
  - infrastructure.cluster.x-k8s.io
  - ipam.cluster.x-k8s.io
  resources: ["*"]
  verbs: [list, watch]
- apiGroups: [runtime.cluster.x-k8s.io]
  resources: [extensionconfigs]
  verbs: [list, watch]
# Read only if an ExtensionConfig selects namespaces by their labels.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
# These three tell the release and its feature gates. Of Deployments, only providers' are listed until an OCM check or an extension needs more.
- apiGroups: [clusterctl.cluster.x-k8s.io]
  resources: [providers]
  verbs: [list, watch]
- apiGroups: [operator.cluster.x-k8s.io]
  resources: [coreproviders, controlplaneproviders, bootstrapproviders, infrastructureproviders]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
# Only the check of Open Cluster Management reads these. ManifestWorks are left out, since they may hold Secrets.
- apiGroups: [operator.open-cluster-management.io]
  resources: [klusterlets, clustermanagers]
  verbs: [list, watch]
- apiGroups: [cluster.open-cluster-management.io]
  resources: [managedclusters, managedclustersets, managedclustersetbindings, placements]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [nodes, services]
  verbs: [list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
# Reviews store nothing.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capi-check
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capi-check}
subjects:
- {kind: ServiceAccount, name: capi-check}
