# A managed cluster's agent, and the Secret with which it registers.
apiVersion: operator.open-cluster-management.io/v1
kind: Klusterlet
metadata: {name: edge}
spec:
  clusterName: shop
  imagePullSpec: registry.example/registration-operator:v1.3.1
  registrationImagePullSpec: registry.example/registration:v1.3.1
  workImagePullSpec: registry.example/work:v1.3.1
  deployOption: {mode: Singleton}
---
apiVersion: v1
kind: Secret
metadata: {name: bootstrap-hub-kubeconfig, namespace: open-cluster-management-agent}
stringData:
  kubeconfig: |
    current-context: hub
    contexts: [{name: hub, context: {cluster: hub, user: agent}}]
    clusters: [{name: hub, cluster: {server: "https://hub.example"}}]
    users: [{name: agent, user: {token: not-a-real-token}}]
