apiVersion: v1
kind: Service
metadata:
  name: capi-check
spec:
  ports:
  - {name: https, port: 443, targetPort: https}
