# Cluster API's own provider for tests: ValidateUpdate in test/infrastructure/docker/internal/webhooks/.
name: infrastructure-docker
newest: v1.14
kinds:
  - kind: DockerMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    rules: &fixed [{effect: refused, fields: [spec.template.spec]}]

  - kind: DevMachineTemplate
    group: infrastructure.cluster.x-k8s.io
    defaults: {spec.template.spec.backend: {docker: {}}}
    rules: *fixed
