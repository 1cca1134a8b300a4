//! The table of behaviours by release. Rules ask for a behaviour and never compare versions themselves.

/// A span of releases as `(minor, patch)`: the start is included and the end is not.
type Span = std::ops::Range<(u64, u64)>;

const fn since(minor: u64, patch: u64) -> Span {
    (minor, patch)..(u64::MAX, 0)
}

const fn before(minor: u64, patch: u64) -> Span {
    (0, 0)..(minor, patch)
}

macro_rules! behaviours {
    ($($(#[$doc:meta])* $name:ident: $($span:expr),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Behaviour { $($(#[$doc])* $name),* }

        impl Behaviour {
            pub(super) fn holds_in(self, minor: u64, patch: u64) -> bool {
                match self { $(Self::$name => $(($span).contains(&(minor, patch)))||+),* }
            }
        }
    };
}

behaviours! {
    // API

    /// Objects are stored as v1beta2, and controllers and webhooks work on those types.
    StoresV1Beta2: since(11, 0);
    HasImagePullSerial: since(8, 0);
    /// Machines have an `UpToDate` condition, and owners count them.
    PublishesUpToDate: since(9, 0);
    HasBootCommands: since(10, 0);
    HasEncryptionAlgorithm: since(12, 0);
    HasDiskLayout: since(13, 0);
    HasContentFormat: since(14, 0);

    // Conversion and defaults

    /// Server-side apply merges a topology's variables and workers by name, where before it replaced the lists.
    TopologyListsMerge: since(8, 0);
    HasExtraEnvs: since(8, 0);
    /// `readinessGates` on Machines, and `availabilityGates` on Clusters.
    HasMachineReadinessGates: since(9, 0);
    HasClassNamespace: since(9, 5);
    /// `readinessGates` on control planes, topologies and classes, and `availabilityGates` on classes.
    HasOwnerReadinessGates: since(10, 0);
    HasMachineTaints: since(12, 0);
    /// `taints` on control planes, topologies and classes.
    HasOwnerTaints: since(13, 0);
    /// v1beta1 gets the fields that only v1beta2 had.
    V1Beta1CatchesUp: since(13, 0);
    HasUnhealthyMachineConditions: since(12, 0);
    /// `kubernetesVersions` and `upgrade` in a class.
    HasUpgradePlans: since(12, 0);
    HasTopologyRolloutAfter: since(13, 0);
    HasMaxInFlight: since(7, 4);
    HasDiscoveryKubeconfig: since(7, 4);
    HasAddressClaimCluster: since(8, 0);
    HasControlPlaneMachineNaming: since(9, 0);
    HasDrainRules: since(9, 0);
    HasWorkerMachineNaming: since(9, 8);
    HasInfrastructureNaming: since(10, 0);
    HasGatePolarity: since(10, 0);
    HasFileKeyRef: since(12, 0);

    // Bounds in the CRDs

    /// Nearly every text and list has a greatest size, and a text may not be empty.
    HasSizeBounds: since(10, 0);
    DefaultsLocalReferenceName: since(8, 0);
    DrainCanWaitForCompletion: since(9, 5);
    FilesystemNeedsLabel: before(10, 0);
    DiscoveryNeedsToken: before(10, 1);
    DataSecretNameMayBeEmpty: since(10, 2);
    ClassNamespaceIsLabel: since(10, 2);
    LongerIgnitionConfig: since(10, 3);
    EndpointNeedsHostAndPort: before(12, 0);
    /// Later releases leave the lengths of a taint key's two parts to the webhooks.
    SchemaBoundsTaintKeyParts: (12, 0)..(13, 0);

    // Admission of control planes, MachineDeployments and templates

    /// Mutating webhooks write the object back from its Go types: what those omit is lost, and what they always write
    /// appears.
    WebhooksReserialise: before(11, 0);
    /// Classes, KubeadmConfigs and control-plane templates have a mutating webhook.
    MutatesEveryKind: before(11, 0);
    /// A version is `v` and a strict semantic version. Earlier releases allow almost any suffix.
    VersionsAreStrictSemver: since(14, 0);
    /// A control plane may not move to Kubernetes 1.19.0, nor to a patch that pulls from the old registry.
    RefusesBrokenKubernetesVersions: before(11, 0);
    SkipCoreDnsLiftsStepCheck: since(8, 5);
    /// The Corefile migration library knows the versions of CoreDNS up to this one.
    MigratesCoreDns1_11_3: since(7, 9);
    MigratesCoreDns1_12_0: (8, 9)..(9, 0), since(9, 4);
    MigratesCoreDns1_12_1: (8, 12)..(9, 0), since(9, 7);
    MigratesCoreDns1_12_3: (9, 11)..(10, 0), since(10, 5);
    MigratesCoreDns1_12_4: (10, 7)..(11, 0), since(11, 2);
    MigratesCoreDns1_13_1: (10, 8)..(11, 0), since(11, 3);
    MigratesCoreDns1_14_1: (11, 6)..(12, 0), since(12, 3);
    MigratesCoreDns1_14_2: since(12, 5);
    /// The library is newer than our list of CoreDNS versions.
    MigratesUnlistedCoreDns: (12, 8)..(13, 0), since(13, 2);
    /// The namespace of a MachineDeployment's and a MachineSet's references is filled in.
    DefaultsWorkerRefNamespaces: (9, 0)..(11, 0);
    /// A MachinePool's replicas follow the autoscaler's annotations, and its node deletion timeout has a default.
    DefaultsPoolLikeDeployment: since(8, 0);
    /// MachineDeployments and MachineSets need a bootstrap source, and all workers one `clusterName` in both places.
    ChecksWorkerTemplates: since(11, 0);
    /// `maxSurge` and `maxUnavailable` may not both be 0, and are checked in classes and topologies too.
    RefusesStalledRollouts: since(11, 0);
    /// The annotation that skips preflight checks is checked unless their gate is turned off.
    ChecksPreflightSkipsByDefault: since(9, 0);
    CanSkipControlPlaneVersionSkew: since(10, 0);
    HealthCheckNeedsConditions: before(8, 0);

    // KubeadmControlPlane

    /// A Machine's cluster configuration is read from its annotation, not from its KubeadmConfig.
    ClusterConfigurationFromAnnotation: before(12, 0);
    /// An empty list differs from an absent one. The webhooks keep such a list from being stored.
    EmptyListDiffers: before(11, 0);
    HealthCheckTimeoutCompared: (11, 0)..(11, 4);
    /// The kubelet's local mode is turned on by the controller, and a Machine without it is outdated.
    KubeletLocalModeCompared: since(12, 0);
    /// The local mode is left alone from the Kubernetes version in which it has no gate.
    KubeletLocalModeEnds: since(12, 2);
    /// kubeadm is given the gate ControlPlaneKubeletLocalMode, from Kubernetes 1.31 on.
    SetsKubeletLocalMode: since(8, 0);
    /// Scale-down picks the failure domain with the most candidates, before the one with the most Machines.
    DomainByCandidates: since(9, 2);
    InPlaceUpdates: since(12, 0);

    // MachineDeployments and MachineSets

    /// Every field of the Machine template counts, not only version, references and failure domain.
    WholeTemplateCompared: before(9, 0);
    /// `rolloutAfter` takes effect only once it is past, and spares a MachineSet made at that very time.
    RolloutAfterExclusive: before(8, 0);
    SetMadeAtRolloutAfterIsCurrent: (9, 11)..(10, 0), since(10, 5);
    /// The `Random` deletion order does not put annotated Machines before unhealthy ones.
    RandomOrderIgnoresAnnotationRank: before(9, 0);
    /// Their own controllers delete what they own. Before, the garbage collector does, whatever is paused.
    WorkerOwnersHaveFinalizers: since(9, 0);
    /// Old MachineSets get the MachineDeployment's selector, labels and annotations too.
    OldSetsAreUpdated: since(12, 0);
    /// Emptied MachineSets stay, up to `revisionHistoryLimit`.
    KeepsEmptySets: before(11, 0);
    /// A MachineSet whose template is gone does nothing, even if it is only to scale down.
    OldSetNeedsTemplates: before(7, 5);
    PreflightChecksOnByDefault: since(9, 0);
    /// Workers of a topology wait for the control plane's exact version.
    PreflightControlPlaneVersionSkew: since(10, 0);
    /// Before Kubernetes 1.28 a kubelet may lag two minors rather than three.
    PreflightOldKubeletSkew: before(11, 0);
    PreflightSkipOnBootstrapTemplate: since(14, 0);

    // Health checks

    /// The deletion order counts a failed health check as ill health, and not a Node of unknown health.
    OrderHeedsHealthCheck: since(7, 4);
    /// The time that a Node has to start runs from when its Machine's infrastructure is ready.
    StartupCountsFromInfrastructure: since(7, 4);
    OnlyCurrentSetRemediates: since(7, 4);
    /// A MachineSet deletes a Machine that was left to it, even if that passes its check again.
    SetRemediatesRecoveredMachine: before(9, 0);
    /// A control plane remediates nothing while it is behind its topology's version.
    RemediationWaitsForTopology: since(10, 0);
    /// A control plane with local etcd remediates only while one of its Machines has not failed a check.
    RemediationNeedsHealthyLeader: before(14, 0);
    /// One other Machine must have all its static Pods healthy, and one without a Node is no part of etcd's quorum.
    RemediationNeedsHealthyComponents: since(13, 0);

    // Variables

    /// `definitionFrom` picks one of several definitions, which may conflict.
    DefinitionFromSelects: before(8, 0);
    /// A set `definitionFrom` is refused. Later releases lose the field in conversion.
    DefinitionFromRefused: (8, 0)..(11, 0);
    ControlPlaneVariableOverrides: since(7, 3);
    /// `x-kubernetes-validations`, `minProperties`, `maxProperties` and `x-metadata` in a variable's schema.
    VariableCelRules: since(8, 0);
    /// Whole numbers in a variable's value are validated as int64 rather than float64.
    VariableIntegersExact: since(8, 0);
    /// `allOf`, `anyOf`, `oneOf`, `not`, `x-kubernetes-int-or-string` and nodes without a type.
    VariableSchemaCombinators: since(9, 0);
    /// `k8s-short-name` and `k8s-long-name` are enforced on the defaults in a class.
    VariableNameFormatsInDefaults: since(12, 0);
    /// `k8s-short-name` and `k8s-long-name` are enforced on a variable's value.
    VariableNameFormats: since(13, 0);
    /// `int32` and `float` bound a variable's numbers.
    VariableNumberFormats: since(14, 0);
    /// Rules run on cel-go 0.29, which is newer than the one that the Kubernetes libraries ask for.
    VariableRulesOnCelGo29: (12, 11)..(13, 0), since(13, 5);

    // Cluster and ClusterClass admission

    /// The namespace of a remediation template in a class or a topology is filled in.
    DefaultsRemediationNamespace: (8, 0)..(11, 0);
    ClusterRefsCannotBeRemoved: since(10, 0);
    /// A Cluster needs a topology or one of its two references.
    ClusterNeedsTopologyOrRef: since(11, 0);
    /// A worker's name in a topology is a DNS subdomain. Earlier releases ask for a label value.
    WorkerNamesAreSubdomains: since(11, 0);
    RefusesReplicasWithAutoscaler: since(8, 0);
    /// An upgrade under way blocks every change of version, and not only one to the next minor.
    UpgradeBlocksPatchVersions: since(9, 6);
    /// Version steps are judged by major, minor and patch, and versions are equal only as text.
    VersionStepsIgnoreSuffixes: since(11, 0);
    PendingUpgradeHookBlocksVersion: since(12, 0);
    /// A Machine whose kubelet reports another version is still upgrading.
    KubeletVersionBlocksUpgrade: since(14, 0);
    /// A Cluster is checked against its class, and may move to or from it, even when that has not reconciled.
    ChecksAgainstUnreconciledClass: since(12, 0);
    /// Adding or removing the control plane's `machineInfrastructure` makes two classes incompatible.
    MachineInfrastructureIsFixed: since(13, 0);
    /// A patch's path starts with `/spec`. Earlier releases ask for `/spec/`.
    PatchPathMayBeSpec: (11, 5)..(12, 0), since(12, 2);
    /// Patches may name `builtin.cluster.uid`, and the metadata of the control plane and of workers.
    AdmitsUidAndMetadataBuiltins: since(7, 4);
    /// Patches may name the Cluster's metadata and `classNamespace`.
    AdmitsClusterMetadataBuiltins: since(10, 0);
    /// Patches may name the fields of `builtin.cluster.topology.classRef`.
    AdmitsClassRefBuiltins: since(11, 0);
    AdmitsIpFamilyBuiltin: before(11, 0);

    // Templates

    /// Patch templates run on Sprig 3.3 rather than 3.2.
    TemplatesUseSprig33: since(9, 0);
    /// Sprig is built with semver 3.4 and cast 1.10.
    TemplatesUseSemver34: since(12, 0);

    // Topology controller

    /// `builtin.cluster.uid`, and `metadata` of the control plane and the workers.
    BuiltinOwnerMetadata: since(7, 4);
    /// `builtin.cluster.metadata` and `builtin.cluster.topology.classNamespace`.
    BuiltinClusterMetadata: since(10, 0);
    /// `builtin.cluster.topology.classRef`. `builtin.cluster.network.ipFamily` goes with it.
    BuiltinClassRef: since(11, 0);
    /// The Cluster's annotations in `builtin` include kubectl's record of the manifest.
    BuiltinShowsLastApplied: before(11, 0);
    /// Between upgrades a Cluster has an empty `upgrade-step` annotation. Other releases remove it.
    KeepsEmptyUpgradeStep: (12, 4)..(14, 0);
    /// A control plane of the v1beta1 contract gets its taints in that contract's place, and not in v1beta2's.
    TaintsFollowContract: since(13, 5);
    /// The controller's dry runs of a KubeadmConfigTemplate get the defaults that earlier releases stored.
    DryRunsGetFormerDefaults: since(11, 0);
    /// Patching fails for a template that has no `spec.template.spec`.
    PatchNeedsTemplateSpec: before(11, 0);
    PatchesReachMetadata: since(14, 0);
    /// An extension gets templates without `managedFields`, and without the annotations that hold a copy of them.
    HookRequestsAreCleaned: since(11, 0);
    /// An extension is told that a control plane has its template in v1beta2's place, whichever contract it keeps.
    HolderPathIgnoresContract: (11, 0)..(11, 1);
    BeforeUpgradeAnnotation: since(10, 0);
    /// The controller computes and validates an upgrade plan, and names its current step on the Cluster.
    ChainedUpgrades: since(12, 0);
    /// A class's `kubernetesVersions` give a plan for an upgrade within one minor.
    ListedVersionsPlanPatches: since(12, 4);
}
