# head
apiVersion: "controlplane.cluster.x-k8s.io/v1beta2"  # version
kind: KubeadmControlPlane
metadata: {name: plane, labels: &labels {cluster.x-k8s.io/cluster-name: shop}}
spec:
  replicas: ${COUNT}
  version: v1.32.0
  machineTemplate:
    metadata:
      labels:
        <<: *labels
        tier: plane
    spec:
      deletion:
        # Drain for long.
        nodeDrainTimeoutSeconds: 600 # databases

      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeMachineTemplate, name: 'small'}
  kubeadmConfigSpec:
    clusterConfiguration:
      # Not stored.
      apiServer:
        certSANs: [${HOST}, localhost]
        extraArgs: [{name: audit, value: 'on'}, {name: v, value: "2"}]
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs: &kubelet
          - name: cloud-provider
            value: external # out of tree
          # Dense nodes.
          - name: max-pods
            value: '${PODS}'
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs: *kubelet
    files:
      - path: /etc/motd
        content: |
          hello
    # none yet
---
apiVersion: v1
kind: ConfigMap
metadata:   {name:   other}
