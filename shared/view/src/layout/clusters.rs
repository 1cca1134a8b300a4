//! One section for all the Clusters that have the same result.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use capi_check::report::{ClusterRef, Machine, Outcome, Report};
use rayon::prelude::*;

use super::{owners, qualified, updates};
use crate::Detail;
use crate::line::{Line, Section, Tone, count};

const MOST_GROUPS: usize = 20;
const MOST_NAMES: usize = 4;

/// Clusters with the same result, shown by the first of them.
pub(crate) struct ClusterGroup<'a> {
    /// Each Cluster, as `namespace/name`.
    pub members: Vec<String>,
    /// The Machines of the first Cluster.
    pub machines: Vec<&'a Machine>,
    pub section: Section,
}

/// The affected Clusters, the gravest first. In brief they are grouped as the report says.
pub(crate) fn groups(report: &Report, detail: Detail) -> Vec<ClusterGroup<'_>> {
    let mut affected = report.affected();
    let mut groups = Vec::new();
    for group in report.groups.iter().filter(|_| !detail.is_full) {
        let members = group.clusters.iter().map(|ClusterRef { namespace, name, .. }| (&**namespace, &**name));
        groups.push(members.filter_map(|cluster| affected.remove(&cluster)).collect::<Vec<_>>());
    }
    groups.retain(|same| !same.is_empty());
    groups.extend(affected.into_values().map(|alone| vec![alone]));
    groups.sort_by_cached_key(|same| Reverse(same[0].gravity(same.len())));
    groups.par_iter().map(|same| ClusterGroup::of(same, detail)).collect()
}

pub(super) fn sections(groups: Vec<ClusterGroup>, detail: Detail) -> Vec<Section> {
    let (shown, hidden) = detail.first(MOST_GROUPS, &groups);
    let names: Vec<_> = groups[shown.len()..].iter().flat_map(|group| group.members.clone()).collect();
    let rest = detail.more(0, hidden, &format!("results, for {}", count(names.len(), "cluster")));
    let rest = rest.map(|heading| Section { heading, lines: vec![Line::at(2).plain(detail.list(MOST_NAMES, &names))] });
    shown.iter().map(|group| group.section.clone()).chain(rest).collect()
}

/// All that there is to say of these Clusters, by name.
pub(crate) fn in_full(report: &Report, names: &[&str], detail: Detail) -> BTreeMap<String, Vec<Line>> {
    let named = report.affected().into_values().map(|outcome| (qualified(outcome.namespace, outcome.name), outcome));
    let wanted = named.filter(|(name, _)| names.contains(&name.as_str()));
    wanted.map(|(name, outcome)| (name, describe(&outcome, detail.in_full()))).collect()
}

fn describe(outcome: &Outcome, detail: Detail) -> Vec<Line> {
    let mut lines = Vec::new();
    if outcome.is_deleted {
        lines.push(Line::at(2).toned(Tone::Removed, "delete").plain(" the Cluster, with all that runs on it"));
    }
    let pools: Vec<_> = outcome.pools.iter().filter(|pool| detail.is_full || pool.is_affected()).collect();
    let label_width = pools.iter().map(|pool| owners::label_width(pool)).max().unwrap_or_default();
    let mut last_reasons = Vec::new();
    for pool in pools {
        let mut own = owners::lines(pool, label_width, detail);
        let reasons = own.split_off(1);
        lines.extend(own);
        if reasons.len() > 1 && reasons == last_reasons {
            lines.push(Line::at(4).toned(Tone::Quiet, "for the same reasons"));
        } else {
            lines.extend(reasons.iter().cloned());
        }
        last_reasons = reasons;
    }
    let updates = if detail.is_full { outcome.updates.clone() } else { outcome.other_updates() };
    lines.extend(updates::generated(&updates, detail));
    lines
}

impl<'a> ClusterGroup<'a> {
    fn of(same: &[Outcome<'a>], detail: Detail) -> Self {
        let members: Vec<_> = same.iter().map(|outcome| qualified(outcome.namespace, outcome.name)).collect();
        let mut heading = Line::at(0).toned(Tone::Strong, &members[0]);
        let mut lines = describe(&same[0], detail);
        if let others @ [_, ..] = &members[1..] {
            heading = heading.plain(format_args!(", and {} with the same result", count(others.len(), "cluster")));
            lines.push(Line::at(2).toned(Tone::Quiet, format_args!("also {}", detail.list(MOST_NAMES, others))));
        }
        let pools = same[0].pools.iter().filter(|pool| detail.is_full || pool.is_affected());
        let machines = pools.flat_map(|pool| &pool.machines).copied().collect();
        Self { members, machines, section: Section { heading, lines } }
    }
}
