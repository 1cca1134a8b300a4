# A management cluster with two Clusters, of which one has a ManagedCluster.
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
stringData: {value: not-a-real-kubeconfig}
