# syself/cluster-api-provider-hetzner: ValidateUpdate in api/v1beta1/*_webhook.go.
name: infrastructure-hetzner
newest: v1.1
kinds:
  - kind: HetznerCluster
    group: infrastructure.cluster.x-k8s.io
    versions: [v1beta1]
    defaults:
      spec.controlPlaneLoadBalancer.enabled: true
      spec.controlPlaneLoadBalancer.port: 6443
      spec.hcloudNetwork.cidrBlock: 10.0.0.0/16
      spec.hcloudNetwork.networkZone: eu-central
      spec.hcloudNetwork.subnetCidrBlock: 10.0.0.0/24
    rules:
      - effect: refused
        fields: [spec.hcloudNetwork, spec.controlPlaneLoadBalancer.enabled, spec.controlPlaneLoadBalancer.port,
          spec.controlPlaneLoadBalancer.region]
      - {effect: refused, fields: [spec.controlPlaneLoadBalancer.enableProxyProtocol], from: [true], why: this cannot be turned off}

  - kind: HCloudMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.publicNetwork.enableIPv4: true, spec.template.spec.publicNetwork.enableIPv6: true}
    rules: [{effect: refused, fields: [spec]}]

  - kind: HetznerBareMetalMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.installImage.swraidLevel: 1, spec.template.spec.sshSpec.portAfterInstallImage: 22}
    rules: [{effect: refused, fields: [spec]}]

  - kind: HetznerClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults:
      spec.template.spec.controlPlaneLoadBalancer.algorithm: round_robin
      spec.template.spec.controlPlaneLoadBalancer.enabled: true
      spec.template.spec.controlPlaneLoadBalancer.healthCheck.protocol: tcp
      spec.template.spec.controlPlaneLoadBalancer.port: 6443
      spec.template.spec.controlPlaneLoadBalancer.type: lb11
      spec.template.spec.hcloudNetwork.cidrBlock: 10.0.0.0/16
      spec.template.spec.hcloudNetwork.networkZone: eu-central
      spec.template.spec.hcloudNetwork.subnetCidrBlock: 10.0.0.0/24
      spec.template.spec.hcloudPlacementGroups.*.type: spread
      spec.template.spec.hetznerSecretRef.key.hetznerRobotPassword: hetzner-robot-password
      spec.template.spec.hetznerSecretRef.key.hetznerRobotUser: hetzner-robot-user
      spec.template.spec.hetznerSecretRef.key.sshKey: hcloud-ssh-key-name
      spec.template.spec.hetznerSecretRef.name: hetzner
    rules: [{effect: refused, fields: [spec]}]
