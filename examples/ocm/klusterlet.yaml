# Moves the agents to another namespace and turns a gate off. Both go wrong.
apiVersion: operator.open-cluster-management.io/v1
kind: Klusterlet
metadata:
  name: klusterlet
spec:
  clusterName: shop
  namespace: open-cluster-management-shop
  imagePullSpec: registry.example/ocm/registration-operator:v1.3.1
  deployOption:
    mode: Singleton
  nodePlacement:
    nodeSelector:
      pool: infra
  registrationConfiguration:
    featureGates:
      - feature: ClusterClaims
        mode: Disable
