//! The kubeadm bootstrap and control-plane kinds.

use serde_json::{Value, json};

use super::Shape::{self, *};
use super::bounds::*;
use super::machines::{CONTRACT_REF, GATES, METADATA, NAMING, NODE_DELETION, NODE_TIMEOUTS, OBJECT_REF, TAINTS, TEXTS};
use super::structs;
use crate::base::release::Behaviour::*;
use crate::load::api::version::ApiVersion::{V1Beta1, V1Beta2};

const ARGUMENTS: Shape = Keyed(&ARGUMENT, &["name", "value"]);

const UNIQUE_NAMES: Bound =
    rule("self.all(a, self.exists_one(b, a.name == b.name))", "no two arguments may have the same name");
const ONE_LAYOUT: Bound = rule("has(self.layout) != has(self.diskLayout)", "set either layout or diskLayout");
const PARTITION_TYPE: Bound = rule(
    "self.matches('^(Linux(Swap|RAID|Extended)?|LVM|Fat32|NTFS|\
        [0-9A-Fa-f]{8}-([0-9A-Fa-f]{4}-){3}[0-9A-Fa-f]{12})$')",
    "write Linux, LinuxSwap, LinuxRAID, LinuxExtended, LVM, Fat32, NTFS or a GUID",
);

fn surge_by_one() -> Value {
    json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}})
}

