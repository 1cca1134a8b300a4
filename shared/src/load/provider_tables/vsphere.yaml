# kubernetes-sigs/cluster-api-provider-vsphere: ValidateUpdate in internal/webhooks/vspheremachinetemplate.go, and in
# its namesake for the supervisor.
name: infrastructure-vsphere
newest: v1.16
kinds:
  - kind: VSphereMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.powerOffMode: hard}
    # api/govmomi/v1beta1/conversion.go. A topology's dry runs of either version get the former default above.
    conversion:
      from: v1beta1
      to: v1beta2
      except: [spec.template.spec.failureDomain, spec.template.spec.network.preferredAPIServerCidr,
        spec.template.spec.guestSoftPowerOffTimeout, spec.template.spec.guestSoftPowerOffTimeoutSeconds,
        spec.template.spec.namingStrategy, spec.template.spec.naming]
    rules: &fixed [{effect: refused, fields: [spec.template.spec]}]

  - kind: VSphereMachineTemplate
    group: vmware.infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.powerOffMode: hard}
    rules: *fixed

  # internal/webhooks/vsphereclustertemplate.go. The supervisor's namesake has no webhook.
  - kind: VSphereClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    rules: *fixed
