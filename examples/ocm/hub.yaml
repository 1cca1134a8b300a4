# A hub that imports Cluster API Clusters and takes registrations over gRPC.
apiVersion: operator.open-cluster-management.io/v1
kind: ClusterManager
metadata:
  name: cluster-manager
spec:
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
