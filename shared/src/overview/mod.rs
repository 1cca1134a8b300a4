//! A fleet at a glance: one verdict for each Cluster of a `rollout` report, a choice among them, and their totals.

mod faults;
mod signs;
mod summary;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use signs::summarise;
pub use summary::{ClusterSummary, FleetTotals, MachineCounts, MainReason, ReasonCount, Verdict, VerdictCounts};

use crate::base::error::Error;
use crate::load::model::LabelSelector;

/// A choice of Clusters by label and by verdict.
pub struct Filter {
    selector: LabelSelector,
    verdicts: Vec<Verdict>,
}

impl Filter {
    /// An empty selector chooses every Cluster, and so do no verdicts.
    pub fn new(selector: &str, verdicts: Vec<Verdict>) -> Result<Self, Error> {
        Ok(Self { selector: LabelSelector::of_option(selector)?, verdicts })
    }

    /// Whether it chooses this Cluster.
    pub fn keeps(&self, cluster: &ClusterSummary) -> bool {
        (self.verdicts.is_empty() || self.verdicts.contains(&cluster.verdict)) && self.selector.matches(&cluster.labels)
    }
}

impl<'a> FromIterator<&'a ClusterSummary> for FleetTotals {
    fn from_iter<I: IntoIterator<Item = &'a ClusterSummary>>(clusters: I) -> Self {
        let (mut totals, mut reasons) = (Self::default(), BTreeMap::new());
        for cluster in clusters {
            totals.clusters += 1;
            totals.verdicts.add(cluster.verdict);
            totals.machines.add(cluster.machines.unwrap_or_default());
            if let Some(reason) = &cluster.reason {
                let new = || ReasonCount { reason: reason.clone(), clusters: 0 };
                reasons.entry(&reason.code).or_insert_with(new).clusters += 1;
            }
        }
        totals.reasons = reasons.into_values().collect();
        totals.reasons.sort_by_key(|count| Reverse(count.clusters));
        totals
    }
}

impl VerdictCounts {
    fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::UpToDate => &mut self.up_to_date,
            Verdict::Rolling => &mut self.rolling,
            Verdict::Unknown => &mut self.unknown,
            Verdict::Held => &mut self.held,
            Verdict::Failing => &mut self.failing,
            Verdict::Deleting => &mut self.deleting,
            Verdict::Unchecked => &mut self.unchecked,
        } += 1;
    }
}

impl MachineCounts {
    fn add(&mut self, more: Self) {
        self.outdated += more.outdated;
        self.keep += more.keep;
        self.replace += more.replace;
        self.delete += more.delete;
        self.held += more.held;
        self.unknown += more.unknown;
    }
}
