# kubernetes-sigs/cluster-api-provider-kubevirt: pkg/webhookhandler/validator.go.
name: infrastructure-kubevirt
newest: v0.11
kinds:
  - kind: KubevirtMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.virtualMachineBootstrapCheck.checkStrategy: ssh}
    rules: [{effect: refused, fields: [spec]}]
