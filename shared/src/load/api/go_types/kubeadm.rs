//! The kubeadm bootstrap and control-plane kinds.

use super::Shape::{self, *};
use super::machines::{
    CONTRACT_REF, GATES, MACHINE_NAMING, METADATA, NODE_DELETION, NODE_TIMEOUTS, OBJECT_REF, TAINTS, TEXTS,
};
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::convert::ApiVersion::{V1Beta1, V1Beta2};

const ARGUMENTS: Shape = Keyed(&ARGUMENT, &["name", "value"]);

structs! {
    pub(super) CONTROL_PLANE includes CONTROL_PLANE_SETTINGS {
        replicas: Integer => pointer,
        version: Text => always,
        machineTemplate: MACHINE_TEMPLATE,
    }
    MACHINE_TEMPLATE includes MACHINE_SETTINGS {
        infrastructureRef: OBJECT_REF => only(V1Beta1) atomic,
        readinessGates: GATES => only(V1Beta1) since(HasOwnerReadinessGates),
        spec: MACHINE_SPEC => only(V1Beta2),
    }
    MACHINE_SPEC includes TEMPLATE_MACHINE_SPEC { infrastructureRef: CONTRACT_REF, readinessGates: GATES }

    pub(super) CONTROL_PLANE_TEMPLATE { template: CONTROL_PLANE_RESOURCE }
    CONTROL_PLANE_RESOURCE { metadata: METADATA, spec: CONTROL_PLANE_RESOURCE_SPEC }
    CONTROL_PLANE_RESOURCE_SPEC includes CONTROL_PLANE_SETTINGS {
        machineTemplate: TEMPLATE_MACHINE_TEMPLATE => pointer_in(V1Beta1),
    }
    TEMPLATE_MACHINE_TEMPLATE includes MACHINE_SETTINGS { spec: TEMPLATE_MACHINE_SPEC => only(V1Beta2) }
    MACHINE_SETTINGS includes NODE_TIMEOUTS {
        metadata: METADATA,
        taints: TAINTS => only(V1Beta1) since(HasOwnerTaints),
    }
    TEMPLATE_MACHINE_SPEC { deletion: NODE_DELETION, taints: TAINTS => since(HasOwnerTaints) }

    CONTROL_PLANE_SETTINGS includes MACHINE_NAMING {
        kubeadmConfigSpec: KUBEADM_CONFIG,
        rolloutBefore: ROLLOUT_BEFORE => only(V1Beta1) pointer,
        rolloutAfter: Time => only(V1Beta1) pointer,
        rolloutStrategy: STRATEGY => only(V1Beta1) pointer,
        remediationStrategy: REMEDIATION => only(V1Beta1) pointer,
        rollout: ROLLOUT => only(V1Beta2),
        remediation: REMEDIATION => only(V1Beta2),
    }
    ROLLOUT { before: ROLLOUT_BEFORE, after: Time, strategy: STRATEGY }
    ROLLOUT_BEFORE { certificatesExpiryDays: Integer => pointer_in(V1Beta1) }
    STRATEGY { type: Text, rollingUpdate: ROLLING_UPDATE => pointer_in(V1Beta1) }
    ROLLING_UPDATE { maxSurge: IntOrText => pointer }
    REMEDIATION {
        maxRetry: Integer => pointer,
        retryPeriod: Duration => only(V1Beta1) always,
        minHealthyPeriod: Duration => only(V1Beta1) pointer,
        retryPeriodSeconds: Integer => only(V1Beta2) pointer_in(V1Beta2),
        minHealthyPeriodSeconds: Integer => only(V1Beta2) pointer,
    }

    pub(super) KUBEADM_CONFIG_TEMPLATE { template: KUBEADM_CONFIG_RESOURCE }
    KUBEADM_CONFIG_RESOURCE { metadata: METADATA, spec: KUBEADM_CONFIG }
    pub(crate) KUBEADM_CONFIG {
        clusterConfiguration: CLUSTER_CONFIGURATION => pointer_in(V1Beta1),
        initConfiguration: INIT_CONFIGURATION => pointer_in(V1Beta1),
        joinConfiguration: JOIN_CONFIGURATION => pointer_in(V1Beta1),
        files: List(&FILE),
        diskSetup: DISK_SETUP => pointer_in(V1Beta1),
        mounts: List(&TEXTS),
        bootCommands: TEXTS => since(HasBootCommands),
        preKubeadmCommands: TEXTS,
        postKubeadmCommands: TEXTS,
        users: List(&USER),
        ntp: NTP => pointer_in(V1Beta1),
        format: Text,
        verbosity: Integer => pointer,
        useExperimentalRetryJoin: Flag => only(V1Beta1),
        ignition: IGNITION => pointer_in(V1Beta1),
    }
    TYPE_META { apiVersion: Text => only(V1Beta1), kind: Text => only(V1Beta1) }

    CLUSTER_CONFIGURATION includes TYPE_META {
        etcd: ETCD,
        controlPlaneEndpoint: Text,
        apiServer: API_SERVER,
        controllerManager: COMPONENT,
        scheduler: COMPONENT,
        dns: IMAGE,
        certificatesDir: Text,
        imageRepository: Text,
        featureGates: Map(&Flag),
        certificateValidityPeriodDays: Integer => since(StoresV1Beta2) backported,
        caCertificateValidityPeriodDays: Integer => since(StoresV1Beta2) backported,
        encryptionAlgorithm: Text => since(HasEncryptionAlgorithm) backported,
        networking: NETWORKING => only(V1Beta1),
        kubernetesVersion: Text => only(V1Beta1),
        clusterName: Text => only(V1Beta1),
    }
    NETWORKING { serviceSubnet: Text, podSubnet: Text, dnsDomain: Text }
    IMAGE { imageRepository: Text, imageTag: Text }
    ETCD { local: LOCAL_ETCD => pointer_in(V1Beta1), external: EXTERNAL_ETCD => pointer_in(V1Beta1) }
    LOCAL_ETCD includes IMAGE PROCESS { dataDir: Text, serverCertSANs: TEXTS, peerCertSANs: TEXTS }
    EXTERNAL_ETCD { endpoints: TEXTS, caFile: Text => always, certFile: Text => always, keyFile: Text => always }
    API_SERVER includes COMPONENT { certSANs: TEXTS, timeoutForControlPlane: Duration => only(V1Beta1) pointer }
    COMPONENT includes PROCESS { extraVolumes: List(&VOLUME) }
    PROCESS {
        extraArgs: Map(&Text) => only(V1Beta1),
        extraArgs: ARGUMENTS => only(V1Beta2),
        extraEnvs: List(&ENV) => since(HasExtraEnvs),
    }
    ARGUMENT { name: Text, value: Text => pointer }
    VOLUME {
        name: Text => always,
        hostPath: Text => always,
        mountPath: Text => always,
        readOnly: Flag => pointer_in(V1Beta2),
        pathType: Text,
    }
    ENV { name: Text => always, value: Text, valueFrom: ENV_SOURCE => pointer }
    ENV_SOURCE {
        fieldRef: FIELD_SELECTOR => pointer,
        resourceFieldRef: RESOURCE_SELECTOR => pointer,
        configMapKeyRef: KEY_SELECTOR => pointer,
        secretKeyRef: KEY_SELECTOR => pointer,
        fileKeyRef: FILE_SELECTOR => pointer,
    }
    FIELD_SELECTOR { apiVersion: Text, fieldPath: Text => always }
    RESOURCE_SELECTOR { containerName: Text, resource: Text => always, divisor: IntOrText }
    KEY_SELECTOR { name: Text, key: Text => always, optional: Flag => pointer }
    FILE_SELECTOR { volumeName: Text => always, path: Text => always, key: Text => always, optional: Flag => pointer }

    NODE_CONFIGURATION includes TYPE_META {
        nodeRegistration: NODE_REGISTRATION,
        skipPhases: TEXTS,
        patches: PATCHES => pointer_in(V1Beta1),
        timeouts: TIMEOUTS => only(V1Beta2),
    }
    NODE_REGISTRATION {
        name: Text,
        criSocket: Text,
        // Not a pointer in v1beta1, but its own encoder keeps an empty list apart from none.
        taints: List(&NODE_TAINT) => pointer,
        kubeletExtraArgs: Map(&Text) => only(V1Beta1),
        kubeletExtraArgs: ARGUMENTS => only(V1Beta2),
        ignorePreflightErrors: TEXTS,
        imagePullPolicy: Text,
        imagePullSerial: Flag => pointer since(HasImagePullSerial),
    }
    NODE_TAINT { key: Text => always, value: Text, effect: Text => always, timeAdded: Time => pointer }
    PATCHES { directory: Text }
    TIMEOUTS {
        controlPlaneComponentHealthCheckSeconds: Integer => pointer,
        kubeletHealthCheckSeconds: Integer => pointer,
        kubernetesAPICallSeconds: Integer => pointer,
        etcdAPICallSeconds: Integer => pointer,
        tlsBootstrapSeconds: Integer => pointer,
        discoverySeconds: Integer => pointer,
    }
    LOCAL_ENDPOINT { localAPIEndpoint: ENDPOINT }
    ENDPOINT { advertiseAddress: Text, bindPort: Integer }

    INIT_CONFIGURATION includes NODE_CONFIGURATION LOCAL_ENDPOINT { bootstrapTokens: List(&TOKEN) }
    TOKEN {
        token: Text => pointer_in(V1Beta1),
        description: Text,
        ttl: Duration => only(V1Beta1) pointer,
        ttlSeconds: Integer => only(V1Beta2) pointer,
        expires: Time => pointer_in(V1Beta1),
        usages: TEXTS,
        groups: TEXTS,
    }

    JOIN_CONFIGURATION includes NODE_CONFIGURATION {
        caCertPath: Text,
        discovery: DISCOVERY,
        controlPlane: LOCAL_ENDPOINT => pointer,
    }
    DISCOVERY {
        bootstrapToken: TOKEN_DISCOVERY => pointer_in(V1Beta1),
        file: FILE_DISCOVERY => pointer_in(V1Beta1),
        tlsBootstrapToken: Text,
        timeout: Duration => only(V1Beta1) pointer,
    }
    TOKEN_DISCOVERY {
        token: Text,
        apiServerEndpoint: Text,
        caCertHashes: TEXTS,
        unsafeSkipCAVerification: Flag => pointer_in(V1Beta2),
    }
    FILE_DISCOVERY { kubeConfigPath: Text => always, kubeConfig: KUBECONFIG => pointer_in(V1Beta1) }
    KUBECONFIG { cluster: KUBECONFIG_CLUSTER => pointer_in(V1Beta1), user: KUBECONFIG_USER }
    KUBECONFIG_CLUSTER {
        server: Text,
        tlsServerName: Text,
        insecureSkipTLSVerify: Flag => pointer_in(V1Beta2),
        certificateAuthorityData: Text,
        proxyURL: Text,
    }
    KUBECONFIG_USER { authProvider: AUTH_PROVIDER => pointer_in(V1Beta1), exec: AUTH_EXEC => pointer_in(V1Beta1) }
    AUTH_PROVIDER { name: Text => always, config: Map(&Text) }
    AUTH_EXEC {
        command: Text => always,
        args: TEXTS,
        env: List(&AUTH_ENV),
        apiVersion: Text,
        provideClusterInfo: Flag => pointer_in(V1Beta2),
    }
    AUTH_ENV { name: Text => always, value: Text => always }

    FILE {
        path: Text => always,
        owner: Text,
        permissions: Text,
        encoding: Text,
        append: Flag => pointer_in(V1Beta2),
        content: Text,
        contentFrom: SECRET_SOURCE => pointer_in(V1Beta1),
        contentFormat: Text => since(HasContentFormat),
    }
    SECRET_SOURCE { secret: SECRET_KEY }
    SECRET_KEY { name: Text => always, key: Text => always }
    DISK_SETUP { partitions: List(&PARTITION), filesystems: List(&FILESYSTEM) }
    PARTITION {
        device: Text => always,
        layout: Flag => pointer_in(V1Beta2) always,
        overwrite: Flag => pointer,
        tableType: Text => pointer_in(V1Beta1),
        diskLayout: List(&PARTITION_SHARE) => since(HasDiskLayout),
    }
    PARTITION_SHARE { percentage: Integer, partitionType: Text }
    FILESYSTEM {
        device: Text => always,
        filesystem: Text => always,
        label: Text,
        partition: Text => pointer_in(V1Beta1),
        overwrite: Flag => pointer,
        replaceFS: Text => pointer_in(V1Beta1),
        extraOpts: TEXTS,
    }
    USER {
        name: Text => always,
        gecos: Text => pointer_in(V1Beta1),
        groups: Text => pointer_in(V1Beta1),
        homeDir: Text => pointer_in(V1Beta1),
        inactive: Flag => pointer,
        shell: Text => pointer_in(V1Beta1),
        passwd: Text => pointer_in(V1Beta1),
        passwdFrom: SECRET_SOURCE => pointer_in(V1Beta1),
        primaryGroup: Text => pointer_in(V1Beta1),
        lockPassword: Flag => pointer,
        sudo: Text => pointer_in(V1Beta1),
        sshAuthorizedKeys: TEXTS,
    }
    NTP { servers: TEXTS, enabled: Flag => pointer }
    IGNITION { containerLinuxConfig: CONTAINER_LINUX => pointer_in(V1Beta1) }
    CONTAINER_LINUX { additionalConfig: Text, strict: Flag => pointer_in(V1Beta2) }
}
