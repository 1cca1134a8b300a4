apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: edge, namespace: retail}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: edge}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlaneTemplate, name: edge}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}
  workers:
    machineDeployments:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: RKE2ConfigTemplate, name: edge}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}
  variables:
  - {name: cni, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: login, required: true, schema: {openAPIV3Schema: {type: string}}}
  patches:
  - name: network
    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: RKE2ControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/serverConfig/cni, valueFrom: {variable: cni}}
      - op: add
        path: /spec/template/spec/serverConfig/kubeAPIServer
        valueFrom: {template: "extraArgs: [audit-login={{ b64enc .login }}]"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata: {name: edge, namespace: retail}
spec: {template: {spec: {region: eu-west-1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlaneTemplate
metadata: {name: edge, namespace: retail}
spec: {template: {spec: {serverConfig: {cni: canal}, rolloutStrategy: {type: RollingUpdate}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RKE2ConfigTemplate
metadata: {name: edge, namespace: retail}
spec: {template: {spec: {preRKE2Commands: [sync]}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: small, namespace: retail}
spec: {template: {spec: {instanceType: m6i.large}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: retail}
spec:
  topology:
    classRef: {name: edge}
    version: v1.33.4+rke2r1
    controlPlane: {replicas: 3}
    workers:
      machineDeployments: [{name: web, class: general, replicas: 2}]
    variables: [{name: cni, value: calico}, {name: login, value: nobody}]
