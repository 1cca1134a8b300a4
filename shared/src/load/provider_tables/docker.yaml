# Cluster API's own provider for tests: ValidateUpdate in test/infrastructure/docker/internal/webhooks/.
name: infrastructure-docker
newest: v1.14
kinds:
  - kind: DockerMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    # api/v1beta1/zz_generated.conversion.go, which spells a duration anew: 15m becomes 15m0s.
    conversion: {from: v1beta1, to: v1beta2, except: [spec.template.spec.bootstrapTimeout]}
    rules: &fixed [{effect: refused, fields: [spec.template.spec]}]

  - kind: DevMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.backend: {docker: {}}}
    rules: *fixed

  - kind: DockerClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    filled: &port [spec.template.spec.controlPlaneEndpoint.port]
    rules: *fixed

  - kind: DevClusterTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.backend: {docker: {}}}
    filled: *port
    rules: *fixed
