# kubernetes-sigs/cluster-api-provider-gcp. Each kind names the functions that its rules are from.
name: infrastructure-gcp
newest: v1.12
kinds:
  # cloud/services/container/nodepools/reconcile.go: checkDiffAndPrepareUpdateConfig, checkDiffAndPrepareUpdateSize.
  # exp/webhooks/gcpmanagedmachinepool_webhook.go: ValidateUpdate.
  - kind: GCPManagedMachinePool
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    size:
      min: spec.scaling.minCount
      max: spec.scaling.maxCount
      autoscaledIf: {is: {spec.scaling.enableAutoscaling: [null, true]}}
    # GKE's own default.
    pace: {defaultSurge: 1}
    progress: {updating: {name: GKEMachinePoolUpdating, is: true}}
    rules:
      - effect: refused
        fields: [spec.nodePoolName, spec.machineType, spec.instanceType, spec.diskSizeGb, spec.diskType,
          spec.localSsdCount, spec.management, spec.maxPodsPerNode, spec.nodeSecurity, spec.nodeNetwork.podRangeName,
          spec.nodeNetwork.createPodRange, spec.nodeNetwork.podRangeCidrBlock]
      - {effect: replace, fields: [machinePool.spec.template.spec.version], edits: [higher, lower]}
      - effect: nothing
        why: &suffix the provider compares versions without their suffix
        fields: [machinePool.spec.template.spec.version]
        edits: [sameMinor]
      - {effect: inPlace, fields: [spec.imageType], edits: [recased, removed]}
      - {effect: replace, fields: [spec.imageType], edits: [changed]}
      - {effect: replace, fields: [spec.linuxNodeConfig.*]}
      - {effect: inPlace, fields: [spec.kubernetesLabels, spec.kubernetesTaints, spec.nodeNetwork.tags, spec.scaling]}
      - {effect: unknown, fields: [spec.nodeLocations], why: GKE deletes the nodes of any zone that the pool leaves}
      - {effect: unknown, fields: [spec.additionalLabels], why: GKE is sent other resource labels and may recreate the nodes for them}
      - {effect: nothing, fields: [spec.diskSizeGB], why: GKE is given the disk size only when the pool is made}
      - {effect: nothing, fields: [bootstrap.spec, machinePool.spec.template.spec.bootstrap], why: GKE takes no bootstrap data}

  # cloud/services/container/clusters/reconcile.go: checkDiffAndPrepareUpdate.
  # exp/webhooks/gcpmanagedcontrolplane_webhook.go: ValidateUpdate.
  - kind: GCPManagedControlPlane
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    hosted: true
    filled: [spec.clusterName, spec.endpoint]
    filledWith: {spec.clusterName: [NAMESPACE-NAME, capg-*]}
    rules:
      - {effect: refused, fields: [spec.clusterName, spec.project, spec.location, spec.enableAutopilot]}
      - {effect: nothing, fields: [spec.controlPlaneVersion], when: {has: [spec.version]}, why: spec.version takes its place}
      - {effect: upgrade, fields: [spec.version, spec.controlPlaneVersion], edits: [higher, lower]}
      - {effect: nothing, fields: [spec.version, spec.controlPlaneVersion], edits: [sameMinor], why: *suffix}
      - {effect: inPlace, fields: [spec.master_authorized_networks_config, spec.releaseChannel, spec.loggingService, spec.machineTemplate]}
      - {effect: unknown, fields: [spec.monitoringService], why: the provider sends this to GKE as the logging service}
      - effect: nothing
        why: GKE is given this only when the cluster is made
        fields: [spec.clusterNetwork, spec.clusterSecurity, spec.binaryAuthorization, spec.description,
          spec.enableIdentityService]

  # webhooks/gcpcluster_webhook.go: ValidateUpdate.
  - kind: GCPCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: {spec.loadBalancer.internalLoadBalancer.internalAccess: Regional}
    rules:
      - {effect: refused, fields: [spec.project, spec.region, spec.credentialsRef, spec.loadBalancer]}
      - {effect: futureNodes, fields: [spec.additionalLabels]}

  # exp/webhooks/gcpmanagedcluster_webhook.go: ValidateUpdate.
  - kind: GCPManagedCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    rules: [{effect: refused, fields: [spec.project, spec.region, spec.credentialsRef]}]

  # webhooks/gcpclustertemplate_webhook.go: ValidateUpdate.
  - kind: GCPClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: &of-a-cluster
      spec.template.spec.loadBalancer.internalLoadBalancer.internalAccess: Regional
      spec.template.spec.network.firewall.defaultRulesManagement: Managed
      spec.template.spec.network.firewall.firewallRules.*.direction: Ingress
      spec.template.spec.network.firewall.firewallRules.*.priority: 1000
      spec.template.spec.network.minPortsPerVm: 64
      spec.template.spec.network.mtu: 1460
      spec.template.spec.network.subnets.*.purpose: PRIVATE_RFC_1918
      spec.template.spec.network.subnets.*.stackType: IPV4_ONLY
    rules: [{effect: refused, fields: [spec]}]

  # webhooks/gcpmachinetemplate_webhook.go: ValidateUpdate. Its exemptions look one level too high, and never apply.
  - kind: GCPMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    refusesDryRuns: true
    defaults: {spec.template.spec.ipForwarding: Enabled}
    rules: [{effect: refused, fields: [spec]}]

  # exp/webhooks/gcpmanagedclustertemplate_webhook.go: ValidateUpdate.
  - kind: GCPManagedClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults: *of-a-cluster
    rules: [{effect: refused, fields: [spec]}]

  # exp/webhooks/gcpmanagedcontrolplanetemplate_webhook.go: ValidateUpdate.
  - kind: GCPManagedControlPlaneTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    rules:
      - effect: refused
        fields: [spec.template.spec.project, spec.template.spec.location, spec.template.spec.enableAutopilot]

  # exp/webhooks/gcpmanagedmachinepooltemplate_webhook.go: ValidateUpdate.
  - kind: GCPManagedMachinePoolTemplate
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    rules:
      - effect: refused
        fields: [spec.template.spec.nodePoolName, spec.template.spec.machineType, spec.template.spec.instanceType,
          spec.template.spec.diskSizeGb, spec.template.spec.diskType, spec.template.spec.localSsdCount,
          spec.template.spec.management, spec.template.spec.maxPodsPerNode, spec.template.spec.nodeSecurity,
          spec.template.spec.nodeNetwork.podRangeName, spec.template.spec.nodeNetwork.createPodRange,
          spec.template.spec.nodeNetwork.podRangeCidrBlock]
