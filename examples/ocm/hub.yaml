# A hub that imports Cluster API Clusters and takes registrations over gRPC.
apiVersion: operator.open-cluster-management.io/v1
kind: ClusterManager
metadata:
  name: cluster-manager
spec:
  registrationImagePullSpec: registry.example/ocm/registration:v1.3.1
  workImagePullSpec: registry.example/ocm/work:v1.3.1
  placementImagePullSpec: registry.example/ocm/placement:v1.3.1
  addOnManagerImagePullSpec: registry.example/ocm/addon-manager:v1.3.1
  registrationConfiguration:
    featureGates:
      - feature: ClusterImporter
        mode: Enable
    importerConfiguration:
      renderers: [render-auto]
    registrationDrivers:
      - authType: csr
      - authType: grpc
  serverConfiguration:
    endpointsExposure:
      - protocol: grpc
        grpc:
          type: hostname
          hostname:
            host: grpc.hub.example
