# Three control-plane nodes, as kubeadm labels them.
apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {node-role.kubernetes.io/control-plane: "", pool: infra}}
---
apiVersion: v1
kind: Node
metadata: {name: node-b, labels: {node-role.kubernetes.io/control-plane: "", pool: infra}}
---
apiVersion: v1
kind: Node
metadata: {name: node-c, labels: {node-role.kubernetes.io/control-plane: "", pool: infra}}
