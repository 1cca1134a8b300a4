# head
apiVersion: "controlplane.cluster.x-k8s.io/v1beta1"  # version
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
    # Drain for long.
    nodeDrainTimeout: 10m # databases

    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: AcmeMachineTemplate, name: 'small'}
  kubeadmConfigSpec:
    clusterConfiguration:
      # Not stored.
      clusterName: shop
      apiServer:
        certSANs: [${HOST}, localhost]
        extraArgs: {v: "2", audit: 'on'}
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs: &kubelet
          # Dense nodes.
          max-pods: '${PODS}'
          cloud-provider: external # out of tree
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs: *kubelet
    files:
      - path: /etc/motd
        append: false
        content: |
          hello

    postKubeadmCommands: [] # none yet
---
apiVersion: v1
kind: ConfigMap
metadata:   {name:   other}
