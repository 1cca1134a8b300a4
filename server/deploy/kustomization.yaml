apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capi-check
labels:
- pairs: {app.kubernetes.io/name: capi-check}
  includeSelectors: true
resources:
- namespace.yaml
- rbac.yaml
- deployment.yaml
- service.yaml
