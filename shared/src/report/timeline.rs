//! How a rollout unfolds: its steps in order, and what they need.

use jiff::Timestamp;

use super::codes::rollout::OWNER_DELETED;
use super::{HostedEffect, OwnerRef, Report, wire};

wire! {
    /// What one owner does in one stage of its Cluster's rollout.
    pub struct Step {
        /// The namespace of its Cluster.
        pub namespace: String,
        /// The name of its Cluster.
        pub cluster: String,
        /// Counted from 1 in each Cluster. The steps of one stage can run side by side.
        pub stage: usize,
        /// The control plane, MachineDeployment or other owner.
        pub owner: OwnerRef,
        /// The Kubernetes version that it leads to, or would but for its `hold`.
        pub version: Option<String>,
        /// Machines that are made, replacements included.
        pub create: usize,
        /// Machines that go, those that are replaced included.
        pub delete: usize,
        /// Machines that are updated where they run.
        pub update_in_place: usize,
        /// Machines whose fate is unknown. They are in no other count.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub unknown: usize,
        /// Machines that are due to go, and that nothing will move.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub held: usize,
        /// What stops the owner here.
        pub hold: Option<StepHold>,
        /// Machines whose replacement is set for a time to come. They count in `extraHosts` only.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub scheduled: usize,
        /// The first such time.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub scheduled_for: Option<Timestamp>,
        /// What happens to a control plane that has no Machines.
        pub hosted: Option<HostedEffect>,
        /// True for the first half of a double rollout. The second may overtake it, so its counts are the most.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub may_be_cut_short: bool,
        /// The most Machines that it adds at one time.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub extra_hosts: usize,
        /// How often it waits for new or updated Machines. Absent when its provider sets the pace.
        pub rounds: Option<usize>,
        /// How long those rounds take. Absent without evidence.
        pub duration: Option<Seconds>,
    }

    /// What stops a step.
    #[derive(Eq)]
    pub struct StepHold {
        /// As a reason's code.
        pub code: String,
        /// The hold in words.
        pub message: String,
    }

    /// A range of time, from how long a Cluster's own Machines took to come up. Draining is not in it.
    #[derive(Copy, Eq)]
    pub struct Seconds {
        /// If each Machine is as quick as the quickest was.
        pub min_seconds: u64,
        /// If each is as slow as the slowest was.
        pub max_seconds: u64,
    }

    /// What the whole timeline needs. Clusters roll side by side.
    #[derive(Default)]
    pub struct Totals {
        /// The hosts that must be free: `extraHosts`, and those for Machines that move to another kind of host.
        pub spare_hosts: usize,
        /// The same for the Clusters that the change reaches outside the chosen namespace. Gates count them.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub spare_hosts_outside: usize,
        /// Why more Machines and hosts may be needed than are counted. No gate on spare hosts passes then.
        pub lower_bound: Option<String>,
        /// The rounds of the longest Cluster. Absent when those of any Cluster are.
        pub rounds: Option<usize>,
        /// The time of the longest Cluster. Absent when that of any Cluster is.
        pub duration: Option<Seconds>,
        /// The spare hosts by machine template, the most first. Their peaks need not coincide.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub templates: Vec<TemplateHosts>,
        /// Each Cluster that has a step.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub clusters: Vec<ClusterTotals>,
    }

    /// The hosts that must be free for one machine template.
    #[derive(Eq)]
    pub struct TemplateHosts {
        /// The namespace of the Machines.
        pub namespace: String,
        /// The template's `kind`, or the owner's if that names none.
        pub kind: String,
        /// Its name. For a topology's copy, that of the class's template.
        pub name: String,
        /// The hosts at its peak.
        pub spare_hosts: usize,
    }

    /// What one Cluster's steps need.
    pub struct ClusterTotals {
        /// Its namespace.
        pub namespace: String,
        /// Its name.
        pub cluster: String,
        /// Its last stage.
        pub stages: usize,
        /// Every Machine that is made on the way.
        pub provision: usize,
        /// The most Machines beyond today's that can exist at one time.
        pub extra_hosts: usize,
        /// The hosts that must be free.
        pub spare_hosts: usize,
        /// The rounds that follow one another. Absent when those of a step are.
        pub rounds: Option<usize>,
        /// How long they take. Absent when the time of a step is.
        pub duration: Option<Seconds>,
        /// The owners that lose or update Machines.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub pools: Vec<Capacity>,
    }

    /// How far an owner's capacity falls.
    #[derive(Eq)]
    pub struct Capacity {
        /// The owner.
        pub owner: OwnerRef,
        /// Its Machines today. Between manifests, an autoscaled pool is taken at its minimum.
        pub machines: usize,
        /// The fewest that are available on the way. Absent when a verdict or the provider's pace is unknown.
        pub lowest_available: Option<usize>,
    }
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Seconds {
    /// For what may be like either.
    pub fn or(self, other: Self) -> Self {
        Self { min_seconds: self.min_seconds.min(other.min_seconds), ..self.beside(other) }
    }

    /// For two things that run side by side.
    pub(crate) fn beside(self, other: Self) -> Self {
        Self {
            min_seconds: self.min_seconds.max(other.min_seconds),
            max_seconds: self.max_seconds.max(other.max_seconds),
        }
    }

    pub(crate) fn times(self, rounds: usize) -> Self {
        let [min_seconds, max_seconds] =
            [self.min_seconds, self.max_seconds].map(|it| it.saturating_mul(rounds as u64));
        Self { min_seconds, max_seconds }
    }
}

impl Report {
    /// A front may add a blind spot late. One that is silenced later leaves its mark.
    pub(super) fn note_blind_spots(&mut self) {
        let Some(totals) = self.totals.as_mut().filter(|totals| totals.lower_bound.is_none()) else { return };
        // What goes unseen with a deleted owner needs no host.
        let finding = self.findings.iter().find(|finding| finding.blind_spot && finding.code != OWNER_DELETED.name);
        totals.lower_bound =
            finding.map(|finding| format!("not all of the change could be planned ({})", finding.code));
    }
}