structs! {
    pub(super) CONTROL_PLANE includes CONTROL_PLANE_SETTINGS {
        replicas: Integer => pointer,
        version: Text => always [REQUIRED, length(256)],
        machineTemplate: MACHINE_TEMPLATE => [REQUIRED],
    }
    MACHINE_TEMPLATE includes MACHINE_SETTINGS {
        infrastructureRef: OBJECT_REF => only(V1Beta1) atomic [REQUIRED],
        readinessGates: GATES => only(V1Beta1) since(HasOwnerReadinessGates) [items(32)],
        spec: MACHINE_SPEC => only(V1Beta2) [REQUIRED],
    }
    MACHINE_SPEC includes TEMPLATE_MACHINE_SPEC {
        infrastructureRef: CONTRACT_REF => [REQUIRED],
        readinessGates: GATES => [items(32)],
    }

    pub(super) CONTROL_PLANE_TEMPLATE { template: CONTROL_PLANE_RESOURCE => [REQUIRED] }
    CONTROL_PLANE_RESOURCE { metadata: METADATA, spec: CONTROL_PLANE_RESOURCE_SPEC => [REQUIRED.only(V1Beta1)] }
    CONTROL_PLANE_RESOURCE_SPEC includes CONTROL_PLANE_SETTINGS {
        machineTemplate: TEMPLATE_MACHINE_TEMPLATE => pointer_in(V1Beta1),
    }
    TEMPLATE_MACHINE_TEMPLATE includes MACHINE_SETTINGS { spec: TEMPLATE_MACHINE_SPEC => only(V1Beta2) }
    MACHINE_SETTINGS includes NODE_TIMEOUTS {
        metadata: METADATA,
        taints: TAINTS => only(V1Beta1) since(HasOwnerTaints) [items(64), NOT_EMPTY],
    }
    TEMPLATE_MACHINE_SPEC { deletion: NODE_DELETION, taints: TAINTS => since(HasOwnerTaints) [items(64)] }

    CONTROL_PLANE_SETTINGS {
        machineNamingStrategy: NAMING => only(V1Beta1) pointer since(HasControlPlaneMachineNaming),
        machineNaming: NAMING => only(V1Beta2),
        kubeadmConfigSpec: KUBEADM_CONFIG => [REQUIRED.only(V1Beta1)],
        rolloutBefore: ROLLOUT_BEFORE => only(V1Beta1) pointer,
        rolloutAfter: Time => only(V1Beta1) pointer,
        rolloutStrategy: STRATEGY => only(V1Beta1) pointer [default(surge_by_one)],
        remediationStrategy: REMEDIATION => only(V1Beta1) pointer,
        rollout: ROLLOUT => only(V1Beta2),
        remediation: REMEDIATION => only(V1Beta2),
    }
    ROLLOUT { before: ROLLOUT_BEFORE, after: Time, strategy: STRATEGY }
    ROLLOUT_BEFORE { certificatesExpiryDays: Integer => pointer_in(V1Beta1) [at_least(7).only(V1Beta2)] }
    STRATEGY {
        type: Text => [REQUIRED.only(V1Beta2), one_of(&["RollingUpdate"]).when(HasSizeBounds)],
        rollingUpdate: ROLLING_UPDATE => pointer_in(V1Beta1),
    }
    ROLLING_UPDATE { maxSurge: IntOrText => pointer }
    REMEDIATION {
        maxRetry: Integer => pointer,
        retryPeriod: Duration => only(V1Beta1) always,
        minHealthyPeriod: Duration => only(V1Beta1) pointer,
        retryPeriodSeconds: Integer => only(V1Beta2) pointer_in(V1Beta2) [at_least(0)],
        minHealthyPeriodSeconds: Integer => only(V1Beta2) pointer [at_least(0)],
    }

    pub(super) KUBEADM_CONFIG_TEMPLATE { template: KUBEADM_CONFIG_RESOURCE => [REQUIRED] }
    KUBEADM_CONFIG_RESOURCE { metadata: METADATA, spec: KUBEADM_CONFIG }
    pub(crate) KUBEADM_CONFIG {
        clusterConfiguration: CLUSTER_CONFIGURATION => pointer_in(V1Beta1),
        initConfiguration: INIT_CONFIGURATION => pointer_in(V1Beta1),
        joinConfiguration: JOIN_CONFIGURATION => pointer_in(V1Beta1),
        files: List(&FILE) => [items(200)],
        diskSetup: DISK_SETUP => pointer_in(V1Beta1),
        mounts: List(&TEXTS) => [items(100), items(100).only(V1Beta2).per_item(), length(512)],
        bootCommands: TEXTS => since(HasBootCommands) [items(1000), length(10_240)],
        preKubeadmCommands: TEXTS => [items(1000), length(10_240)],
        postKubeadmCommands: TEXTS => [items(1000), length(10_240)],
        users: List(&USER) => [items(100)],
        ntp: NTP => pointer_in(V1Beta1),
        format: Text => [one_of(&["cloud-config", "ignition"])],
        verbosity: Integer => pointer,
        useExperimentalRetryJoin: Flag => only(V1Beta1),
        ignition: IGNITION => pointer_in(V1Beta1),
    }
    TYPE_META { apiVersion: Text => only(V1Beta1), kind: Text => only(V1Beta1) }

    CLUSTER_CONFIGURATION includes TYPE_META {
        etcd: ETCD,
        controlPlaneEndpoint: Text => [length(512)],
        apiServer: API_SERVER,
        controllerManager: COMPONENT,
        scheduler: COMPONENT,
        dns: IMAGE,
        certificatesDir: Text => [length(512)],
        imageRepository: Text => [length(512)],
        featureGates: Map(&Flag),
        certificateValidityPeriodDays: Integer => since(StoresV1Beta2) backported [between(1, 1095)],
        caCertificateValidityPeriodDays: Integer => since(StoresV1Beta2) backported [between(1, 36_500)],
        encryptionAlgorithm: Text => since(HasEncryptionAlgorithm) backported
            [one_of(&["ECDSA-P256", "ECDSA-P384", "RSA-2048", "RSA-3072", "RSA-4096"])],
        networking: NETWORKING => only(V1Beta1),
        kubernetesVersion: Text => only(V1Beta1) [length(256)],
        clusterName: Text => only(V1Beta1) [length(63)],
    }
    NETWORKING {
        serviceSubnet: Text => [length(1024)],
        podSubnet: Text => [length(1024)],
        dnsDomain: Text => [length(253)],
    }
    IMAGE { imageRepository: Text => [length(512)], imageTag: Text => [length(256)] }
    ETCD { local: LOCAL_ETCD => pointer_in(V1Beta1), external: EXTERNAL_ETCD => pointer_in(V1Beta1) }
    LOCAL_ETCD includes IMAGE PROCESS {
        dataDir: Text => [length(512)],
        serverCertSANs: TEXTS => [items(100), length(253)],
        peerCertSANs: TEXTS => [items(100), length(253)],
    }
    EXTERNAL_ETCD {
        endpoints: TEXTS => [REQUIRED, items(50), length(512)],
        caFile: Text => always [REQUIRED, length(512)],
        certFile: Text => always [REQUIRED, length(512)],
        keyFile: Text => always [REQUIRED, length(512)],
    }
    API_SERVER includes COMPONENT {
        certSANs: TEXTS => [items(100), length(253)],
        timeoutForControlPlane: Duration => only(V1Beta1) pointer,
    }
    COMPONENT includes PROCESS { extraVolumes: List(&VOLUME) => [items(100)] }
    PROCESS {
        extraArgs: Map(&Text) => only(V1Beta1),
        extraArgs: ARGUMENTS => only(V1Beta2) [items(100), UNIQUE_NAMES],
        extraEnvs: List(&ENV) => since(HasExtraEnvs) [items(100)],
    }
    ARGUMENT { name: Text => [REQUIRED, length(256)], value: Text => pointer [REQUIRED, length(1024), EMPTY] }
    VOLUME {
        name: Text => always [REQUIRED, length(512)],
        hostPath: Text => always [REQUIRED, length(512)],
        mountPath: Text => always [REQUIRED, length(512)],
        readOnly: Flag => pointer_in(V1Beta2),
        pathType: Text,
    }
    ENV { name: Text => always [REQUIRED], value: Text, valueFrom: ENV_SOURCE => pointer }
    ENV_SOURCE {
        fieldRef: FIELD_SELECTOR => pointer atomic,
        resourceFieldRef: RESOURCE_SELECTOR => pointer atomic,
        configMapKeyRef: KEY_SELECTOR => pointer atomic,
        secretKeyRef: KEY_SELECTOR => pointer atomic,
        fileKeyRef: FILE_SELECTOR => pointer atomic since(HasFileKeyRef),
    }
    FIELD_SELECTOR { apiVersion: Text, fieldPath: Text => always [REQUIRED] }
    RESOURCE_SELECTOR { containerName: Text, resource: Text => always [REQUIRED], divisor: IntOrText => [QUANTITY] }
    KEY_SELECTOR { name: Text => [default(|| json!(""))], key: Text => always [REQUIRED], optional: Flag => pointer }
    FILE_SELECTOR {
        volumeName: Text => always [REQUIRED],
        path: Text => always [REQUIRED],
        key: Text => always [REQUIRED],
        optional: Flag => pointer [default(|| json!(false))],
    }

    NODE_CONFIGURATION includes TYPE_META {
        nodeRegistration: NODE_REGISTRATION,
        skipPhases: TEXTS => [items(50), length(256)],
        patches: PATCHES => pointer_in(V1Beta1),
        timeouts: TIMEOUTS => only(V1Beta2),
    }
    NODE_REGISTRATION {
        name: Text => [length(253)],
        criSocket: Text => [length(512)],
        // Not a pointer in v1beta1, but its own encoder keeps an empty list apart from none.
        taints: List(&NODE_TAINT) => pointer [items(100), EMPTY],
        kubeletExtraArgs: Map(&Text) => only(V1Beta1),
        kubeletExtraArgs: ARGUMENTS => only(V1Beta2) [items(100), UNIQUE_NAMES],
        ignorePreflightErrors: TEXTS => [items(50), length(512)],
        imagePullPolicy: Text => [one_of(&["Always", "IfNotPresent", "Never"])],
        imagePullSerial: Flag => pointer since(HasImagePullSerial),
    }
    NODE_TAINT {
        key: Text => always [REQUIRED],
        value: Text,
        effect: Text => always [REQUIRED],
        timeAdded: Time => pointer,
    }
    PATCHES { directory: Text => [length(512)] }
    TIMEOUTS {
        controlPlaneComponentHealthCheckSeconds: Integer => pointer [at_least(0)],
        kubeletHealthCheckSeconds: Integer => pointer [at_least(0)],
        kubernetesAPICallSeconds: Integer => pointer [at_least(0)],
        etcdAPICallSeconds: Integer => pointer [at_least(0)],
        tlsBootstrapSeconds: Integer => pointer [at_least(0)],
        discoverySeconds: Integer => pointer [at_least(0)],
    }
    LOCAL_ENDPOINT { localAPIEndpoint: ENDPOINT }
    ENDPOINT { advertiseAddress: Text => [length(39)], bindPort: Integer => [at_least(1).only(V1Beta2)] }

    INIT_CONFIGURATION includes NODE_CONFIGURATION LOCAL_ENDPOINT { bootstrapTokens: List(&TOKEN) => [items(100)] }
    TOKEN {
        token: Text => pointer_in(V1Beta1) [REQUIRED, length(23).only(V1Beta2)],
        description: Text => [length(512)],
        ttl: Duration => only(V1Beta1) pointer,
        ttlSeconds: Integer => only(V1Beta2) pointer [at_least(0)],
        expires: Time => pointer_in(V1Beta1),
        usages: TEXTS => [items(100), length(256)],
        groups: TEXTS => [items(100), length(256)],
    }

    JOIN_CONFIGURATION includes NODE_CONFIGURATION {
        caCertPath: Text => [length(512)],
        discovery: DISCOVERY,
        controlPlane: LOCAL_ENDPOINT => pointer,
    }
    DISCOVERY {
        bootstrapToken: TOKEN_DISCOVERY => pointer_in(V1Beta1),
        file: FILE_DISCOVERY => pointer_in(V1Beta1),
        tlsBootstrapToken: Text => [length(512)],
        timeout: Duration => only(V1Beta1) pointer,
    }
    TOKEN_DISCOVERY {
        token: Text => [length(512), REQUIRED.when(DiscoveryNeedsToken)],
        apiServerEndpoint: Text => [length(512)],
        caCertHashes: TEXTS => [items(100), length(512)],
        unsafeSkipCAVerification: Flag => pointer_in(V1Beta2),
    }
    FILE_DISCOVERY {
        kubeConfigPath: Text => always [REQUIRED, length(512)],
        kubeConfig: KUBECONFIG => pointer_in(V1Beta1) since(HasDiscoveryKubeconfig),
    }
    KUBECONFIG { cluster: KUBECONFIG_CLUSTER => pointer_in(V1Beta1), user: KUBECONFIG_USER => [REQUIRED] }
    KUBECONFIG_CLUSTER {
        server: Text => [length(512)],
        tlsServerName: Text => [length(512)],
        insecureSkipTLSVerify: Flag => pointer_in(V1Beta2),
        certificateAuthorityData: Text => [length(51_200), BASE64],
        proxyURL: Text => [length(512)],
    }
    KUBECONFIG_USER { authProvider: AUTH_PROVIDER => pointer_in(V1Beta1), exec: AUTH_EXEC => pointer_in(V1Beta1) }
    AUTH_PROVIDER { name: Text => always [REQUIRED, length(256)], config: Map(&Text) }
    AUTH_EXEC {
        command: Text => always [REQUIRED, length(1024)],
        args: TEXTS => [items(100), length(512)],
        env: List(&AUTH_ENV) => [items(100)],
        apiVersion: Text => [length(512)],
        provideClusterInfo: Flag => pointer_in(V1Beta2),
    }
    AUTH_ENV { name: Text => always [REQUIRED, length(512)], value: Text => always [REQUIRED, length(512)] }

    FILE {
        path: Text => always [REQUIRED, length(512)],
        owner: Text => [length(256)],
        permissions: Text => [length(16)],
        encoding: Text => [one_of(&["base64", "gzip", "gzip+base64"])],
        append: Flag => pointer_in(V1Beta2),
        content: Text => [length(10_240)],
        contentFrom: SECRET_SOURCE => pointer_in(V1Beta1),
        contentFormat: Text => since(HasContentFormat) [one_of(&["Raw", "Template"])],
    }
    SECRET_SOURCE { secret: SECRET_KEY => [REQUIRED] }
    SECRET_KEY { name: Text => always [REQUIRED, length(253)], key: Text => always [REQUIRED, length(256)] }
    DISK_SETUP {
        partitions: List(&PARTITION) => [items(100), EMPTY, ONE_LAYOUT.only(V1Beta2).when(HasDiskLayout).per_item()],
        filesystems: List(&FILESYSTEM) => [items(100), EMPTY],
    }
    PARTITION {
        device: Text => always [REQUIRED, length(256)],
        layout: Flag => pointer_in(V1Beta2) always [REQUIRED.only(V1Beta1), REQUIRED.unless(HasDiskLayout)],
        overwrite: Flag => pointer,
        tableType: Text => pointer_in(V1Beta1) [one_of(&["mbr", "gpt"]).when(HasSizeBounds)],
        diskLayout: List(&PARTITION_SHARE) => since(HasDiskLayout) [items(100), NOT_EMPTY],
    }
    PARTITION_SHARE {
        percentage: Integer => [REQUIRED, between(1, 100)],
        partitionType: Text => [length(36), PARTITION_TYPE],
    }
    FILESYSTEM {
        device: Text => always [REQUIRED, length(256)],
        filesystem: Text => always [REQUIRED, length(128)],
        label: Text => [length(512), REQUIRED.when(FilesystemNeedsLabel)],
        partition: Text => pointer_in(V1Beta1) [length(128)],
        overwrite: Flag => pointer,
        replaceFS: Text => pointer_in(V1Beta1) [length(128)],
        extraOpts: TEXTS => [items(100), EMPTY, length(256)],
    }
    USER {
        name: Text => always [REQUIRED, length(256)],
        gecos: Text => pointer_in(V1Beta1) [length(256)],
        groups: Text => pointer_in(V1Beta1) [length(256)],
        homeDir: Text => pointer_in(V1Beta1) [length(256)],
        inactive: Flag => pointer,
        shell: Text => pointer_in(V1Beta1) [length(256)],
        passwd: Text => pointer_in(V1Beta1) [length(256)],
        passwdFrom: SECRET_SOURCE => pointer_in(V1Beta1),
        primaryGroup: Text => pointer_in(V1Beta1) [length(256)],
        lockPassword: Flag => pointer,
        sudo: Text => pointer_in(V1Beta1) [length(256)],
        sshAuthorizedKeys: TEXTS => [items(100), EMPTY, length(2048)],
    }
    NTP { servers: TEXTS => [items(100), EMPTY, length(512)], enabled: Flag => pointer }
    IGNITION { containerLinuxConfig: CONTAINER_LINUX => pointer_in(V1Beta1) }
    CONTAINER_LINUX {
        additionalConfig: Text => [length(10_240), length(32_768).when(LongerIgnitionConfig)],
        strict: Flag => pointer_in(V1Beta2),
    }
}
