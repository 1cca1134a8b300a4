//! From verdicts to the order in which they come about, and what that needs. Changes no verdict.

mod counts;
mod moves;
mod order;
mod schedule;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use self::counts::Pool;
use self::moves::Move;
use crate::load::owners::ClusterKey;
use crate::report::{ClusterTotals, Report, Seconds, Step, TemplateHosts, Totals};
use crate::rollout::{Motion, Outcome};

/// One Cluster's part.
struct Course {
    steps: Vec<Step>,
    totals: ClusterTotals,
    templates: Vec<TemplateHosts>,
    lower_bound: Option<String>,
}

/// Gives the report its timeline and totals.
pub(crate) fn add(report: &mut Report, clusters: &[(&ClusterKey, &Outcome)]) {
    let mut totals = Totals { lower_bound: clusters.iter().find_map(|(key, it)| doubt(key, it)), ..Totals::default() };
    let mut templates: BTreeMap<_, usize> = BTreeMap::new();
    // One at a time: a course is quick to work out, and memory is at its peak by now.
    for course in clusters.iter().filter_map(|(key, outcome)| Course::of(key, outcome)) {
        report.timeline.extend(course.steps);
        totals.spare_hosts = totals.spare_hosts.saturating_add(course.totals.spare_hosts);
        totals.lower_bound = totals.lower_bound.or(course.lower_bound);
        totals.clusters.push(course.totals);
        for TemplateHosts { namespace, kind, name, spare_hosts } in course.templates {
            let sum = templates.entry((namespace, kind, name)).or_default();
            *sum = sum.saturating_add(spare_hosts);
        }
    }
    totals.templates = (templates.into_iter())
        .map(|((namespace, kind, name), spare_hosts)| TemplateHosts { namespace, kind, name, spare_hosts })
        .collect();
    totals.templates.sort_by_key(|template| Reverse(template.spare_hosts));
    totals.rounds = totals.clusters.iter().try_fold(0, |most, cluster| Some(cluster.rounds?.max(most)));
    let durations: Option<Vec<_>> =
        totals.clusters.iter().filter(|cluster| cluster.rounds != Some(0)).map(|cluster| cluster.duration).collect();
    totals.duration = durations.and_then(|all| all.into_iter().reduce(Seconds::beside));
    report.totals = Some(totals);
}

/// For a Cluster that the report leaves out and its gates count.
pub(crate) fn add_outside(report: &mut Report, key: &ClusterKey, outcome: &Outcome) {
    let Some(totals) = &mut report.totals else { return };
    totals.lower_bound = totals.lower_bound.take().or_else(|| doubt(key, outcome));
    let Some(course) = Course::of(key, outcome) else { return };
    totals.spare_hosts_outside = totals.spare_hosts_outside.saturating_add(course.totals.spare_hosts);
    totals.lower_bound = totals.lower_bound.take().or(course.lower_bound);
}

/// A Cluster without Machines has no verdict that could carry it.
fn doubt(ClusterKey { namespace, name, .. }: &ClusterKey, outcome: &Outcome) -> Option<String> {
    let more = outcome.may_need_more.as_ref().map(|why| format!("Cluster {namespace}/{name} may need more, as {why}"));
    outcome.is_in_doubt.then(|| format!("Cluster {namespace}/{name} could not be planned in full")).or(more)
}

/// Whether a Cluster makes more Machines, or needs more hosts, in `other` than in `outcome`.
pub(crate) fn needs_more(other: &Outcome, outcome: &Outcome) -> bool {
    let needs = |outcome| {
        let totals = Course::of(&ClusterKey::default(), outcome).map(|course| course.totals);
        totals.map_or([0; 3], |it| [it.provision, it.extra_hosts, it.spare_hosts])
    };
    needs(other).into_iter().zip(needs(outcome)).any(|(theirs, ours)| theirs > ours)
}

impl Course {
    /// `None` for a Cluster in which nothing happens.
    fn of(key: &ClusterKey, outcome: &Outcome) -> Option<Self> {
        let unseen = Motion::default();
        let pools = Pool::all(outcome, &unseen);
        let boot_time = outcome.motions.iter().filter_map(|motion| motion.boot_time).reduce(Seconds::or);
        let mut moves = Vec::new();
        for (pool, turn) in pools.iter().zip(order::turns(&pools, outcome.is_deleted)) {
            moves.extend(moves::of(key, pool, turn, pool.motion.boot_time.or(boot_time)));
        }
        if moves.is_empty() {
            return None;
        }
        moves.sort_by_key(|it| it.turn.phase);
        let (starts, stages) = schedule::run(&moves, |_| 1);
        moves.iter_mut().zip(starts).for_each(|(it, start)| it.step.stage = start as usize + 1);

        let all: Vec<_> = moves.iter().collect();
        let mut totals = ClusterTotals {
            namespace: key.namespace.clone(),
            cluster: key.name.clone(),
            stages: stages as usize,
            provision: moves.iter().map(|it| it.step.create).fold(0, usize::saturating_add),
            extra_hosts: schedule::peak(&all, |it| it.machines),
            spare_hosts: schedule::peak(&all, |it| it.hosts),
            rounds: schedule::rounds(&moves),
            duration: schedule::duration(&moves),
            pools: pools.iter().filter_map(Pool::capacity).collect(),
        };
        totals.pools.shrink_to_fit();
        let (templates, lower_bound) = (templates(key, &moves), pools.iter().find_map(|pool| pool.lower_bound(key)));
        let mut steps: Vec<_> = moves.into_iter().map(|it| it.step).collect();
        steps.sort_by_key(|step| step.stage);
        Some(Self { steps, totals, templates, lower_bound })
    }
}

fn templates(key: &ClusterKey, moves: &[Move]) -> Vec<TemplateHosts> {
    let mut by_template: BTreeMap<_, Vec<&Move>> = BTreeMap::new();
    for it in moves {
        by_template.entry(it.template).or_default().push(it);
    }
    let hosts = |((kind, name), moves): ((&str, &str), Vec<&Move>)| TemplateHosts {
        namespace: key.namespace.clone(),
        kind: kind.into(),
        name: name.into(),
        spare_hosts: schedule::peak(&moves, |it| it.hosts),
    };
    by_template.into_iter().map(hosts).filter(|template| template.spare_hosts > 0).collect()
}
