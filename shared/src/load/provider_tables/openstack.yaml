# kubernetes-sigs/cluster-api-provider-openstack.
name: infrastructure-openstack
newest: v0.14
kinds:
  # pkg/webhooks/openstackcluster_webhook.go: ValidateUpdate. It refuses all that it does not exempt.
  - kind: OpenStackCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: {spec.apiServerLoadBalancer.enabled: true}
    rules:
      - {effect: refused, fields: [spec.managedSecurityGroups], edits: [removed], why: this cannot be removed}
      - effect: inPlace
        fields: [spec.bastion, spec.apiServerLoadBalancer.allowedCIDRs, spec.apiServerLoadBalancer.monitor,
          spec.managedSubnets.*.dnsNameservers, spec.managedSecurityGroups.allNodesSecurityGroupRules,
          spec.managedSecurityGroups.controlPlaneNodesSecurityGroupRules,
          spec.managedSecurityGroups.workerNodesSecurityGroupRules,
          spec.managedSecurityGroups.allowAllInClusterTraffic]
      # controllers/openstackmachine_controller.go: getOrCreateMachineServer gives only a new server the groups.
      - {effect: futureNodes, fields: [spec.managedSecurityGroups]}
      - effect: refused
        fields: [spec.apiServerLoadBalancer, spec.disableAPIServerFloatingIP, spec.disableExternalNetwork,
          spec.disablePortSecurity, spec.externalNetwork, spec.externalRouterIPs, spec.managedSubnets, spec.networkMTU,
          spec.router, spec.tags, spec.identityRef.region]
      - effect: refused
        fields: [spec.controlPlaneEndpoint.host, spec.apiServerFixedIP, spec.apiServerPort]
        edits: [changed, removed]
      # A filter may give way to the ID that it had found.
      - effect: refused
        fields: [spec.network.id, spec.network.filter, spec.subnets.*.id, spec.subnets.*.filter]
        edits: [changed]

  # pkg/webhooks/openstackmachinetemplate_webhook.go: ValidateUpdate.
  - kind: OpenStackMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults:
      spec.template.spec.additionalBlockDevices.*.storage.volume.availabilityZone.from: Name
      spec.template.spec.identityRef.type: Secret
      spec.template.spec.rootVolume.availabilityZone.from: Name
    rules: [{effect: refused, fields: [spec.template.spec]}]

  # pkg/webhooks/openstackclustertemplate_webhook.go: ValidateUpdate.
  - kind: OpenStackClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.apiServerLoadBalancer.enabled: true
      spec.template.spec.bastion.enabled: true
      spec.template.spec.bastion.spec.additionalBlockDevices.*.storage.volume.availabilityZone.from: Name
      spec.template.spec.bastion.spec.identityRef.type: Secret
      spec.template.spec.bastion.spec.rootVolume.availabilityZone.from: Name
      spec.template.spec.identityRef.type: Secret
    rules: [{effect: refused, fields: [spec.template.spec]}]
