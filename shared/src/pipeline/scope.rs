//! Which Clusters a report shows, and which its gates count.

use super::admit::Admitted;
use super::fleet::{Fleet, Judged};
use crate::base::kinds::{CLUSTER, MACHINE};
use crate::load::before_after::BeforeAfter;
use crate::load::owners::ClusterKey;
use crate::load::request::Options;
use crate::ocm;
use crate::report::codes::scope::{NOTHING_CHECKED, OUTSIDE_SCOPE};
use crate::report::{Excluded, Finding, Machine, Report, Severity, Tally};
use crate::timeline;
use crate::topology::{self, Purpose};

/// For the Clusters that the report leaves out. Only choosing Clusters by name or label narrows a gate.
pub(super) fn account_for(fleet: &Fleet, left_out: Vec<Judged>, report: &mut Report) {
    let (states, selection) = (fleet.admitted.states(), &fleet.selection);
    let (mut gated, mut others): (Vec<_>, Vec<_>) = left_out.into_iter().partition(|it| selection.is_gated(it.key));
    if selection.is_narrowed() && fleet.question.judges_machines() {
        report.excluded = Some(excluded(fleet, &others)).filter(|excluded| excluded.clusters > 0);
    }
    // Labels part a fleet on purpose, and the other part has gates of its own. To print objects changes nothing.
    if fleet.options.cluster.is_some() && fleet.question.purpose != Purpose::Objects {
        others.retain(|cluster| is_reached(cluster, states));
        report.findings.extend(warning(&others, "this report and its gates leave out"));
    }

    gated.retain(|cluster| is_reached(cluster, states));
    report.findings.extend(warning(&gated, "only the gates count"));
    for Judged { key, reconciled, outcome } in gated {
        timeline::add_outside(report, key, &outcome);
        report.outside.get_or_insert_default().add(&outcome.machines, &outcome.owners);
        report.findings.extend(reconciled.findings.into_iter().chain(outcome.findings));
    }
}

fn warning(reached: &[Judged], left_out_of: &str) -> Option<Finding> {
    let ClusterKey { namespace, name, .. } = reached.first()?.key;
    let others = if reached.len() > 1 { format!(" and {} more", reached.len() - 1) } else { String::new() };
    let message = format!("the change also affects Cluster {namespace}/{name}{others}, which {left_out_of}");
    Some(Finding::new(&OUTSIDE_SCOPE, message).with_help("check every namespace and Cluster to see all of it"))
}

fn excluded(fleet: &Fleet, judged: &[Judged]) -> Excluded {
    let (states, selection) = (fleet.admitted.states(), &fleet.selection);
    if fleet.question.plans_a_change() {
        let mut machines = Tally::default();
        judged.iter().flat_map(|it| &it.outcome.machines).for_each(|machine| machines.add(machine));
        let all = judged.iter().map(|it| it.outcome.machines.len()).sum();
        return Excluded { clusters: judged.len(), machines: all, lost: Some(machines.lost()) };
    }
    // With no change to follow, the other Clusters were not judged.
    let mut keys = ClusterKey::all(states);
    keys.retain(|key| selection.is_in_namespace(key) && !selection.is_gated(key));
    let members = keys.iter().flat_map(|key| states.before.of_cluster(&key.namespace, &key.name));
    Excluded { clusters: keys.len(), machines: members.filter(|member| member.is(MACHINE)).count(), lost: None }
}

/// Whether the change has a part in what becomes of the Cluster.
pub(super) fn is_reached(Judged { key, reconciled, outcome }: &Judged, states: BeforeAfter) -> bool {
    let ClusterKey { namespace, name, .. } = key;
    let mut own = states.after.of_cluster(namespace, name).iter().chain(states.after.get(CLUSTER, namespace, name));
    let is_caused =
        |machine: &Machine| machine.scheduled_for.is_some() || machine.reasons.iter().any(|reason| !reason.preexisting);
    let mut findings = reconciled.findings.iter().chain(&outcome.findings);
    own.any(|object| states.is_edited(object))
        || findings.any(|finding| finding.severity == Severity::Error || finding.blind_spot)
        || outcome.owners.iter().any(|owner| owner.hosted.as_ref().is_some_and(|it| it.effect.is_disruptive()))
        || outcome.machines.iter().any(is_caused)
}

pub(super) fn nothing_checked(admitted: &Admitted, options: &Options) -> Finding {
    let place = options.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
    let (message, help) = match topology::edits_a_class(admitted.states()) {
        true => ("a class is edited, but there is no Cluster to try it on".into(), "add the Clusters that use it"),
        false => {
            (format!("there is no Cluster{place}, so no Machine was checked"), "check the paths and the namespace")
        }
    };
    let mut finding = Finding::new(&NOTHING_CHECKED, message).with_help(help).into_blind_spot();
    if admitted.files.all().iter().any(|object| ocm::is_part(object)) {
        finding.severity = Severity::Note;
    }
    finding
}
