# Objects for `ocm apply` and `ocm cleanup`.
apiVersion: v1
kind: ServiceAccount
metadata: {name: exporter, namespace: prod}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: exporter, namespace: prod}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: exporter, namespace: prod}]
