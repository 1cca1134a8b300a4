//! Which Clusters have the same result. It goes by the masked report alone, so it tells nothing of a secret.

mod names;
mod sum;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

pub use names::Names;

use super::{Memo, Outcome, Report, Tally, wire};

wire! {
    /// Clusters whose Machines and objects fare alike, for the same reasons and by the same edits. Their names, their
    /// findings, their places in files and the lines of a value that stay may differ.
    pub struct ClusterGroup {
        /// By namespace and name. What the report says of the first stands for all.
        pub clusters: Vec<ClusterRef>,
        /// The Machines of all of them.
        pub machines: Tally,
    }

    /// Names a Cluster.
    pub struct ClusterRef {
        /// Its namespace.
        pub namespace: String,
        /// Its name.
        pub name: String,
    }
}

impl Report {
    /// Fills in `groups`. The report is masked by now.
    pub(crate) fn group(&mut self) {
        let affected: Vec<_> = self.affected().into_values().collect();
        let memo = Memo::default();
        let sum = |outcome| (affected.len() > 1).then(|| sum::of(outcome, &memo));
        let sums: Vec<_> = affected.par_iter().map(sum).collect();
        let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (sum, outcome) in sums.into_iter().zip(&affected) {
            alike.entry(sum).or_default().push(outcome);
        }
        let mut groups: Vec<_> = alike.into_values().collect();
        groups.sort_by_cached_key(|same| (Reverse(same[0].gravity(same.len())), same[0].namespace, same[0].name));
        self.groups = groups.iter().map(|same| ClusterGroup::of(same)).collect();
    }
}

impl ClusterGroup {
    fn of(same: &[&Outcome]) -> Self {
        let mut machines = Tally::default();
        same.iter().flat_map(|it| &it.pools).flat_map(|pool| &pool.machines).for_each(|it| machines.add(it));
        let clusters = same.iter().map(|it| ClusterRef { namespace: it.namespace.into(), name: it.name.into() });
        Self { clusters: clusters.collect(), machines }
    }
}
