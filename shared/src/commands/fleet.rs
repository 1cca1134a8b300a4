//! Runs the controllers' rules on each Cluster, side by side, and gathers the outcomes.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::change::Change;
use crate::apply::AppliedObject;
use crate::manifest::Object;
use crate::report::codes::input::OUTSIDE_SCOPE;
use crate::report::{self, Action, Command, Finding, Report};
use crate::request::{Error, Inputs, Options};
use crate::rollout::{self, ClusterKey, Outcome};
use crate::topology::{Controller, Reconciled};

struct Checked<'a> {
    key: &'a ClusterKey,
    reconciled: Reconciled,
    outcome: Outcome,
}

pub(super) fn check(change: &Change, inputs: &Inputs, options: &Options, report: &mut Report) -> Result<(), Error> {
    let (world, command) = (change.world(), report.command);
    let controller = Controller::new(world, &change.files, command);
    let is_in_scope = |key: &ClusterKey| {
        options.namespace.as_ref().is_none_or(|namespace| *namespace == key.namespace)
            && options.cluster.as_ref().is_none_or(|name| *name == key.name)
    };
    let mut keys = ClusterKey::all(world);
    if let Some(name) = options.cluster.as_ref().filter(|_| change.is_admitted && !keys.iter().any(is_in_scope)) {
        let place = options.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}"));
        return Err(Error::NotFound(format!("there is no Cluster {name}{}", place.unwrap_or_default())));
    }
    match command {
        // A class in scope may have Clusters outside it, and those must not go unmentioned.
        Command::Plan => {}
        Command::Rollout => keys.retain(is_in_scope),
        _ => keys.retain(|key| controller.depends_on(key)),
    }

    let check_one = |key| {
        if inputs.cancelled.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        let (settlement, reconciled) = controller.reconcile(key);
        let judges = matches!(command, Command::Plan | Command::Rollout);
        let outcome = if judges { rollout::judge(world, key, settlement) } else { Outcome::default() };
        Ok(Checked { key, reconciled, outcome })
    };
    let checked = keys.par_iter().map(check_one).collect::<Result<Vec<_>, _>>()?;
    let (inside, outside): (Vec<_>, Vec<_>) = checked.into_iter().partition(|it| is_in_scope(it.key));
    report.findings.extend(controller.lint_classes());
    report
        .findings
        .extend(change.writes.iter().filter_map(|it| rollout::contested_replicas(&it.manifest, it.after.as_ref()?)));
    report.findings.extend(affected_outside(&outside));
    report.findings.extend(unreached_edits(change, inside.iter().chain(&outside)));
    inside.into_iter().for_each(|checked| checked.add_to(report));

    let is_explained = !report.findings.is_empty() || !inputs.files.faults().is_empty();
    if command == Command::Render && report.objects.is_empty() && change.is_admitted && !is_explained {
        return Err(Error::BadInput("the input has no Cluster with a spec.topology to render".into()));
    }
    Ok(())
}

impl Checked<'_> {
    fn add_to(self, report: &mut Report) {
        let Self { key, reconciled, outcome } = self;
        let (namespace, name) = (key.namespace.clone(), key.name.clone());
        report.clusters.push(report::Cluster { namespace, name, variables: reconciled.variables });
        report.findings.extend(reconciled.findings.into_iter().chain(outcome.findings));
        report.updates.extend(reconciled.updates);
        report.objects.extend(reconciled.objects);
        report.owners.extend(outcome.owners);
        report.machines.extend(outcome.machines);
    }

    fn is_affected(&self) -> bool {
        let is_caused = |machine: &report::Machine| machine.reasons.iter().any(|reason| !reason.preexisting);
        self.reconciled.findings.iter().any(|finding| finding.severity == report::Severity::Error)
            || self.outcome.machines.iter().any(is_caused)
    }
}

fn affected_outside(outside: &[Checked]) -> Option<Finding> {
    let affected: Vec<_> = outside.iter().filter(|checked| checked.is_affected()).collect();
    let ClusterKey { namespace, name, .. } = affected.first()?.key;
    let others = if affected.len() > 1 { format!(" and {} more", affected.len() - 1) } else { String::new() };
    let message = format!("the change also affects Cluster {namespace}/{name}{others}, which this report leaves out");
    Some(Finding::new(&OUTSIDE_SCOPE, message).with_help("check every namespace and Cluster to see all of it"))
}

fn unreached_edits<'a>(change: &Change, checked: impl Iterator<Item = &'a Checked<'a>>) -> Vec<Finding> {
    let moved = checked.flat_map(|it| &it.outcome.machines).filter(|machine| machine.action != Action::Keep);
    let rolled: BTreeSet<_> = moved.map(|it| (&*it.namespace, &*it.owner.kind, &*it.owner.name)).collect();
    let edited: Vec<_> = change.writes.iter().filter_map(AppliedObject::edited).cloned().collect();
    let is_rolled = |owner: &Object| rolled.contains(&(owner.namespace(), owner.kind(), owner.name()));
    rollout::edits_in_place(change.world(), &edited, is_rolled)
}
