# kubernetes-sigs/cluster-api-provider-vsphere: ValidateUpdate in internal/webhooks/vspheremachinetemplate.go, and in
# its namesake for the supervisor.
name: infrastructure-vsphere
newest: v1.16
kinds:
  - kind: VSphereMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.powerOffMode: hard}
    rules: &fixed [{effect: refused, fields: [spec.template.spec]}]

  - kind: VSphereMachineTemplate
    group: vmware.infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.powerOffMode: hard}
    rules: *fixed
