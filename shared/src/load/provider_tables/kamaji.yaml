# clastix/cluster-api-control-plane-provider-kamaji, and Kamaji itself (clastix/kamaji).
name: control-plane-kamaji
newest: v0.20
kinds:
  # controllers/kamajicontrolplane_controller_tcp.go: createOrUpdateTenantControlPlane.
  # In Kamaji, internal/webhook/handlers/tcp_version.go: OnUpdate, and internal/builders/controlplane/deployment.go.
  - kind: KamajiControlPlane
    group: controlplane.cluster.x-k8s.io
    versions: [v1alpha1, v1alpha2]
    hosted: true
    defaults:
      spec.apiServer: {}
      spec.controllerManager: {}
      spec.deployment: {}
      spec.kine: {}
      spec.kubelet: {cgroupfs: systemd}
      spec.kubelet.preferredAddressTypes: [InternalIP, ExternalIP, Hostname]
      spec.network: {}
      spec.network.serviceType: LoadBalancer
      spec.registry: registry.k8s.io
      spec.replicas: 2
      spec.scheduler: {}
    filled: [spec.controlPlaneEndpoint]
    rules:
      - {effect: refused, fields: [spec.dataStoreUsername, spec.network.loadBalancerConfig.loadBalancerClass], edits: [changed]}
      - {effect: reconcileFails, fields: [spec.version], edits: [lowerMinor], why: Kamaji refuses a lower minor version}
      - {effect: reconcileFails, fields: [spec.version], edits: [skipsMinor], why: Kamaji refuses to skip a minor version}
      - {effect: reconcileFails, fields: [spec.dataStoreSchema], edits: [changed], why: Kamaji refuses another schema}
      - {effect: upgrade, fields: [spec.version], edits: [higher, lower]}
      - {effect: nothing, fields: [spec.dataStoreName, spec.dataStoreSchema], edits: [removed], why: Kamaji keeps the value that it has}
      - {effect: restart, fields: [spec.dataStoreName], edits: [changed], why: Kamaji moves its data to the other store and restarts its Pods}
      - {effect: restart, fields: [spec.replicas], to: [0], why: all its Pods stop}
      # In Kamaji, internal/builders/controlplane/konnectivity_server.go.
      - effect: restart
        why: Konnectivity's server runs in its Pods
        fields: [spec.addons.konnectivity]
        edits: [added, removed]
      - effect: restart
        why: Konnectivity's server runs in its Pods, with their number as an argument
        fields: [spec.replicas]
        when: {has: [spec.addons.konnectivity]}
      - effect: inPlace
        fields: [spec.replicas, spec.deployment.strategy, spec.deployment.additionalMetadata, spec.addons.coreDNS,
          spec.addons.kubeProxy, spec.addons.konnectivity.agent, spec.network.serviceLabels,
          spec.network.serviceAnnotations, spec.network.additionalServicePorts,
          spec.network.loadBalancerConfig.loadBalancerSourceRanges]
      - effect: restart
        fields: [spec.apiServer, spec.controllerManager, spec.scheduler, spec.kine, spec.registry,
          spec.admissionControllers, spec.addons.konnectivity, spec.kubelet.preferredAddressTypes,
          spec.network.certSANs, spec.deployment.affinity, spec.deployment.extraContainers,
          spec.deployment.extraInitContainers, spec.deployment.extraVolumes, spec.deployment.nodeSelector,
          spec.deployment.podAdditionalMetadata, spec.deployment.runtimeClassName, spec.deployment.serviceAccountName,
          spec.deployment.tolerations, spec.deployment.topologySpreadConstraints]
