# A managed cluster whose agent has registered, cut down to what the rules read.
apiVersion: operator.open-cluster-management.io/v1
kind: Klusterlet
metadata: {name: klusterlet}
spec:
  clusterName: shop
  imagePullSpec: registry.example/ocm/registration-operator:v1.3.1
  deployOption: {mode: Singleton}
status:
  conditions:
    - {type: HubConnectionDegraded, status: "False", reason: HubConnectionFunctional}
---
apiVersion: v1
kind: Secret
metadata: {name: bootstrap-hub-kubeconfig, namespace: open-cluster-management-agent}
stringData:
  kubeconfig: |
    current-context: bootstrap
    contexts: [{name: bootstrap, context: {cluster: hub, user: bootstrap}}]
    clusters: [{name: hub, cluster: {server: "https://hub.example:6443"}}]
    users: [{name: bootstrap, user: {token: not-a-real-token}}]
---
apiVersion: v1
kind: Node
metadata:
  name: shop-1
  labels: {node-role.kubernetes.io/control-plane: "", pool: infra}
---
apiVersion: v1
kind: Node
metadata:
  name: shop-2
  labels: {node-role.kubernetes.io/control-plane: "", pool: infra}
---
apiVersion: v1
kind: Node
metadata:
  name: shop-3
  labels: {node-role.kubernetes.io/control-plane: "", pool: infra}
