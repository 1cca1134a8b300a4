# A health check for the workers of plain.yaml.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: web, namespace: retail}
spec:
  clusterName: shop
  selector:
    matchLabels: {pool: web}
  checks:
    unhealthyNodeConditions:
    - {type: Ready, status: "False", timeoutSeconds: 300}
