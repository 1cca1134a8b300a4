# Something to run beside the agent, for `ocm apply` and `ocm cleanup`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: exporter
  namespace: open-cluster-management-agent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  namespace: open-cluster-management-agent
spec:
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      serviceAccountName: exporter
      containers:
        - name: exporter
          image: registry.example/exporter:v2
