# Cluster API's own controller, and a runtime extension that can update Machines in place.
apiVersion: apps/v1
kind: Deployment
metadata: {name: capi, namespace: capi-system, labels: {cluster.x-k8s.io/provider: cluster-api}}
spec:
  template:
    spec:
      containers:
        - name: manager
          image: registry.k8s.io/cluster-api/cluster-api-controller:v1.13.0
---
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata: {name: updater}
status:
  handlers:
    - {name: can-update.updater, requestHook: {hook: CanUpdateMachineSet}}
