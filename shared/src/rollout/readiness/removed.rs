//! What each minor release of Kubernetes no longer accepts. docs/readiness.md says where the rows come from.

use std::collections::HashMap;
use std::sync::LazyLock;

use Component::{ApiServer, ControllerManager, Kubelet, Scheduler};
use Setting::{AdmissionPlugin, CloudProvider, Flag, Gate, GateSetTo, GatedCloudProvider, KubeadmGate};

#[derive(Clone, Copy, PartialEq, Eq, Hash, derive_more::Display)]
pub(super) enum Component {
    #[display("kube-apiserver")]
    ApiServer,
    #[display("kube-controller-manager")]
    ControllerManager,
    #[display("kube-scheduler")]
    Scheduler,
    #[display("kubelet")]
    Kubelet,
    #[display("kubeadm")]
    Kubeadm,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Setting {
    Flag(Component),
    AdmissionPlugin,
    /// A value of `--cloud-provider` that names one of those that were built in.
    CloudProvider,
    /// The same while it is still there, behind the gate `DisableCloudProviders`.
    GatedCloudProvider,
    /// The value `external`, beside a gate that keeps the built-in providers.
    ExternalCloud,
    KubeadmGate,
    /// A feature gate of any other component.
    Gate,
    /// A gate that is still known, and locked to the other value.
    GateSetTo(bool),
}

/// The first minor release that is known to refuse the setting.
pub(super) fn refused_from(setting: Setting, name: &str) -> Option<u64> {
    static BY_NAME: LazyLock<HashMap<(Setting, &str), u64>> = LazyLock::new(|| {
        let entries = |&(minor, setting, names): &Row| names.split_whitespace().map(move |it| ((setting, it), minor));
        TABLE.iter().flat_map(entries).collect()
    });
    BY_NAME.get(&(setting, name)).copied()
}

/// The names are apart by spaces. The rows of 24 include what went earlier.
type Row = (u64, Setting, &'static str);

const KLOG_FLAGS: &str = "add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size \
    logtostderr one-output skip-headers skip-log-headers stderrthreshold";

#[rustfmt::skip]
const TABLE: &[Row] = &[
    (24, Flag(ApiServer), "address deserialization-cache-size enable-swagger-ui
        experimental-encryption-provider-config insecure-bind-address insecure-port kubelet-https port
        target-ram-mb"),
    (25, Flag(ApiServer), "service-account-api-audiences"),
    (26, Flag(ApiServer), KLOG_FLAGS),
    (27, Flag(ApiServer), "master-service-namespace"),
    (29, Flag(ApiServer), "identity-lease-duration-seconds identity-lease-renew-interval-seconds"),
    (31, Flag(ApiServer), "cloud-provider-gce-l7lb-src-cidrs"),
    (33, Flag(ApiServer), "cloud-config cloud-provider"),
    (24, Flag(ControllerManager), "address horizontal-pod-autoscaler-use-rest-clients port"),
    (25, Flag(ControllerManager), "deleting-pods-burst deleting-pods-qps experimental-cluster-signing-duration
        register-retry-count"),
    (26, Flag(ControllerManager), KLOG_FLAGS),
    (27, Flag(ControllerManager), "enable-taint-manager pod-eviction-timeout"),
    (31, Flag(ControllerManager), "cloud-provider-gce-lb-src-cidrs horizontal-pod-autoscaler-downscale-delay
        horizontal-pod-autoscaler-upscale-delay volume-host-allow-local-loopback volume-host-cidr-denylist"),
    (24, Flag(Scheduler), "address policy-config-file port scheduler-name"),
    (26, Flag(Scheduler), KLOG_FLAGS),
    (29, Flag(Scheduler), "lock-object-name lock-object-namespace"),
    (24, Flag(Kubelet), "cni-bin-dir cni-cache-dir cni-conf-dir docker-endpoint dynamic-config-dir
        experimental-check-node-capabilities-before-mount image-pull-progress-deadline network-plugin
        network-plugin-mtu non-masquerade-cidr"),
    (25, Flag(Kubelet), "experimental-kernel-memcg-notification"),
    (26, Flag(Kubelet), KLOG_FLAGS),
    (27, Flag(Kubelet), "container-runtime master-service-namespace"),
    (30, Flag(Kubelet), "azure-container-registry-config"),
    (31, Flag(Kubelet), "iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes"),
    (34, Flag(Kubelet), "cloud-config register-schedulable"),
    (35, Flag(Kubelet), "pod-infra-container-image"),
    (25, AdmissionPlugin, "PodSecurityPolicy"),
    (30, AdmissionPlugin, "SecurityContextDeny"),
    (31, AdmissionPlugin, "PersistentVolumeLabel"),
    (26, CloudProvider, "openstack"),
    (27, CloudProvider, "aws"),
    (29, GatedCloudProvider, "azure gce vsphere"),
    (30, CloudProvider, "azure vsphere"),
    (31, CloudProvider, "gce"),
    (24, KubeadmGate, "IPv6DualStack"),
    (29, KubeadmGate, "UnversionedKubeletConfigMap"),
    (31, KubeadmGate, "UpgradeAddonsBeforeControlPlane"),
    (33, KubeadmGate, "EtcdLearnerMode"),
    (35, KubeadmGate, "WaitForAllControlPlaneComponents"),
    (36, KubeadmGate, "ControlPlaneKubeletLocalMode"),
    (24, Gate, "HugePageStorageMediumSize ImmutableEphemeralVolumes MigrationRBD NamespaceDefaultLabelName
        RuntimeClass SetHostnameAsFQDN StreamingProxyRedirects ValidateProxyRedirects WarningHeaders"),
    (25, Gate, "CSIServiceAccountToken CSIVolumeFSGroupPolicy ConfigurableFSGroupPolicy EndpointSlice
        EndpointSliceNodeName EndpointSliceProxying GenericEphemeralVolume IngressClassNamespacedParams
        PodDisruptionBudget SelectorIndex StorageObjectInUseProtection TTLAfterFinished VolumeSubpath
        WindowsEndpointSliceProxying"),
    (26, Gate, "CSIMigrationOpenStack CSRDuration DefaultPodTopologySpread DynamicKubeletConfig IndexedJob
        NonPreemptingPriority PodAffinityNamespaceSelector PodOverhead PreferNominatedNode ServiceLBNodePortControl
        ServiceLoadBalancerClass SuspendJob"),
    (27, Gate, "CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationAzureDisk ControllerManagerLeaderMigration
        DaemonSetUpdateSurge EphemeralContainers ExpandCSIVolumes ExpandInUsePersistentVolumes ExpandPersistentVolumes
        IPv6DualStack IdentifyPodOS LocalStorageCapacityIsolation NetworkPolicyEndPort StatefulSetMinReadySeconds"),
    (28, Gate, "AdvancedAuditing CSIMigrationGCE CSIStorageCapacity DelegateFSGroupToCSIDriver DevicePlugins
        DisableAcceleratorUsageMetrics DryRun EndpointSliceTerminatingCondition KubeletCredentialProviders
        MixedProtocolLBService NetworkPolicyStatus PodHasNetworkCondition PodSecurity ServiceIPStaticSubrange
        ServiceInternalTrafficPolicy UserNamespacesStatelessPodsSupport WindowsHostProcessContainers"),
    (29, Gate, "CSIMigrationvSphere CronJobTimeZone DownwardAPIHugePages GRPCContainerProbe
        JobMutableNodeSchedulingDirectives JobTrackingWithFinalizers LegacyServiceAccountTokenNoAutoGeneration
        MultiCIDRRangeAllocator OpenAPIV3 ProbeTerminationGracePeriod RetroactiveDefaultStorageClass SeccompDefault
        TopologyManager"),
    (30, Gate, "APISelfSubjectReview CSIMigrationAzureFile ExpandedDNSConfig ExperimentalHostUserNamespaceDefaulting
        IPTablesOwnershipCleanup KubeletPodResources KubeletPodResourcesGetAllocatable
        LegacyServiceAccountTokenTracking MinimizeIPTablesRestore ProxyTerminatingEndpoints RemoveSelfLink
        SecurityContextDeny"),
    (31, Gate, "APIPriorityAndFairness CSIMigrationRBD CSINodeExpandSecret ConsistentHTTPGetHandlers
        CustomResourceValidationExpressions DefaultHostNetworkHostPortsInPodTemplates InTreePluginAWSUnregister
        InTreePluginAzureDiskUnregister InTreePluginAzureFileUnregister InTreePluginGCEUnregister
        InTreePluginOpenStackUnregister InTreePluginRBDUnregister InTreePluginvSphereUnregister JobReadyPods
        ReadWriteOncePod ServiceNodePortStaticSubrange SkipReadOnlyValidationGCE"),
    (32, Gate, "CloudDualStackNodeIPs DRAControlPlaneController HPAContainerMetrics KMSv2 KMSv2KDF
        LegacyServiceAccountTokenCleanUp MinDomainsInPodTopologySpread NewVolumeManagerReconstruction
        NodeOutOfServiceVolumeDetach PodHostIPs ServerSideApply ServerSideFieldValidation StableLoadBalancerNodeSet
        ValidatingAdmissionPolicy ZeroLimitedNominalConcurrencyShares"),
    (33, Gate, "APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields
        CPUManager DisableCloudProviders DisableKubeletCloudCredentialProviders EfficientWatchResumption
        JobPodFailurePolicy KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy
        PersistentVolumeLastPhaseTransitionTime RemainingItemCount VolumeCapacityPriority WatchBookmark"),
    (34, Gate, "DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions
        StatefulSetStartOrdinal"),
    (35, Gate, "AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
        ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
        StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards"),
    (36, Gate, "CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus
        InTreePluginPortworxUnregister MemoryManager ServiceTrafficDistribution StructuredAuthorizationConfiguration
        TopologyAwareHints WatchFromStorageWithoutResourceVersion"),
    (24, GateSetTo(false), "CSIMigrationOpenStack CSIServiceAccountToken CSIStorageCapacity CSIVolumeFSGroupPolicy
        CSRDuration ConfigurableFSGroupPolicy ControllerManagerLeaderMigration DefaultPodTopologySpread
        EfficientWatchResumption EndpointSlice EndpointSliceNodeName EndpointSliceProxying GenericEphemeralVolume
        IPv6DualStack IndexedJob IngressClassNamespacedParams NonPreemptingPriority PodAffinityNamespaceSelector
        PodDisruptionBudget PodOverhead PreferNominatedNode RemoveSelfLink SelectorIndex ServiceLBNodePortControl
        ServiceLoadBalancerClass StorageObjectInUseProtection SuspendJob TTLAfterFinished VolumeSubpath WatchBookmark
        WindowsEndpointSliceProxying"),
    (25, GateSetTo(false), "CSIInlineVolume CSIMigration CSIMigrationAWS CSIMigrationAzureDisk CSIMigrationGCE
        DaemonSetUpdateSurge DisableAcceleratorUsageMetrics EphemeralContainers IdentifyPodOS
        LocalStorageCapacityIsolation NetworkPolicyEndPort PodSecurity StatefulSetMinReadySeconds"),
    (26, GateSetTo(false), "CPUManager DelegateFSGroupToCSIDriver DevicePlugins DryRun
        EndpointSliceTerminatingCondition JobTrackingWithFinalizers KubeletCredentialProviders MixedProtocolLBService
        ServiceIPStaticSubrange ServiceInternalTrafficPolicy WindowsHostProcessContainers"),
    (27, GateSetTo(false), "AdvancedAuditing CSIMigrationAzureFile CSIMigrationvSphere CronJobTimeZone
        DownwardAPIHugePages GRPCContainerProbe JobMutableNodeSchedulingDirectives
        LegacyServiceAccountTokenNoAutoGeneration OpenAPIV3 SeccompDefault ServerSideFieldValidation
        TopologyManager"),
    (28, GateSetTo(false), "APISelfSubjectReview ExpandedDNSConfig IPTablesOwnershipCleanup KubeletPodResources
        KubeletPodResourcesGetAllocatable LegacyServiceAccountTokenTracking MinimizeIPTablesRestore
        NodeOutOfServiceVolumeDetach ProbeTerminationGracePeriod ProxyTerminatingEndpoints
        RetroactiveDefaultStorageClass"),
    (29, GateSetTo(false), "APIListChunking APIPriorityAndFairness CSINodeExpandSecret
        CustomResourceValidationExpressions JobReadyPods KMSv2 KMSv2KDF ReadWriteOncePod RemainingItemCount
        ServiceNodePortStaticSubrange"),
    (30, GateSetTo(false), "AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint CloudDualStackNodeIPs
        ConsistentHTTPGetHandlers HPAContainerMetrics LegacyServiceAccountTokenCleanUp MinDomainsInPodTopologySpread
        NewVolumeManagerReconstruction PodHostIPs PodSchedulingReadiness StableLoadBalancerNodeSet
        ValidatingAdmissionPolicy ZeroLimitedNominalConcurrencyShares"),
    (31, GateSetTo(false), "AppArmor AppArmorFields DevicePluginCDIDevices DisableCloudProviders
        DisableKubeletCloudCredentialProviders ElasticIndexedJob JobPodFailurePolicy KubeProxyDrainingTerminatingNodes
        LogarithmicScaleDown PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
        PodDisruptionConditions StatefulSetStartOrdinal"),
    (32, GateSetTo(false), "CronJobsScheduledAnnotation CustomResourceFieldSelectors LoadBalancerIPMode MemoryManager
        PodIndexLabel RetryGenerateName ServiceAccountTokenJTI ServiceAccountTokenNodeBindingValidation
        ServiceAccountTokenPodNodeInfo SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
        StrictCostEnforcementForWebhooks StructuredAuthorizationConfiguration"),
    (33, GateSetTo(false), "AnyVolumeDataSource BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting
        CSIMigrationPortworx HonorPVReclaimPolicy JobBackoffLimitPerIndex JobSuccessPolicy MatchLabelKeysInPodAffinity
        NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread RecursiveReadOnlyMounts
        ServiceAccountTokenNodeBinding ServiceTrafficDistribution SidecarContainers TopologyAwareHints"),
    (34, GateSetTo(false), "APIServerTracing AnonymousAuthConfigurableEndpoints AuthorizeNodeWithSelectors
        AuthorizeWithSelectors ConsistentListFromCache JobPodReplacementPolicy KubeletCgroupDriverFromCRI
        KubeletTracing MultiCIDRServiceAllocator NodeSwap OrderedNamespaceDeletion PodLifecycleSleepAction
        PodLifecycleSleepActionAllowZero ProbeHostPodSecurityStandards RecoverVolumeExpansionFailure
        RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation ResilientWatchCacheInitialization
        SchedulerQueueingHints SeparateTaintEvictionController StreamingCollectionEncodingToJSON
        StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration WinDSR WinOverlay"),
    (35, GateSetTo(false), "AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite ExecProbeTimeout
        ImageMaximumGCAge InPlacePodVerticalScaling JobManagedBy PodObservedGenerationTracking
        PreferSameTrafficDistribution SupplementalGroupsPolicy"),
    (36, GateSetTo(false), "CSIServiceAccountTokenSecrets DRAAdminAccess DeclarativeValidation
        DisableNodeKubeProxyVersion ExternalServiceAccountTokenSigner ImageVolume KubeletFineGrainedAuthz KubeletPSI
        KubeletPodResourcesDynamicResources KubeletPodResourcesGet MutableCSINodeAllocatableCount NodeLogQuery
        ProcMountType SELinuxChangePolicy SELinuxMountReadWriteOncePod UserNamespacesSupport VolumeAttributesClass"),
    (28, GateSetTo(true), "ExperimentalHostUserNamespaceDefaulting"),
    (32, GateSetTo(true), "AllowServiceLBStatusOnNonLB"),
    (33, GateSetTo(true), "WatchFromStorageWithoutResourceVersion"),
    (35, GateSetTo(true), "AllowOverwriteTerminationGracePeriodSeconds"),
    (36, GateSetTo(true), "GitRepoVolumeDriver SeparateCacheWatchRPC"),
];
