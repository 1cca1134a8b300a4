# A class with two variables and one patch, and its templates.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: retail}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}
  workers:
    machineDeployments:
      - class: general
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}
  variables:
    - name: region
      required: true
      schema:
        openAPIV3Schema: {type: string}
    - name: disk
      required: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer}
  patches:
    - name: workers
      definitions:
        - selector:
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfigTemplate
            matchResources:
              machineDeploymentClass: {names: [general]}
          jsonPatches:
            - op: add
              path: /spec/template/spec/preKubeadmCommands/-
              valueFrom: {template: "join-region {{ .region }}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata: {name: standard, namespace: retail}
spec: {template: {spec: {region: eu-west-1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: plane, namespace: retail}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [sysctl --system]}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: worker, namespace: retail}
spec: {template: {spec: {preKubeadmCommands: [sysctl --system]}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: small, namespace: retail}
spec: {template: {spec: {instanceType: m6i.large, rootVolume: {size: 40}}}}
