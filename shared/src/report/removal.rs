//! The hubs, agents and operators of Open Cluster Management that a change deletes.

use super::{ObjectRef, wire};

wire! {
    /// A ClusterManager, Klusterlet or operator that is deleted, by name or with its Namespace or CRD.
    pub struct Removal {
        /// The resource, or the operator's Deployment.
        pub object: ObjectRef,
        /// Which of the three it is.
        pub part: RemovedPart,
        /// True when it has left the files, and nothing says whether that deletes it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub undecided: bool,
        /// What goes with it, in words.
        pub takes: Vec<String>,
        /// How many managed clusters lose something that a hub delivered. Absent when the input does not show it.
        pub managed_clusters: Option<usize>,
    }

    /// The parts of Open Cluster Management that can be deleted.
    #[derive(Copy, Eq)]
    pub enum RemovedPart {
        /// A ClusterManager.
        Hub,
        /// A Klusterlet.
        Agent,
        /// The operator of either.
        Operator,
    }
}
