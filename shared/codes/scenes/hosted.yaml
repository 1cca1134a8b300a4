# What the agent of klusterlet.yaml needs to run outside its managed cluster.
apiVersion: v1
kind: Secret
metadata: {name: external-managed-kubeconfig, namespace: edge}
stringData:
  kubeconfig: |
    current-context: shop
    contexts: [{name: shop, context: {cluster: shop, user: admin}}]
    clusters: [{name: shop, cluster: {server: "https://shop.example"}}]
    users: [{name: admin, user: {token: not-a-real-token}}]
