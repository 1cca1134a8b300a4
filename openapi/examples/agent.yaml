apiVersion: v1
kind: ServiceAccount
metadata:
  name: exporter
  namespace: open-cluster-management-agent
