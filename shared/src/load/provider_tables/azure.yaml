# kubernetes-sigs/cluster-api-provider-azure. Each kind names the functions that its rules are from.
name: infrastructure-azure
newest: v1.26
kinds:
  # azure/types.go: HasModelChanges. azure/scope/machinepoolmachine.go: hasLatestModelApplied.
  # azure/services/scalesets/spec.go: existingParameters. internal/exp/webhooks/azuremachinepool_webhook.go.
  - kind: AzureMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.identity: None
      spec.orchestrationMode: Uniform
      spec.strategy: {}
      spec.strategy.rollingUpdate: {}
      spec.strategy.rollingUpdate.maxSurge: 1
      spec.strategy.rollingUpdate.maxUnavailable: 0
      spec.template.image.marketplace.thirdPartyImage: false
      spec.template.osDisk.osType: Linux
    filled: [spec.providerID, spec.template.sshPublicKey, spec.systemAssignedIdentityRole, spec.template.diagnostics,
      spec.template.networkInterfaces, spec.template.networkInterfaces.*.privateIPConfigs,
      spec.template.osDisk.cachingType]
    replacesOnlyIf: {is: {"machinePool.metadata.annotations[cluster.x-k8s.io/replicas-managed-by]": [null, "false"]}}
    pace: {surge: spec.strategy.rollingUpdate.maxSurge, unavailable: spec.strategy.rollingUpdate.maxUnavailable}
    # azure/scope/machinepool.go: setProvisioningStateAndConditions. machinepoolmachine.go: UpdateInstanceStatus.
    progress: {updating: {name: ScaleSetModelUpdated, is: false}, currentFlag: latestModelApplied}
    # internal/exp/webhooks/azuremachinepool_webhook.go: validateStrategy.
    invalid:
      - field: spec.strategy.rollingUpdate.maxSurge
        why: with maxSurge and maxUnavailable both 0 no node could be replaced
        when: {is: {spec.strategy.rollingUpdate.maxSurge: [0], spec.strategy.rollingUpdate.maxUnavailable: [0]}}
    rules:
      - {effect: refused, fields: [spec.template.disableVMBootstrapExtension], edits: [changed, removed]}
      - {effect: refused, fields: [spec.systemAssignedIdentityRole.name], edits: [changed]}
      - {effect: replace, fields: [spec.template.image]}
      - effect: futureNodes
        why: template.image pins the image, so another version replaces no node
        fields: [machinePool.spec.template.spec.version]
        when: {has: [spec.template.image]}
      - {effect: replace, fields: [machinePool.spec.template.spec.version]}
      - {effect: replaceSome, fields: [spec.template.vmSize]}
      - effect: unknown
        why: the scale set is sent other zones, and Azure decides what comes of that
        fields: [machinePool.spec.failureDomains]
      - effect: nothing
        why: the provider leaves the network profile out of every update
        fields: [spec.template.networkInterfaces, spec.template.subnetName, spec.template.acceleratedNetworking]
      - effect: futureNodes
        fields: [bootstrap.spec, machinePool.spec.template.spec.bootstrap, spec.template.osDisk, spec.template.dataDisks,
          spec.template.sshPublicKey, spec.template.vmExtensions, spec.template.diagnostics,
          spec.template.securityProfile, spec.template.spotVMOptions, spec.template.terminateNotificationTimeout,
          spec.template.additionalCapabilities, spec.template.disableVMBootstrapExtension]
      - {effect: inPlace, fields: [spec.additionalTags, spec.strategy, spec.providerID]}

  # azure/services/agentpools/spec.go: Parameters. internal/webhooks/azuremanagedmachinepool_webhook.go: ValidateUpdate.
  - kind: AzureManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: {spec.osDiskType: Managed, spec.osType: Linux, spec.scaleDownMode: Delete}
    filled: [spec.name]
    unordered: [spec.availabilityZones]
    size: {min: spec.scaling.minSize, max: spec.scaling.maxSize, autoscaledIf: {has: [spec.scaling]}}
    # azure/scope/managedmachinepool.go: UpdatePutStatus, which has one reason for creating and updating.
    progress: {updating: {name: AgentPoolsReady, is: false, reason: Creating}}
    rules:
      - effect: refused
        fields: [spec.name, spec.sku, spec.osType, spec.osDiskSizeGB, spec.osDiskType, spec.availabilityZones,
          spec.maxPods, spec.scaleSetPriority, spec.enableUltraSSD, spec.enableNodePublicIP, spec.nodePublicIPPrefixID,
          spec.kubeletConfig, spec.kubeletDiskType, spec.linuxOSConfig]
      - {effect: refused, fields: [spec.subnetName, spec.enableFIPS, spec.enableEncryptionAtHost], edits: [changed, removed]}
      - {effect: replace, fields: [machinePool.spec.template.spec.version], edits: [higher]}
      - {effect: nothing, fields: [machinePool.spec.template.spec.version], edits: [lower], why: AKS is never sent a lower version}
      - effect: unknown
        why: its provider refuses this unless the cluster has another System pool
        fields: [spec.mode]
        from: [System]
      - effect: inPlace
        fields: [spec.scaling, spec.mode, spec.nodeLabels, spec.taints, spec.additionalTags, spec.scaleDownMode]
      - &no-bootstrap
        effect: nothing
        why: AKS takes no bootstrap data
        fields: [bootstrap.spec, machinePool.spec.template.spec.bootstrap]

  # pkg/mutators/azureasomanagedmachinepool.go: SetAgentPoolDefaults. controllers/resource_reconciler.go: reconcile.
  - kind: AzureASOManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1alpha1, v1beta1]
    # One schema, and no conversion webhook.
    conversion: &aso {from: v1alpha1, to: v1beta1}
    size:
      min: spec.resources.*.spec.minCount
      max: spec.resources.*.spec.maxCount
      autoscaledIf: {is: {spec.resources.*.spec.enableAutoScaling: [true]}}
    pace: {surge: spec.resources.*.spec.upgradeSettings.maxSurge}
    rules:
      - effect: unknown
        why: a resource that leaves the list or changes its name is deleted, and an agent pool takes all its nodes with it
        fields: [spec.resources.*.metadata.name]
      - effect: unknown
        why: the reconcile fails unless orchestratorVersion is the MachinePool's version, and otherwise AKS reimages every node
        fields: [machinePool.spec.template.spec.version, spec.resources.*.spec.orchestratorVersion]
        when: {has: [spec.resources.*.spec.orchestratorVersion]}
      - {effect: replace, fields: [machinePool.spec.template.spec.version], edits: [higher]}
      - effect: inPlace
        fields: [spec.resources.*.spec.tags, spec.resources.*.spec.nodeLabels, spec.resources.*.spec.nodeTaints,
          spec.resources.*.spec.minCount, spec.resources.*.spec.maxCount, spec.resources.*.spec.enableAutoScaling,
          spec.resources.*.spec.upgradeSettings, spec.resources.*.spec.mode, spec.resources.*.metadata.labels]
      - *no-bootstrap

  # azure/services/managedclusters/spec.go: getManagedClusterVersion.
  # internal/webhooks/azuremanagedcontrolplane_webhook.go: ValidateUpdate, and the functions that it calls.
  - kind: AzureManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    hosted: true
    defaults:
      spec.loadBalancerSKU: Standard
      spec.networkPlugin: azure
      spec.virtualNetwork: {}
      spec.virtualNetwork.cidrBlock: 10.0.0.0/8
      spec.virtualNetwork.subnet: {}
      spec.virtualNetwork.subnet.cidrBlock: 10.240.0.0/16
    filled: [spec.controlPlaneEndpoint, spec.resourceGroupName, spec.nodeResourceGroupName, spec.sshPublicKey,
      spec.dnsPrefix, spec.virtualNetwork.name, spec.virtualNetwork.resourceGroup, spec.virtualNetwork.subnet.name]
    filledWith: {spec.dnsPrefix: [NAME], spec.virtualNetwork.name: [NAME], spec.virtualNetwork.subnet.name: [NAME]}
    rules:
      - {effect: refused, fields: [spec.version], edits: [lower], why: AKS cannot go back to a lower version}
      - effect: refused
        fields: [spec.subscriptionID, spec.resourceGroupName, spec.nodeResourceGroupName, spec.location,
          spec.sshPublicKey, spec.dnsServiceIP, spec.dnsPrefix, spec.networkPlugin, spec.networkPolicy,
          spec.networkDataplane, spec.loadBalancerSKU, spec.outboundType, spec.httpProxyConfig, spec.azureEnvironment,
          spec.virtualNetwork.name, spec.virtualNetwork.cidrBlock, spec.virtualNetwork.resourceGroup,
          spec.virtualNetwork.subnet.name, spec.virtualNetwork.subnet.cidrBlock,
          spec.apiServerAccessProfile.enablePrivateCluster, spec.apiServerAccessProfile.privateDNSZone,
          spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN]
      - effect: refused
        why: this cannot be removed
        fields: [spec.autoUpgradeProfile.upgradeChannel, spec.addonProfiles.*, spec.aadProfile, spec.disableLocalAccounts,
          spec.aadProfile.adminGroupObjectIDs, spec.securityProfile.defender, spec.securityProfile.workloadIdentity,
          spec.securityProfile.azureKeyVaultKms, spec.securityProfile.imageCleaner]
        edits: [removed]
      - effect: refused
        fields: [spec.disableLocalAccounts, spec.fleetsMember.name, spec.extensions.*.extensionType,
          spec.extensions.*.plan, spec.extensions.*.releaseTrain, spec.extensions.*.version]
        edits: [changed]
      - effect: refused
        why: the overlay cannot be turned on where there is a network policy
        fields: [spec.networkPluginMode]
        to: [overlay]
        when: {has: [spec.networkPolicy]}
      - effect: refused
        why: this cannot be turned off
        fields: [spec.oidcIssuerProfile.enabled, spec.aadProfile.managed]
        from: [true]
        to: [false]
      - &skip
        effect: unknown
        why: the version skips a minor, which the provider leaves to AKS to refuse
        fields: [spec.version]
        edits: [skipsMinor]
      - &upgrade {effect: upgrade, fields: [spec.version], edits: [higher]}
      - effect: inPlace
        fields: [spec.additionalTags, spec.sku, spec.apiServerAccessProfile.authorizedIPRanges, spec.autoscalerProfile,
          spec.aadProfile.adminGroupObjectIDs, spec.machineTemplate]

  # pkg/mutators/azureasomanagedcontrolplane.go: setManagedClusterKubernetesVersion.
  - kind: AzureASOManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    versions: [v1alpha1, v1beta1]
    conversion: *aso
    hosted: true
    rules:
      - *skip
      - *upgrade
      - effect: inPlace
        fields: [spec.resources.*.spec.tags, spec.resources.*.spec.sku, spec.resources.*.spec.autoScalerProfile,
          spec.resources.*.spec.apiServerAccessProfile.authorizedIPRanges, spec.resources.*.metadata.labels]

  # internal/webhooks/azurecluster_webhook.go: ValidateUpdate.
  - kind: AzureCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: {spec.azureEnvironment: AzurePublicCloud}
    filled: [spec.resourceGroup]
    unordered: [spec.networkSpec.apiServerLB.availabilityZones, spec.networkSpec.nodeOutboundLB.availabilityZones]
    rules:
      - effect: refused
        fields: [spec.resourceGroup, spec.subscriptionID, spec.location, spec.azureEnvironment,
          spec.networkSpec.privateDNSZoneName, spec.networkSpec.privateDNSZoneResourceGroup,
          spec.networkSpec.privateDNSZone]
      - {effect: refused, fields: [spec.controlPlaneEndpoint.host, spec.controlPlaneEndpoint.port], edits: [changed, removed]}
      - {effect: refused, fields: [spec.bastionSpec.azureBastion], edits: [removed], why: this cannot be removed}
      - {effect: refused, fields: [spec.networkSpec.controlPlaneOutboundLB], edits: [added, removed]}
      # The webhook fills most fields of these, so only a value that takes another's place is sure to be refused.
      - effect: refused
        fields: [spec.networkSpec.controlPlaneOutboundLB.*, spec.networkSpec.subnets.*.natGateway.name,
          spec.networkSpec.subnets.*.routeTable.name]
        edits: [changed]
      - {effect: refused, fields: [spec.networkSpec.apiServerLB.availabilityZones]}
      - effect: refused
        fields: [spec.networkSpec.nodeOutboundLB.availabilityZones]
        when: {has: [spec.networkSpec.nodeOutboundLB]}
      # azure/scope/cluster.go: NSGSpecs, LBSpecs.
      - effect: inPlace
        fields: [spec.additionalTags, spec.networkSpec.subnets.*.securityGroup.securityRules,
          spec.networkSpec.additionalAPIServerLBPorts]

  # internal/webhooks/azuremachinetemplate_webhook.go: ValidateUpdate, Default.
  - kind: AzureMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults:
      spec.template.spec.identity: None
      spec.template.spec.image.marketplace.thirdPartyImage: false
      spec.template.spec.networkInterfaces.*.privateIPConfigs: 1
      spec.template.spec.osDisk.cachingType: None
      spec.template.spec.osDisk.osType: Linux
    filled: [spec.template.spec.networkInterfaces, spec.template.spec.dataDisks.*.lun,
      spec.template.spec.dataDisks.*.cachingType]
    rules:
      # The webhook moves these two into networkInterfaces.
      - {effect: futureNodes, fields: [spec.template.spec.subnetName, spec.template.spec.acceleratedNetworking], edits: [added, removed]}
      - {effect: futureNodes, fields: [spec.template.spec.sshPublicKey], edits: [added]}
      - {effect: refused, fields: [spec.template.spec]}

  # internal/webhooks/azureclustertemplate_webhook.go: Default, ValidateUpdate.
  - kind: AzureClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.azureEnvironment: AzurePublicCloud
      spec.template.spec.bastionSpec.azureBastion.subnet.securityGroup.securityRules.*.action: Allow
      spec.template.spec.networkSpec.subnets.*.securityGroup.securityRules.*.action: Allow
    filled: [spec.template.spec.bastionSpec.azureBastion.subnet.cidrBlocks,
      spec.template.spec.bastionSpec.azureBastion.subnet.role, spec.template.spec.networkSpec.vnet.cidrBlocks,
      spec.template.spec.networkSpec.subnets, spec.template.spec.networkSpec.subnets.*.cidrBlocks,
      spec.template.spec.networkSpec.subnets.*.securityGroup.securityRules.*.direction,
      spec.template.spec.networkSpec.*.sku, spec.template.spec.networkSpec.*.type,
      spec.template.spec.networkSpec.*.idleTimeoutInMinutes]
    rules:
      - effect: unknown
        why: the webhook adds a subnet for each role that has none, and refuses any other edit to them
        fields: [spec.template.spec.networkSpec.subnets.*]
        edits: [added, removed]
      - {effect: refused, fields: [spec.template.spec]}

  # internal/webhooks/azuremanagedcontrolplanetemplate_webhook.go: ValidateUpdate.
  - kind: AzureManagedControlPlaneTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.loadBalancerSKU: Standard
      spec.template.spec.networkPlugin: azure
    rules:
      - effect: refused
        fields: [spec.template.spec.subscriptionID, spec.template.spec.location, spec.template.spec.dnsServiceIP,
          spec.template.spec.networkPlugin, spec.template.spec.networkPolicy, spec.template.spec.networkDataplane,
          spec.template.spec.loadBalancerSKU, spec.template.spec.outboundType,
          spec.template.spec.apiServerAccessProfile.enablePrivateCluster,
          spec.template.spec.apiServerAccessProfile.privateDNSZone,
          spec.template.spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN]
      - effect: refused
        fields: [spec.template.spec.virtualNetwork.cidrBlock, spec.template.spec.virtualNetwork.subnet.name,
          spec.template.spec.virtualNetwork.subnet.cidrBlock]
        edits: [changed]
      - effect: refused
        fields: [spec.template.spec.aadProfile, spec.template.spec.aadProfile.adminGroupObjectIDs]
        edits: [removed]
      - effect: refused
        fields: [spec.template.spec.version]
        edits: [lower]

  # internal/webhooks/azuremanagedmachinepooltemplate_webhook.go: ValidateUpdate.
  - kind: AzureManagedMachinePoolTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.osDiskType: Managed
      spec.template.spec.osType: Linux
    filled: [spec.template.spec.name]
    unordered: [spec.template.spec.availabilityZones]
    rules:
      - effect: refused
        fields: [spec.template.spec.name, spec.template.spec.sku, spec.template.spec.osType,
          spec.template.spec.osDiskSizeGB, spec.template.spec.osDiskType, spec.template.spec.availabilityZones,
          spec.template.spec.maxPods, spec.template.spec.scaleSetPriority, spec.template.spec.enableUltraSSD,
          spec.template.spec.enableNodePublicIP, spec.template.spec.nodePublicIPPrefixID,
          spec.template.spec.kubeletConfig, spec.template.spec.kubeletDiskType, spec.template.spec.linuxOSConfig]
      - effect: refused
        fields: [spec.template.spec.subnetName, spec.template.spec.enableFIPS]
        edits: [changed, removed]
