//! How to check Open Cluster Management's resources, which a plan's files may hold too.

use crate::report::wire;

wire! {
    /// How to check a Klusterlet or ClusterManager. What is not set is read from the operator's Deployment, if the
    /// state has it.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct CheckOptions {
        /// Use the rules of this OCM release, such as `v1.2`, or `main`.
        pub ocm_version: Option<String>,
        /// The Kubernetes version of the operator's cluster. Otherwise a current one.
        pub kube_version: Option<String>,
        /// Where the operator runs. Otherwise `open-cluster-management`.
        pub operator_namespace: Option<String>,
        /// The operator's flag: the nodes that it counts.
        pub control_plane_node_label_selector: Option<String>,
        /// The operator's flag: a replica count that overrides the nodes when it is above zero.
        pub deployment_replicas: Option<u32>,
        /// The operator's flag: copy the resource's labels to what it creates.
        pub enable_sync_labels: Option<bool>,
        /// The operator's flag: make no namespace for add-ons.
        pub disable_default_addon_namespace: Option<bool>,
        /// Where Secrets that name no namespace go. Otherwise `default`.
        pub namespace: Option<String>,
        /// Set when the state was read from a cluster for this request.
        pub reading: Option<Reading>,
    }

    /// Says that a state was read from a cluster, so that what it lacks and is not listed here does not exist.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Reading {
        /// The reads that failed.
        pub unreadable: Vec<Unreadable>,
    }

    /// A read that failed.
    pub struct Unreadable {
        /// The path of the object or the list.
        pub path: String,
        /// Why.
        pub cause: String,
    }
}
