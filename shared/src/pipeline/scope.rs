//! Which Clusters a report shows, and which its gates count.

use super::admit::Admitted;
use super::fleet::Judged;
use crate::base::kinds::CLUSTER;
use crate::load::before_after::BeforeAfter;
use crate::load::owners::ClusterKey;
use crate::load::request::Options;
use crate::ocm;
use crate::report::codes::scope::{NOTHING_CHECKED, OUTSIDE_SCOPE};
use crate::report::{Finding, Machine, MachineTotals, Report, Severity};
use crate::topology;

/// For the Clusters that the report leaves out. Only naming a Cluster narrows a gate.
pub(super) fn account_for(mut reached: Vec<Judged>, states: BeforeAfter, options: &Options, report: &mut Report) {
    reached.retain(|cluster| is_reached(cluster, states));
    let Some(ClusterKey { namespace, name, .. }) = reached.first().map(|checked| checked.key) else { return };
    let others = if reached.len() > 1 { format!(" and {} more", reached.len() - 1) } else { String::new() };
    let left_out_of =
        if options.cluster.is_some() { "this report and its gates leave out" } else { "only the gates count" };
    let message = format!("the change also affects Cluster {namespace}/{name}{others}, which {left_out_of}");
    let finding = Finding::new(&OUTSIDE_SCOPE, message).with_help("check every namespace and Cluster to see all of it");
    report.findings.push(finding);
    if options.cluster.is_some() {
        return;
    }
    let mut totals = MachineTotals::default();
    for Judged { reconciled, outcome, .. } in reached {
        totals.add(&outcome.machines, &outcome.owners);
        report.findings.extend(reconciled.findings.into_iter().chain(outcome.findings));
    }
    report.outside = Some(totals);
}

/// Whether the change has a part in what becomes of the Cluster.
fn is_reached(Judged { key, reconciled, outcome }: &Judged, states: BeforeAfter) -> bool {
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
