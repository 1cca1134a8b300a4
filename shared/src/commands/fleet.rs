//! Runs the controllers' rules on each Cluster, side by side, and gathers the outcomes.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::alternatives::{Alternative, doubt_where_different};
use super::change::Change;
use super::scope;
use crate::apply::AppliedObject;
use crate::kinds::CLUSTER;
use crate::manifest::Object;
use crate::ocm::is_operator_resource;
use crate::owners::{self, ClusterKey, Settlement};
use crate::report::codes::input::UNSUPPORTED_RELEASE;
use crate::report::codes::topology::GENERATED_OBJECT_EDITED;
use crate::report::{self, Action, Command, Finding, Reason, ReleaseSource, Report, Severity};
use crate::request::{Error, Inputs, Options};
use crate::rollout::{self, Outcome};
use crate::topology::{self, Controller, Reconciled};
use crate::world::World;

pub(super) struct Checked<'a> {
    pub key: &'a ClusterKey,
    pub reconciled: Reconciled,
    pub outcome: Outcome,
}

pub(super) fn check(change: &Change, inputs: &Inputs, options: &Options, report: &mut Report) -> Result<(), Error> {
    let (world, command) = (change.world(), report.command);
    let judges = matches!(command, Command::Plan | Command::Rollout);
    let controller = Controller::new(world, &change.files, command);
    let is_in_scope = |key: &ClusterKey| scope::includes(options, key);
    let mut keys = ClusterKey::all(world);
    if let Some(name) = options.cluster.as_ref().filter(|_| change.is_admitted && !keys.iter().any(is_in_scope)) {
        let place = options.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}"));
        return Err(Error::NotFound(format!("there is no Cluster {name}{}", place.unwrap_or_default())));
    }
    match command {
        // A class in scope may have Clusters outside it, and the gates count those too.
        Command::Plan => {}
        Command::Rollout => keys.retain(is_in_scope),
        _ => keys.retain(|key| controller.depends_on(key)),
    }
    if judges && keys.is_empty() && change.is_admitted {
        let finding = scope::nothing_checked(options, topology::edits_a_class(world));
        let is_for_ocm = change.files.all().iter().any(|object| is_operator_resource(object));
        report
            .findings
            .push(Finding { severity: if is_for_ocm { Severity::Note } else { finding.severity }, ..finding });
    }

    let alternatives = if judges { Alternative::all(change, options) } else { Vec::new() };
    let controllers: Vec<_> =
        alternatives.iter().map(|other| Controller::new(other.world(change), &change.files, command)).collect();
    let release_doubt = doubt_of_upgrade(world).filter(|_| command == Command::Rollout);
    let check_one = |key| {
        if inputs.cancelled.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        let (mut settlement, reconciled) = controller.reconcile(key);
        if !judges {
            return Ok(Checked { key, reconciled, outcome: Outcome::default() });
        }
        settlement.doubt = settlement.doubt.or_else(|| release_doubt.clone());
        let is_undone = reconciled.undoes_an_edit;
        let mut outcome = rollout::judge(world, key, settlement);
        if is_undone {
            let doubt =
                Reason::new(&GENERATED_OBJECT_EDITED, "its owner may act on an edit before the topology undoes it");
            doubt_where_different(&mut outcome, rollout::judge(world, key, Settlement::default()), &doubt);
        }
        for (other, controller) in alternatives.iter().zip(&controllers) {
            let otherwise = rollout::judge(other.world(change), key, controller.reconcile(key).0);
            doubt_where_different(&mut outcome, otherwise, &other.doubt);
        }
        Ok(Checked { key, reconciled, outcome })
    };
    let checked = keys.par_iter().map(check_one).collect::<Result<Vec<_>, _>>()?;
    report.findings.extend(controller.lint_classes());
    report
        .findings
        .extend(change.writes.iter().filter_map(|it| owners::contested_replicas(&it.manifest, it.after.as_ref()?)));
    report.findings.extend(unreached_edits(change, checked.iter()));
    let (inside, mut outside): (Vec<_>, Vec<_>) = checked.into_iter().partition(|it| is_in_scope(it.key));
    inside.into_iter().for_each(|checked| checked.add_to(report));
    outside.retain(|checked| checked.is_reached(world));
    scope::account_for(outside, options, report);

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

    /// Whether the change has a part in what becomes of the Cluster.
    fn is_reached(&self, world: World) -> bool {
        let ClusterKey { namespace, name, .. } = self.key;
        let mut own = world.after.of_cluster(namespace, name).iter().chain(world.after.get(CLUSTER, namespace, name));
        let is_caused = |machine: &report::Machine| {
            machine.scheduled_for.is_some() || machine.reasons.iter().any(|reason| !reason.preexisting)
        };
        let mut findings = self.reconciled.findings.iter().chain(&self.outcome.findings);
        own.any(|object| world.is_edited(object))
            || findings.any(|finding| finding.severity == Severity::Error || finding.blind_spot)
            || self.outcome.machines.iter().any(is_caused)
    }
}

/// Nothing says what an upgrade to a release without rules does.
fn doubt_of_upgrade(world: World) -> Option<Reason> {
    let release = world.installation.core;
    (world.installation.source == ReleaseSource::Flag && !release.is_supported())
        .then(|| Reason::new(&UNSUPPORTED_RELEASE, format!("{release} may compare Machines in another way")))
}

fn unreached_edits<'a>(change: &Change, checked: impl Iterator<Item = &'a Checked<'a>>) -> Vec<Finding> {
    let moved = checked.flat_map(|it| &it.outcome.machines).filter(|machine| machine.action != Action::Keep);
    let rolled: BTreeSet<_> = moved.map(|it| (&*it.namespace, &*it.owner.kind, &*it.owner.name)).collect();
    let edited: Vec<_> = change.writes.iter().filter_map(AppliedObject::edited).cloned().collect();
    let is_rolled = |owner: &Object| rolled.contains(&(owner.namespace(), owner.kind(), owner.name()));
    rollout::edits_in_place(change.world(), &edited, is_rolled)
}
