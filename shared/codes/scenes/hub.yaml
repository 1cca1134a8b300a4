apiVersion: operator.open-cluster-management.io/v1
kind: ClusterManager
metadata: {name: hub}
spec:
  registrationImagePullSpec: registry.example/registration:v1.3.1
  workImagePullSpec: registry.example/work:v1.3.1
  placementImagePullSpec: registry.example/placement:v1.3.1
  addOnManagerImagePullSpec: registry.example/addon-manager:v1.3.1
