//! The API groups and kinds that the rules know by name.

use super::json::Json;

/// A kind within its API group, whatever the version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Kind<'a> {
    pub name: &'a str,
    pub group: &'a str,
}

pub(crate) const CORE_GROUP: &str = "cluster.x-k8s.io";
pub(crate) const BOOTSTRAP_GROUP: &str = "bootstrap.cluster.x-k8s.io";
pub(crate) const CONTROL_PLANE_GROUP: &str = "controlplane.cluster.x-k8s.io";
pub(crate) const ADDONS_GROUP: &str = "addons.cluster.x-k8s.io";
pub(crate) const IPAM_GROUP: &str = "ipam.cluster.x-k8s.io";

/// Every API group of Open Cluster Management ends in this.
pub(crate) const OCM_DOMAIN: &str = ".open-cluster-management.io";

pub(crate) const CLUSTER: Kind = Kind::new(CORE_GROUP, "Cluster");
pub(crate) const CLUSTER_CLASS: Kind = Kind::new(CORE_GROUP, "ClusterClass");
pub(crate) const MACHINE: Kind = Kind::new(CORE_GROUP, "Machine");
pub(crate) const MACHINE_DEPLOYMENT: Kind = Kind::new(CORE_GROUP, "MachineDeployment");
pub(crate) const MACHINE_DRAIN_RULE: Kind = Kind::new(CORE_GROUP, "MachineDrainRule");
pub(crate) const MACHINE_HEALTH_CHECK: Kind = Kind::new(CORE_GROUP, "MachineHealthCheck");
pub(crate) const MACHINE_POOL: Kind = Kind::new(CORE_GROUP, "MachinePool");
pub(crate) const MACHINE_SET: Kind = Kind::new(CORE_GROUP, "MachineSet");
pub(crate) const KUBEADM_CONFIG: Kind = Kind::new(BOOTSTRAP_GROUP, "KubeadmConfig");
pub(crate) const KUBEADM_CONFIG_TEMPLATE: Kind = Kind::new(BOOTSTRAP_GROUP, "KubeadmConfigTemplate");
pub(crate) const KUBEADM_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "KubeadmControlPlane");
pub(crate) const KUBEADM_CONTROL_PLANE_TEMPLATE: Kind = Kind::new(CONTROL_PLANE_GROUP, "KubeadmControlPlaneTemplate");
pub(crate) const RKE2_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "RKE2ControlPlane");
pub(crate) const K3S_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "KThreesControlPlane");
pub(crate) const CK8S_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "CK8sControlPlane");
pub(crate) const TALOS_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "TalosControlPlane");
pub(crate) const K0S_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "K0sControlPlane");
pub(crate) const K0SMOTRON_CONTROL_PLANE: Kind = Kind::new(CONTROL_PLANE_GROUP, "K0smotronControlPlane");
pub(crate) const EXTENSION_CONFIG: Kind = Kind::new("runtime.cluster.x-k8s.io", "ExtensionConfig");
pub(crate) const PROVIDER: Kind = Kind::new("clusterctl.cluster.x-k8s.io", "Provider");
pub(crate) const CRD: Kind = Kind::new("apiextensions.k8s.io", "CustomResourceDefinition");
pub(crate) const DEPLOYMENT: Kind = Kind::new("apps", "Deployment");
/// The first item of a snapshot.
pub(crate) const SNAPSHOT: Kind = Kind::new("capi-check", "Snapshot");
pub(crate) const CONFIG_MAP: Kind = Kind::new("", "ConfigMap");
pub(crate) const NAMESPACE: Kind = Kind::new("", "Namespace");
pub(crate) const SECRET: Kind = Kind::new("", "Secret");

/// The control planes that hold their Machines' bootstrap configuration, and whose rules we have.
pub(crate) const PLANES_WITH_MACHINES: [Kind; 6] = [
    KUBEADM_CONTROL_PLANE,
    RKE2_CONTROL_PLANE,
    K3S_CONTROL_PLANE,
    CK8S_CONTROL_PLANE,
    TALOS_CONTROL_PLANE,
    K0S_CONTROL_PLANE,
];
pub(crate) const WORKER_OWNERS: [Kind; 3] = [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET];

/// Kinds that have no namespace, and so must not be given the default one.
const CLUSTER_SCOPED: [&str; 17] = [
    "APIService",
    "AddOnTemplate",
    "AppliedManifestWork",
    "ClusterManagementAddOn",
    "ClusterManager",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "ExtensionConfig",
    "Klusterlet",
    "ManagedCluster",
    "ManagedClusterSet",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PriorityClass",
    "ValidatingWebhookConfiguration",
];

impl<'a> Kind<'a> {
    pub const fn new(group: &'a str, name: &'a str) -> Self {
        Self { name, group }
    }

    /// The kind that an `apiVersion` and a `kind` field name.
    pub fn of(api_version: &'a str, name: &'a str) -> Self {
        Self::new(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    pub fn of_object(object: &'a serde_json::Value) -> Self {
        Self::of(object.str_at("apiVersion"), object.str_at("kind"))
    }

    pub fn is_cluster_scoped(self) -> bool {
        CLUSTER_SCOPED.contains(&self.name)
    }

    pub fn is_ocm(self) -> bool {
        self.group.ends_with(OCM_DOMAIN)
    }

    /// Whether the CRD of this name defines it. The API server insists that a CRD is named `plural.group`.
    pub fn is_defined_by(self, crd_name: &str) -> bool {
        let Some((plural, _)) = crd_name.split_once('.').filter(|(_, group)| *group == self.group) else {
            return false;
        };
        let singular = self.name.to_lowercase();
        let stem = singular.strip_suffix('y').and_then(|stem| plural.strip_prefix(stem));
        matches!(plural.strip_prefix(&singular), Some("" | "s" | "es")) || stem == Some("ies")
    }

    /// Whether it is a Cluster, or another kind whose spec decides over Machines.
    pub fn owns_machines(self) -> bool {
        self == CLUSTER || self.owns_workers() || (self.group == CONTROL_PLANE_GROUP && !self.is_template())
    }

    /// Cluster API's contracts tell a template by its name alone.
    pub fn is_template(self) -> bool {
        self.name.ends_with("Template")
    }

    /// Whether an object of this kind is gone at once when it is deleted, and takes no Machine with it.
    pub fn is_inert(self) -> bool {
        self.is_template() || [MACHINE_HEALTH_CHECK, SECRET, CONFIG_MAP].contains(&self)
    }

    pub fn owns_workers(self) -> bool {
        WORKER_OWNERS.contains(&self)
    }

    /// Whether the kind belongs to Cluster API or one of its providers.
    pub fn is_cluster_api(self) -> bool {
        self.group.strip_suffix(CORE_GROUP).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn only_the_core_group_and_those_below_it_are_cluster_apis() {
        for group in ["cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io"] {
            assert!(Kind::new(group, "Any").is_cluster_api(), "{group}");
        }
        for group in ["multicluster.x-k8s.io", "about.multicluster.x-k8s.io", "cluster.x-k8s.io.example", ""] {
            assert!(!Kind::new(group, "Any").is_cluster_api(), "{group}");
        }
    }
}
