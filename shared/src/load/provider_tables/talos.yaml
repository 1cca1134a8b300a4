# siderolabs/cluster-api-bootstrap-provider-talos, api/v1alpha3/talosconfigtemplate_webhook.go: ValidateUpdate.
name: bootstrap-talos
kinds:
  - kind: TalosConfigTemplate
    group: bootstrap.cluster.x-k8s.io
    versions: [v1alpha3]
    refusesDryRuns: true
    defaults:
      spec.template.spec.hostname: {}
    rules:
      - {effect: refused, fields: [spec]}
