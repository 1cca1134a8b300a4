{{- $machines := printf "%s-%s" .Release.Name (sha256sum .Values.instanceType | trunc 6) }}
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: {{ .Release.Name }}
spec:
  clusterName: {{ .Values.cluster }}
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {pool: {{ .Release.Name }}}
  template:
    metadata:
      labels: {pool: {{ .Release.Name }}}
    spec:
      clusterName: {{ .Values.cluster }}
      version: {{ .Values.version }}
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: {{ .Release.Name }}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: {{ $machines }}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: {{ .Release.Name }}
spec:
  template:
    spec:
      preKubeadmCommands: [swapoff -a]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: {{ $machines }}
spec:
  template:
    spec:
      instanceType: {{ .Values.instanceType }}
