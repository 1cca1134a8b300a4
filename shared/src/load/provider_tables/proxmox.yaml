# ionos-cloud/cluster-api-provider-proxmox: ValidateUpdate in internal/webhook/proxmoxmachinetemplate_webhook.go.
name: infrastructure-proxmox
newest: v0.9
kinds:
  - kind: ProxmoxMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    refusesDryRuns: true
    defaults:
      spec.template.spec.full: true
      spec.template.spec.network.networkDevices.*.model: virtio
      spec.template.spec.network.networkDevices.*.name: net0
      spec.template.spec.templateSelector.matchPolicy: exact
    rules: [{effect: refused, fields: [spec], since: v0.8}]
