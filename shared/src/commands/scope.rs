//! Which Clusters a report shows, and which its gates count.

use super::fleet::Checked;
use crate::owners::ClusterKey;
use crate::report::codes::scope::{NOTHING_CHECKED, OUTSIDE_SCOPE};
use crate::report::{Finding, MachineTotals, Report};
use crate::request::Options;

pub(super) fn includes(options: &Options, key: &ClusterKey) -> bool {
    options.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace)
        && options.cluster.as_ref().is_none_or(|name| *name == key.name)
}

/// `reached` are the Clusters that the change reaches and the report leaves out. Only naming a Cluster narrows a gate.
pub(super) fn account_for(reached: Vec<Checked>, options: &Options, report: &mut Report) {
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
    for Checked { reconciled, outcome, .. } in reached {
        totals.add(&outcome.machines, &outcome.owners);
        report.findings.extend(reconciled.findings.into_iter().chain(outcome.findings));
    }
    report.outside = Some(totals);
}

pub(super) fn nothing_checked(options: &Options, edits_a_class: bool) -> Finding {
    let place = options.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
    let (message, help) = match edits_a_class {
        true => ("a class is edited, but there is no Cluster to try it on".into(), "add the Clusters that use it"),
        false => {
            (format!("there is no Cluster{place}, so no Machine was checked"), "check the paths and the namespace")
        }
    };
    Finding::new(&NOTHING_CHECKED, message).with_help(help).into_blind_spot()
}
