apiVersion: v1
kind: Namespace
metadata:
  name: capi-check
  labels:
    pod-security.kubernetes.io/enforce: restricted
