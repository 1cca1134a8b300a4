# k0sproject/k0smotron, but for K0sControlPlane, whose rules are in load/owners.
name: control-plane-k0sproject-k0smotron
newest: v2.1
kinds:
  # internal/controller/k0smotron.io/k0smotroncluster_statefulset.go: generateStatefulSet.
  # api/controlplane/v1beta2/k0smotron_controlplane_webhook.go: ValidateUpdate.
  - kind: K0smotronControlPlane
    group: controlplane.cluster.x-k8s.io
    versions: [v1beta1, v1beta2]
    hosted: true
    # api/k0smotron.io/v1beta1/k0smotroncluster_conversion.go: ClusterSpecToV2, ClusterSpecFromV2.
    conversion:
      from: v1beta1
      to: v1beta2
      renamed: {spec.controllerPlaneFlags: spec.controlPlaneFlags}
      except: [spec.etcd, spec.kineDataSourceURL, spec.kineDataSourceSecretName, spec.kubeconfigRef, spec.storage,
        spec.remoteHostCluster, spec.patches, spec.service.annotations, spec.service.labels,
        spec.service.externalTrafficPolicy, spec.service.loadBalancerClass]
    defaults:
      spec.image: quay.io/k0sproject/k0s
      spec.replicas: 1
      spec.resources: {}
      spec.service: {}
      spec.service.apiPort: 30443
      spec.service.konnectivityPort: 30132
      spec.service.type: ClusterIP
    filled: [spec.certificateRefs, spec.externalAddress]
    rules:
      - {effect: refused, fields: [spec.version], edits: [skipsMinor], why: the version cannot skip a minor}
      - effect: refused
        why: the replicas cannot change with NATS for storage
        fields: [spec.replicas]
        when: {is: {spec.storage.type: [nats]}}
      - {effect: upgrade, fields: [spec.version]}
      - {effect: restart, fields: [spec.replicas], to: [0], why: all its Pods stop}
      - effect: restart
        fields: [spec.image, spec.resources, spec.mounts, spec.manifests, spec.monitoring.enabled, spec.serviceAccount,
          spec.topologySpreadConstraints, spec.service.apiPort, spec.service.konnectivityPort]
      - {effect: restart, fields: [spec.monitoring], when: {is: {spec.monitoring.enabled: [true]}}}
      # internal/controller/controlplane/k0smotron_controlplane_controller.go: reconcile annotates the Cluster, whose
      # annotations are those of the Pods.
      - effect: restart
        since: v2.0
        why: from v1.10.5 its Pods are annotated with a hash of the whole spec, so any edit restarts them
        fields: &hashed [spec.controlPlaneFlags, spec.controllerPlaneFlags, spec.replicas, spec.k0sConfig,
          spec.monitoring, spec.service.annotations, spec.service.labels]
      - {effect: unknown, since: v1.10, fields: *hashed, why: any edit restarts its Pods from v1.10.5 on}
      - {effect: restart, fields: [spec.kubeconfigSecretMetadata.annotations], why: its Pods get these annotations too}
      - effect: unknown
        why: these labels are in the selector of its StatefulSet too, which cannot change
        fields: [spec.kubeconfigSecretMetadata.labels]
      - effect: futureNodes
        why: the flags are in a ConfigMap, and wait for the next restart of its Pods
        fields: [spec.controlPlaneFlags, spec.controllerPlaneFlags]
      - effect: inPlace
        fields: [spec.replicas, spec.k0sConfig, spec.monitoring, spec.service.annotations, spec.service.labels]

  # internal/controller/bootstrap/worker_bootstrap_controller.go: Reconcile, which stops once the data is made.
  - kind: K0sWorkerConfig
    group: bootstrap.cluster.x-k8s.io
    versions: [v1beta1, v1beta2]
    rules: [{effect: nothing, fields: [spec]}]
