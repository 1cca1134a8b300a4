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
    HasUnhealthyMachineConditions: since(12, 0);
    /// `kubernetesVersions` and `upgrade` in a class.
    HasUpgradePlans: since(12, 0);
    HasTopologyRolloutAfter: since(13, 0);

    // Admission of control planes, MachineDeployments and templates

    // KubeadmControlPlane

    // MachineDeployments and MachineSets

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

    // Cluster and ClusterClass admission

    // Templates

    /// Patch templates run on Sprig 3.3 rather than 3.2.
    TemplatesUseSprig33: since(9, 0);
    /// Sprig is built with semver 3.4 and cast 1.10.
    TemplatesUseSemver34: since(12, 0);

    // Topology controller
}
