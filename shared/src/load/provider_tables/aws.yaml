# kubernetes-sigs/cluster-api-provider-aws. Each kind names the functions that its rules are from.
name: infrastructure-aws
newest: v2.11
kinds:
  # pkg/cloud/services/ec2/launchtemplate.go: ReconcileLaunchTemplate, LaunchTemplateNeedsUpdate,
  # DiscoverLaunchTemplateAMI. exp/controllers/awsmachinepool_controller.go: updatePool.
  - kind: AWSMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    defaults:
      spec.additionalTags: {}
      spec.awsLaunchTemplate.ami: {}
      spec.awsLaunchTemplate.instanceMetadataOptions.httpEndpoint: enabled
      spec.awsLaunchTemplate.instanceMetadataOptions.httpProtocolIpv6: disabled
      spec.awsLaunchTemplate.instanceMetadataOptions.httpPutResponseHopLimit: 1
      spec.awsLaunchTemplate.instanceMetadataOptions.httpTokens: optional
      spec.awsLaunchTemplate.instanceMetadataOptions.instanceMetadataTags: disabled
      spec.maxSize: 1
      spec.minSize: 1
      spec.refreshPreferences: {}
      # AWS's own default.
      spec.refreshPreferences.minHealthyPercentage: 90
    filled: [spec.providerID, spec.defaultCoolDown, spec.defaultInstanceWarmup]
    unordered: [spec.awsLaunchTemplate.additionalSecurityGroups, spec.subnets, spec.availabilityZones]
    replacesOnlyIf: {is: {spec.refreshPreferences.disable: [null, false]}}
    size: {min: spec.minSize, max: spec.maxSize}
    pace:
      minHealthyPercent: spec.refreshPreferences.minHealthyPercentage
      maxHealthyPercent: spec.refreshPreferences.maxHealthyPercentage
    # No condition lasts as long as a refresh or an update. status.replicas counts the instances of the group.
    progress: &spare-nodes {surges: true}
    rules:
      - &compared
        effect: replace
        fields: [spec.awsLaunchTemplate.instanceType, spec.awsLaunchTemplate.iamInstanceProfile,
          spec.awsLaunchTemplate.instanceMetadataOptions, spec.awsLaunchTemplate.additionalSecurityGroups]
      - &compared-later
        effect: replace
        since: v2.9
        fields: [spec.awsLaunchTemplate.sshKeyName, spec.awsLaunchTemplate.spotMarketOptions,
          spec.awsLaunchTemplate.capacityReservationId, spec.awsLaunchTemplate.privateDnsName]
      - &not-compared
        effect: futureNodes
        why: the provider does not compare this field, so only a later version of the launch template has it
        fields: [spec.awsLaunchTemplate.rootVolume, spec.awsLaunchTemplate.nonRootVolumes,
          spec.awsLaunchTemplate.marketType, spec.awsLaunchTemplate.capacityReservationPreference,
          spec.awsLaunchTemplate.sshKeyName, spec.awsLaunchTemplate.spotMarketOptions,
          spec.awsLaunchTemplate.capacityReservationId, spec.awsLaunchTemplate.privateDnsName]
      - &tags
        effect: replace
        why: the tags are in the launch template, and other tags replace every node
        fields: [spec.additionalTags.*]
        when: {has: [spec.awsLaunchTemplate]}
      - &cluster-tags
        effect: replace
        why: the cluster's tags are in the launch template, and other tags replace every node
        fields: [cluster.spec.additionalTags.*]
        when: {has: [spec.awsLaunchTemplate]}
        unlessOverridden: true
      - &other-ami {effect: replace, fields: [spec.awsLaunchTemplate.ami.id], edits: [changed]}
      - &pinning
        effect: unknown
        why: the nodes are replaced unless the lookup gives this very AMI, which only AWS can say
        fields: [spec.awsLaunchTemplate.ami.id]
      - &unused-lookup
        effect: futureNodes
        why: ami.id pins the image, so nothing is looked up
        fields: &lookup [spec.awsLaunchTemplate.imageLookupFormat, spec.awsLaunchTemplate.imageLookupOrg,
          spec.awsLaunchTemplate.imageLookupBaseOS, spec.awsLaunchTemplate.ami.eksLookupType]
        when: {has: [spec.awsLaunchTemplate.ami.id]}
      - &other-lookup {effect: replace, fields: *lookup, edits: [changed]}
      - &cluster-lookup
        effect: unknown
        why: the nodes are replaced if the lookup gives another AMI, which only AWS can say
        fields: [cluster.spec.imageLookupFormat, cluster.spec.imageLookupOrg, cluster.spec.imageLookupBaseOS]
        when: {has: [spec.awsLaunchTemplate], lacks: [spec.awsLaunchTemplate.ami.id]}
        unlessOverridden: true
      - effect: futureNodes
        why: ami.id pins the image, so another version replaces no node
        fields: [machinePool.spec.template.spec.version]
        when: {has: [spec.awsLaunchTemplate.ami.id]}
      - &eks-patch
        effect: nothing
        why: the images of EKS are looked up by minor version
        fields: [machinePool.spec.template.spec.version]
        edits: [sameMinor]
        when:
          is: {cluster.kind: [AWSManagedControlPlane]}
          lacks: [spec.awsLaunchTemplate.imageLookupFormat, spec.awsLaunchTemplate.imageLookupOrg,
            spec.awsLaunchTemplate.imageLookupBaseOS, cluster.spec.imageLookupFormat, cluster.spec.imageLookupOrg,
            cluster.spec.imageLookupBaseOS]
      - {effect: replace, fields: [machinePool.spec.template.spec.version], edits: [changed]}
      - effect: replace
        why: bootstrap data under another name replaces every node
        fields: [machinePool.spec.template.spec.bootstrap.configRef.name,
          machinePool.spec.template.spec.bootstrap.dataSecretName]
      - effect: futureNodes
        why: only future nodes get bootstrap data that keeps its name; rename the configuration to replace the nodes
        fields: [bootstrap.spec, spec.ignition]
      - {effect: futureNodes, fields: [spec.mixedInstancesPolicy]}
      - effect: unknown
        why: AWS may replace nodes to balance them over other zones
        fields: [spec.subnets, spec.availabilityZones, spec.availabilityZoneSubnetType, machinePool.spec.failureDomains]
      - effect: inPlace
        fields: [spec.minSize, spec.maxSize, spec.capacityRebalance, spec.suspendProcesses, spec.lifecycleHooks,
          spec.refreshPreferences, spec.providerID]
      - {effect: nothing, fields: [spec.defaultCoolDown, spec.defaultInstanceWarmup]}

  # pkg/cloud/services/eks/nodegroup.go: reconcileNodegroupVersion, reconcileNodegroupConfig.
  # exp/webhooks/awsmanagedmachinepool_webhook.go: validateImmutable, validateLaunchTemplate.
  - kind: AWSManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    defaults:
      spec.additionalTags: {}
      spec.amiType: AL2_x86_64
      spec.awsLaunchTemplate.ami: {}
      spec.awsLaunchTemplate.instanceMetadataOptions.httpEndpoint: enabled
      spec.awsLaunchTemplate.instanceMetadataOptions.httpProtocolIpv6: disabled
      spec.awsLaunchTemplate.instanceMetadataOptions.httpPutResponseHopLimit: 1
      spec.awsLaunchTemplate.instanceMetadataOptions.httpTokens: optional
      spec.awsLaunchTemplate.instanceMetadataOptions.instanceMetadataTags: disabled
      spec.capacityType: onDemand
      spec.updateConfig: {maxUnavailable: 1}
    filled: [spec.eksNodegroupName]
    filledWith: {spec.eksNodegroupName: &generated [NAMESPACE_NAME, capa_*]}
    unordered: [spec.awsLaunchTemplate.additionalSecurityGroups]
    size: {min: spec.scaling.minSize, max: spec.scaling.maxSize}
    pace: {unavailable: spec.updateConfig.maxUnavailable, unavailablePercent: spec.updateConfig.maxUnavailablePercentage}
    progress: *spare-nodes
    rules:
      - effect: refused
        fields: [spec.eksNodegroupName, spec.subnetIDs, spec.availabilityZones, spec.availabilityZoneSubnetType,
          spec.diskSize, spec.amiType, spec.remoteAccess, spec.capacityType, spec.awsLaunchTemplate.name]
      - {effect: refused, fields: [spec.roleName], edits: [changed, removed]}
      - effect: refused
        why: a launch template can be neither added nor removed
        fields: [spec.awsLaunchTemplate]
        edits: [added, removed]
      - effect: refused
        why: this cannot be set where there is a launch template
        fields: [spec.instanceType, spec.awsLaunchTemplate.iamInstanceProfile]
        edits: [added]
        when: {has: [spec.awsLaunchTemplate]}
      - effect: nothing
        why: EKS is given the instance type only when the node group is made; add another pool to change it
        fields: [spec.instanceType]
      - *compared
      - *compared-later
      - *not-compared
      - *tags
      - *cluster-tags
      - *other-ami
      - *pinning
      - *unused-lookup
      - *other-lookup
      - *cluster-lookup
      - effect: unknown
        why: EKS is asked for another version while ami.id pins the image, and decides what comes of that
        fields: [machinePool.spec.template.spec.version]
        edits: [higherMinor]
        when: {has: [spec.awsLaunchTemplate.ami.id]}
      - {effect: replace, fields: [machinePool.spec.template.spec.version], edits: [higherMinor]}
      - effect: nothing
        why: EKS is asked only for a higher minor version
        fields: [machinePool.spec.template.spec.version]
        edits: [sameMinor, lowerMinor]
        when: {lacks: [spec.awsLaunchTemplate]}
      - effect: futureNodes
        why: ami.id pins the image, and EKS is asked only for a higher minor version
        fields: [machinePool.spec.template.spec.version]
        edits: [sameMinor, lowerMinor]
        when: {has: [spec.awsLaunchTemplate.ami.id]}
      - *eks-patch
      - {effect: replace, fields: [spec.amiVersion], edits: [changed]}
      - {effect: inPlace, fields: [spec.amiVersion], edits: [removed]}
      - effect: replace
        why: the bootstrap data is in the launch template, and EKS replaces every node for a new version of that
        fields: [bootstrap.spec, machinePool.spec.template.spec.bootstrap]
        when: {has: [spec.awsLaunchTemplate]}
      - effect: nothing
        why: a node group without a launch template takes no bootstrap data
        fields: [bootstrap.spec, machinePool.spec.template.spec.bootstrap]
      - effect: inPlace
        fields: [spec.labels, spec.taints, spec.scaling, spec.updateConfig, spec.nodeRepairConfig, spec.additionalTags,
          spec.roleAdditionalPolicies, spec.lifecycleHooks]

  # pkg/cloud/services/eks/cluster.go: reconcileCluster, reconcileClusterVersion.
  # controlplane/eks/webhooks/awsmanagedcontrolplane_webhook.go: ValidateUpdate.
  - kind: AWSManagedControlPlane
    group: controlplane.cluster.x-k8s.io
    versions: [v1beta2]
    hosted: true
    defaults:
      spec.accessConfig.authenticationMode: config_map
      spec.associateOIDCProvider: false
      spec.identityRef: {kind: AWSClusterControllerIdentity, name: default}
      spec.network: {}
      spec.network.vpc: {}
      spec.network.vpc.availabilityZoneSelection: Ordered
      spec.network.vpc.availabilityZoneUsageLimit: 3
      spec.network.vpc.subnetSchema: PreferPrivate
      spec.restrictPrivateSubnets: false
      spec.tokenMethod: iam-authenticator
    filled: [spec.controlPlaneEndpoint, spec.eksClusterName]
    filledWith: {spec.eksClusterName: *generated}
    rules:
      - {effect: refused, fields: [spec.version], edits: [lowerMinor], why: EKS cannot go back to a lower minor version}
      - {effect: refused, fields: [spec.region, spec.eksClusterName]}
      - {effect: refused, fields: [spec.encryptionConfig.provider], edits: [changed]}
      - {effect: refused, fields: [spec.encryptionConfig, spec.accessConfig], edits: [removed], why: this cannot be removed}
      - {effect: refused, fields: [spec.network.vpc.ipv6], edits: [added, removed], why: the IP family cannot change}
      - {effect: refused, fields: [spec.accessConfig.authenticationMode], from: [api], why: &back the mode cannot go back}
      - {effect: refused, fields: [spec.accessConfig.authenticationMode], from: [api_and_config_map], to: [config_map], why: *back}
      - {effect: upgrade, fields: [spec.version], edits: [skipsMinor], why: "EKS upgrades it, one minor version after another"}
      - {effect: upgrade, fields: [spec.version], edits: [higherMinor]}
      - {effect: nothing, fields: [spec.version], edits: [sameMinor], why: EKS chooses the patch version itself}
      - effect: inPlace
        fields: [spec.additionalTags, spec.endpointAccess, spec.logging, spec.addons, spec.oidcIdentityProviderConfig,
          spec.associateOIDCProvider, spec.encryptionConfig, spec.accessConfig, spec.accessEntries, spec.upgradePolicy,
          spec.iamAuthenticatorConfig,
          spec.roleAdditionalPolicies, spec.bastion, spec.tokenMethod, spec.vpcCni.env, spec.network.cni,
          spec.network.additionalControlPlaneIngressRules, spec.network.additionalNodeIngressRules, spec.sshKeyName,
          spec.imageLookupFormat, spec.imageLookupOrg, spec.imageLookupBaseOS]
      - effect: nothing
        why: EKS is given this only when the cluster is made
        fields: [spec.roleName, spec.bootstrapSelfManagedAddons]

  # webhooks/awscluster_webhook.go: ValidateUpdate, validateControlPlaneLoadBalancerUpdate. api/v1beta2/defaults.go.
  - kind: AWSCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    defaults:
      spec.controlPlaneLoadBalancer: {}
      spec.controlPlaneLoadBalancer.loadBalancerType: classic
      spec.controlPlaneLoadBalancer.scheme: internet-facing
    rules:
      - effect: refused
        fields: [spec.region, spec.controlPlaneLoadBalancer.scheme, spec.controlPlaneLoadBalancer.name,
          spec.controlPlaneLoadBalancer.targetGroupIPType]
      - effect: refused
        fields: [spec.secondaryControlPlaneLoadBalancer.scheme, spec.secondaryControlPlaneLoadBalancer.name,
          spec.secondaryControlPlaneLoadBalancer.targetGroupIPType]
        edits: [changed]
      - effect: refused
        fields: [spec.controlPlaneEndpoint.host, spec.controlPlaneEndpoint.port, spec.network.vpc.id]
        edits: [changed, removed]
      - {effect: refused, fields: [spec.controlPlaneLoadBalancer.loadBalancerType], from: [disabled]}
      - {effect: refused, fields: [spec.controlPlaneLoadBalancer.loadBalancerType], to: [disabled]}
      - effect: refused
        fields: [spec.controlPlaneLoadBalancer.healthCheckProtocol]
        when: {is: {spec.controlPlaneLoadBalancer.loadBalancerType: [elb, alb, nlb, disabled]}}
      - effect: refused
        why: this annotation cannot be removed
        fields: ["metadata.annotations[cluster.x-k8s.io/managed-by]"]
        edits: [removed]
      - effect: inPlace
        fields: [spec.additionalTags, spec.bastion, spec.network.cni, spec.network.additionalControlPlaneIngressRules,
          spec.network.additionalNodeIngressRules, spec.network.nodePortIngressRuleCidrBlocks,
          spec.controlPlaneLoadBalancer.ingressRules, spec.controlPlaneLoadBalancer.crossZoneLoadBalancing]
      - {effect: futureNodes, fields: [spec.sshKeyName, spec.imageLookupFormat, spec.imageLookupOrg, spec.imageLookupBaseOS]}

  # pkg/cloud/scope/session.go: isClusterPermittedToUsePrincipal. A Cluster that may not use it is not reconciled.
  - kind: AWSClusterStaticIdentity
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    rules: [&who-may-use {effect: inPlace, fields: [spec.allowedNamespaces]}]

  - kind: AWSClusterRoleIdentity
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    rules: [*who-may-use]

  # webhooks/awsclustertemplate_webhook.go: Default, ValidateUpdate.
  - kind: AWSClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta2]
    defaults:
      spec.template.spec.bastion: {allowedCIDRBlocks: [0.0.0.0/0, "::/0"]}
      spec.template.spec.controlPlaneLoadBalancer: {scheme: internet-facing, loadBalancerType: classic}
      spec.template.spec.controlPlaneLoadBalancer.additionalListeners.*.protocol: TCP
      spec.template.spec.controlPlaneLoadBalancer.loadBalancerType: classic
      spec.template.spec.controlPlaneLoadBalancer.scheme: internet-facing
      spec.template.spec.identityRef: {kind: AWSClusterControllerIdentity, name: default}
      spec.template.spec.network: {}
      spec.template.spec.network.cni:
        cniIngressRules:
          - {description: bgp (calico), protocol: tcp, fromPort: 179, toPort: 179}
          - {description: IP-in-IP (calico), protocol: "4", fromPort: -1, toPort: 65535}
      spec.template.spec.network.vpc: {}
      spec.template.spec.network.vpc.availabilityZoneSelection: Ordered
      spec.template.spec.network.vpc.availabilityZoneUsageLimit: 3
      spec.template.spec.network.vpc.subnetSchema: PreferPrivate
      spec.template.spec.secondaryControlPlaneLoadBalancer.additionalListeners.*.protocol: TCP
      spec.template.spec.secondaryControlPlaneLoadBalancer.loadBalancerType: classic
      spec.template.spec.secondaryControlPlaneLoadBalancer.scheme: internet-facing
    filled: [spec.template.spec.bastion.allowedCIDRBlocks]
    filledWith: {spec.template.spec.bastion.allowedCIDRBlocks: [0.0.0.0/0, "::/0"]}
    rules: [{effect: refused, fields: [spec]}]

  # controlplane/eks/webhooks/awsmanagedcontrolplanetemplate_webhook.go: ValidateUpdate.
  - kind: AWSManagedControlPlaneTemplate
    group: controlplane.cluster.x-k8s.io
    versions: [v1beta2]
    rules:
      - effect: refused
        fields: [spec.template.spec.region]
      - effect: refused
        fields: [spec.template.spec.version]
        edits: [lowerMinor]
      - effect: refused
        fields: [spec.template.spec.encryptionConfig.provider]
        edits: [changed]
      - effect: refused
        fields: [spec.template.spec.encryptionConfig]
        edits: [removed]
      - effect: refused
        fields: [spec.template.spec.network.vpc.ipv6]
        edits: [added, removed]

  # webhooks/awsmachinetemplate_webhook.go: ValidateUpdate.
  - kind: AWSMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults:
      spec.template.spec.hostAffinity: default
      spec.template.spec.ignition.storageType: ClusterObjectStore
      spec.template.spec.instanceMetadataOptions.httpEndpoint: enabled
      spec.template.spec.instanceMetadataOptions.httpProtocolIpv6: disabled
      spec.template.spec.instanceMetadataOptions.httpPutResponseHopLimit: 1
      spec.template.spec.instanceMetadataOptions.httpTokens: optional
      spec.template.spec.instanceMetadataOptions.instanceMetadataTags: disabled
    rules:
      - {effect: futureNodes, fields: [spec.template.spec.instanceMetadataOptions], edits: [added]}
      - {effect: refused, fields: [spec.template.spec]}
