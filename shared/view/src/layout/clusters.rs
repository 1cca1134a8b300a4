//! One section for all the Clusters that have the same result.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use capi_check::report::{Action, Machine, Report, Update};
use rayon::prelude::*;

use super::alike::{self, Names};
use super::owners::Pool;
use super::{qualified, updates};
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
    is_deleted: bool,
}

/// What the report says of one Cluster.
#[derive(Default)]
struct Outcome<'a> {
    pools: BTreeMap<(&'a str, &'a str), Pool<'a>>,
    updates: Vec<&'a Update>,
    is_deleted: bool,
}

/// An affected Cluster, in words.
struct Described<'a> {
    name: String,
    machines: Vec<&'a Machine>,
    lines: Vec<Line>,
    is_deleted: bool,
}

/// The affected Clusters: the deleted ones first, then those that lose the most Machines.
pub(crate) fn groups(report: &Report, detail: Detail) -> Vec<ClusterGroup<'_>> {
    let keyed = |((namespace, name), outcome)| {
        let outcome: Outcome = outcome;
        let described = outcome.describe(qualified(namespace, name), detail)?;
        let key = match detail.is_full {
            false => outcome.fingerprint(&Names::of([(namespace, name)]), detail),
            true => described.name.clone(),
        };
        Some((key, described))
    };
    let clusters: Vec<_> = outcomes(report).into_par_iter().filter_map(keyed).collect();
    let mut groups: Vec<_> = alike::group(clusters).into_iter().map(|same| ClusterGroup::of(same, detail)).collect();
    groups.sort_by_cached_key(|group| Reverse((group.is_deleted, group.weight())));
    groups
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
    let named = outcomes(report).into_iter().map(|((namespace, name), outcome)| (qualified(namespace, name), outcome));
    let wanted = named.filter(|(name, _)| names.contains(&name.as_str()));
    wanted
        .filter_map(|(name, outcome)| outcome.describe(name, detail.in_full()))
        .map(|it| (it.name, it.lines))
        .collect()
}

fn outcomes(report: &Report) -> BTreeMap<(&str, &str), Outcome<'_>> {
    let mut outcomes: BTreeMap<(&str, &str), Outcome> = BTreeMap::new();
    for owner in &report.owners {
        let pools = &mut outcomes.entry((&owner.namespace, &owner.cluster)).or_default().pools;
        pools.insert((&owner.kind, &owner.name), Pool::of_owner(owner));
    }
    for machine in &report.machines {
        let pools = &mut outcomes.entry((&machine.namespace, &machine.cluster)).or_default().pools;
        let pool = pools.entry((&machine.owner.kind, &machine.owner.name));
        pool.or_insert_with(|| Pool::named(&machine.owner)).machines.push(machine);
    }
    for cluster in report.clusters.iter().filter(|cluster| cluster.deleted) {
        outcomes.entry((&cluster.namespace, &cluster.name)).or_default().is_deleted = true;
    }
    for update in &report.updates {
        if let Some(cluster) = &update.cluster {
            outcomes.entry((&update.object.namespace, cluster)).or_default().updates.push(update);
        }
    }
    outcomes
}

impl<'a> Outcome<'a> {
    fn describe(&self, name: String, detail: Detail) -> Option<Described<'a>> {
        if !self.is_deleted && self.updates.is_empty() && !self.pools.values().any(Pool::is_affected) {
            return None;
        }
        let pools = self.pools(|pool| pool.is_affected() || detail.is_full);
        let label_width = pools.iter().map(|pool| pool.label_width()).max().unwrap_or_default();
        let mut lines = Vec::from_iter(self.deletion());
        let mut last_reasons = Vec::new();
        for pool in &pools {
            let mut own = pool.lines(label_width, detail);
            let reasons = own.split_off(1);
            lines.extend(own);
            if reasons.len() > 1 && reasons == last_reasons {
                lines.push(Line::at(4).toned(Tone::Quiet, "for the same reasons"));
            } else {
                lines.extend(reasons.iter().cloned());
            }
            last_reasons = reasons;
        }
        let updates = if detail.is_full { self.updates.clone() } else { self.harmless_updates() };
        lines.extend(updates::generated(&updates, detail));
        let machines = pools.iter().flat_map(|pool| &pool.machines).copied().collect();
        Some(Described { name, machines, lines, is_deleted: self.is_deleted })
    }

    fn deletion(&self) -> Option<Line> {
        self.is_deleted
            .then(|| Line::at(2).toned(Tone::Removed, "delete").plain(" the Cluster, with all that runs on it"))
    }

    /// Equal for Clusters with the same result. Values are compared whole, since they may differ past a cut.
    fn fingerprint(&self, names: &Names, detail: Detail) -> String {
        let mut lines = Vec::from_iter(self.deletion());
        for pool in self.pools(|pool| pool.is_affected()) {
            lines.push(Line::at(0).plain(pool.role().unwrap_or(pool.name)));
            lines.extend(pool.lines(pool.label_width(), detail.in_full()));
        }
        lines.extend(updates::generated(&self.harmless_updates(), detail.in_full()));
        names.mask(&lines.iter().flat_map(|line| line.essence().chain(["\n"])).collect::<String>())
    }

    fn pools(&self, wanted: impl Fn(&&Pool<'a>) -> bool) -> Vec<&Pool<'a>> {
        let mut pools: Vec<_> = self.pools.values().filter(wanted).collect();
        pools.sort_by_key(|pool| pool.order());
        pools
    }

    /// The updates that are not already told as the reason why an owner's Machines come or go.
    fn harmless_updates(&self) -> Vec<&'a Update> {
        let told: Vec<_> = self.pools.values().filter(|pool| pool.is_affected()).filter_map(Pool::role).collect();
        let is_told = |role: &str| told.iter().any(|owner| belongs_to(role, owner));
        self.updates.iter().copied().filter(|update| !update.role.as_deref().is_some_and(is_told)).collect()
    }
}

/// True for the owner itself and its templates. Its health check has no bearing on a rollout.
fn belongs_to(role: &str, owner: &str) -> bool {
    matches!(role.strip_prefix(owner), Some("" | "/bootstrap" | "/infrastructure" | "MachineTemplate"))
}

impl<'a> ClusterGroup<'a> {
    fn of(mut same: Vec<Described<'a>>, detail: Detail) -> Self {
        let members: Vec<_> = same.iter().map(|cluster| cluster.name.clone()).collect();
        let Described { name, machines, mut lines, is_deleted } = same.swap_remove(0);
        let mut heading = Line::at(0).toned(Tone::Strong, name);
        if let [_, others @ ..] = members.as_slice()
            && !others.is_empty()
        {
            heading = heading.plain(format_args!(", and {} with the same result", count(others.len(), "cluster")));
            lines.push(Line::at(2).toned(Tone::Quiet, format_args!("also {}", detail.list(MOST_NAMES, others))));
        }
        Self { members, machines, section: Section { heading, lines }, is_deleted }
    }

    fn weight(&self) -> [usize; 3] {
        let total = |actions: &[Action]| {
            self.members.len() * self.machines.iter().filter(|machine| actions.contains(&machine.action)).count()
        };
        [total(&[Action::Replace, Action::Delete, Action::Unknown]), total(&[Action::Held]), self.members.len()]
    }
}
