# A management cluster with two Clusters, of which one has a ManagedCluster and all that its import needs.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: shop, namespace: retail}
status: {phase: Provisioned}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: depot, namespace: retail}
status: {phase: Provisioned}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: shop
  annotations: {cluster.x-k8s.io/cluster: retail/shop}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-kubeconfig, namespace: retail}
stringData:
  value: |
    current-context: admin
    contexts: [{name: admin, context: {cluster: shop, user: admin}}]
    clusters: [{name: shop, cluster: {server: "https://shop.example:6443"}}]
    users: [{name: admin, user: {token: not-a-real-token}}]
---
# The hub's shipped role may not read that Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: import-shop, namespace: retail}
rules: [{apiGroups: [""], resources: [secrets], resourceNames: [shop-kubeconfig], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: import-shop, namespace: retail}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: import-shop}
subjects: [{kind: ServiceAccount, name: registration-controller-sa, namespace: open-cluster-management-hub}]
---
# The renderer render-auto gives the agent a token of this account.
apiVersion: v1
kind: ServiceAccount
metadata: {name: agent-registration-bootstrap, namespace: open-cluster-management}
