//! The wire types of the overview.

use serde_json::Value;

use crate::report::wire;

wire! {
    /// A Cluster, and the state of its rollout.
    pub struct ClusterSummary {
        /// The Cluster's namespace.
        pub namespace: String,
        /// The Cluster's name.
        pub name: String,
        /// The gravest thing that holds for it.
        pub verdict: Verdict,
        /// The commonest reason for that verdict. For a Cluster that is up to date, a warning about it.
        pub reason: Option<MainReason>,
        /// Absent when the Cluster is `unchecked`.
        pub machines: Option<MachineCounts>,
        #[serde(skip)]
        pub(super) labels: Value,
    }

    /// The state of a Cluster's rollout, the least grave first.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Verdict {
        /// Every Machine stays as it is, and nothing waits.
        UpToDate,
        /// Machines are being replaced, updated, added or deleted, or are not up, or a hosted control plane is changing.
        Rolling,
        /// Something that cannot be seen may make Machines go, or its control plane or infrastructure cluster is missing.
        Unknown,
        /// Machines are outdated, but nothing will move them.
        Held,
        /// Its report has an error, its class is missing or cannot be applied, or its status says that its topology fails.
        Failing,
        /// The Cluster is being deleted.
        Deleting,
        /// Its namespace could not be checked.
        Unchecked,
    }

    /// A kind of reason. The report of the Cluster has the particulars, for those who may read them.
    pub struct MainReason {
        /// A stable name, which `/v1/codes/{code}` explains.
        pub code: String,
        /// What the code means, in one line.
        pub title: String,
    }

    /// Machines, by the action that `rollout` gives them.
    #[derive(Copy, Default)]
    pub struct MachineCounts {
        /// The sum of `replace` and `held`.
        pub outdated: u32,
        /// Up to date.
        pub keep: u32,
        /// Outdated, and to be replaced.
        pub replace: u32,
        /// To be deleted with no replacement.
        pub delete: u32,
        /// Outdated, but nothing will move them.
        pub held: u32,
        /// Perhaps outdated.
        pub unknown: u32,
    }

    /// Clusters and their Machines, counted.
    #[derive(Default)]
    pub struct FleetTotals {
        /// All of the Clusters.
        pub clusters: u32,
        /// The Clusters by verdict.
        pub verdicts: VerdictCounts,
        /// The Machines of those that were checked.
        pub machines: MachineCounts,
        /// The Clusters by their main reason, the commonest first.
        pub reasons: Vec<ReasonCount>,
    }

    /// Clusters by verdict.
    #[derive(Copy, Default)]
    pub struct VerdictCounts {
        /// Those that are `upToDate`.
        pub up_to_date: u32,
        /// Those that are `rolling`.
        pub rolling: u32,
        /// Those that are `unknown`.
        pub unknown: u32,
        /// Those that are `held`.
        pub held: u32,
        /// Those that are `failing`.
        pub failing: u32,
        /// Those that are `deleting`.
        pub deleting: u32,
        /// Those that are `unchecked`.
        pub unchecked: u32,
    }

    /// The Clusters that have one main reason.
    pub struct ReasonCount {
        /// The reason.
        pub reason: MainReason,
        /// How many have it.
        pub clusters: u32,
    }
}
