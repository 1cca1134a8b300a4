# rancher/cluster-api-provider-rke2, for what its templates hold once their mutating webhooks have written them back:
# in v1beta1 an empty struct is not left out (bootstrap/api/v1beta1 and controlplane/api/v1beta1).
name: control-plane-rke2
kinds:
  - kind: RKE2ControlPlaneTemplate
    group: controlplane.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.agentConfig: {format: cloud-config}
      spec.template.spec.agentConfig.additionalUserData: {}
      spec.template.spec.machineTemplate: {}
      spec.template.spec.machineTemplate.metadata: {}
      spec.template.spec.manifestsConfigMapReference: {}
      spec.template.spec.privateRegistriesConfig: {}
      spec.template.spec.serverConfig: {}
      spec.template.spec.serverConfig.disableComponents: {}
      spec.template.spec.serverConfig.etcd: {}
      spec.template.spec.serverConfig.etcd.backupConfig: {}

  - kind: RKE2ConfigTemplate
    group: bootstrap.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.template.spec.agentConfig: {format: cloud-config}
      spec.template.spec.agentConfig.additionalUserData: {}
      spec.template.spec.privateRegistriesConfig: {}
    # bootstrap/api/v1beta1/conversion.go, which copies the spec.
    conversion: &copied {from: v1beta1, to: v1beta2}

  - kind: RKE2Config
    group: bootstrap.cluster.x-k8s.io
    conversion: *copied
