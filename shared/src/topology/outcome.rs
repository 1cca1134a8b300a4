//! From the controller's steps to what the rollout rules and the report are given.

use capi_check_schema::path::FieldPath;

use super::current_state::untouched;
use super::holds::{Blockage, Stage, Work};
use super::reconcile::{GroupStep, Reconcile, Synced};
use super::role::{Group, Part};
use super::{Reconciled, broken_base, missing_inputs, unasked};
use crate::base::json::Json;
use crate::load::before_after::ApiObject;
use crate::load::diff::Difference;
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwner, DesiredOwners, Hold, replicas_issue};
use crate::report::codes::topology::CHANGE_WAITS;
use crate::report::{Finding, ObjectRef, Reason, Severity, Update, UpdateAction};

/// What the change has the controller edit in place, which no rollout rule need read.
#[derive(Default)]
pub(crate) struct EditsInPlace {
    pub objects: Vec<Patched>,
    /// Why the infrastructure cluster, or what an extension writes for any owner, may change in ways that we cannot work out.
    pub doubt_of_cluster: Option<Reason>,
}

/// An object that the change has the controller edit under its name.
pub(crate) struct Patched {
    pub resource: ApiObject,
    pub differences: Vec<Difference>,
    /// The owner whose group it is in. The infrastructure cluster has none.
    pub owner_role: Option<String>,
}

pub(super) fn of(reconcile: &Reconcile, pass: Pass) -> (DesiredOwners, Reconciled) {
    let mut out = (DesiredOwners::default(), Reconciled::default());
    let of_request = pass.hold.is_none().then(|| unasked::doubt_of_all(reconcile, &pass.steps)).flatten();
    for step in pass.steps {
        add_step(reconcile, step, &mut out);
    }
    let (owners, reconciled) = &mut out;
    reconciled.patched.doubt_of_cluster = reconciled.patched.doubt_of_cluster.take().or(of_request);
    for (group, existing) in
        reconcile.current.workers().filter(|(group, _)| reconcile.new.cluster.worker(*group).is_none())
    {
        let Group::Worker(kind, _) = group else { continue };
        let blocked = pass.blockage.as_ref().and_then(|it| it.hold_at(Stage::Workers(kind, Work::Delete)));
        if let Some(hold) = pass.hold.as_ref().or(blocked) {
            let is_preexisting = reconcile.old_cluster.is_some_and(|old| old.worker(group).is_none());
            let held_deletion = Some(hold.clone());
            owners.targets.push(DesiredOwner { held_deletion, is_preexisting, ..untouched(group, existing) });
            reconciled.findings.extend(pass.hold.as_ref().map(|hold| waits(reconcile, group, hold)));
            continue;
        }
        owners.targets.push(DesiredOwner { after: None, ..untouched(group, existing) });
        let gone = Synced {
            part: Part::Owner,
            action: UpdateAction::Delete,
            resource: existing.owner.resource.clone(),
            changes: Vec::new(),
        };
        reconciled.updates.push(update(reconcile, group, &gone));
    }
    owners.targets.extend(missing_inputs::dropped_workers(reconcile));
    reconciled.findings.extend(pass.findings);
    out
}

fn add_step(reconcile: &Reconcile, mut step: GroupStep, (owners, reconciled): &mut (DesiredOwners, Reconciled)) {
    let group = step.group;
    let is_blocked = step.is_behind_a_refusal();
    let is_refused = !step.refusals.is_empty();
    if step.is_preexisting || (step.hold.is_some() && !is_blocked) {
        step.refusals.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    // Whoever ignores a refusal doubts it, and what it holds would then go.
    step.refusals.iter_mut().for_each(|finding| finding.blind_spot = finding.severity == Severity::Error);
    reconciled.findings.extend(step.refusals.drain(..).chain(step.findings.drain(..)));
    reconciled.findings.extend(contested_replicas(reconcile, &step));
    if !step.is_preexisting && missing_inputs::is_missing(reconcile, group) {
        reconciled.findings.extend(broken_base::warning(reconcile, group));
    }
    reconciled.undoes_an_edit |= step.undoes_an_edit;
    reconciled.objects.append(&mut step.rendered);
    if step.hold.is_none() && !step.is_preexisting {
        let edited = step.written.iter().filter(|it| it.action == UpdateAction::Update);
        reconciled.patched.objects.extend(edited.map(|it| patched(group, it)));
        // The doubts of any other group go to the rollout rules with its owner.
        if group == Group::InfrastructureCluster {
            reconciled.patched.doubt_of_cluster = step.doubts.first().cloned();
        }
    }
    match &step.hold {
        None => reconciled.updates.extend(step.written.iter().map(|it| update(reconcile, group, it))),
        Some(_) if is_blocked => {
            let refused = step.written.last().filter(|_| is_refused);
            reconciled
                .updates
                .extend(refused.map(|it| Update { action: UpdateAction::Refused, ..update(reconcile, group, it) }));
        }
        Some(hold) if has_more_than_a_version(&step) && !step.is_preexisting => {
            reconciled.findings.push(waits(reconcile, group, hold))
        }
        Some(_) => {}
    }
    // A health check does not wait for an upgrade.
    if let Some(check) = step.written.iter().find(|it| it.part == Part::HealthCheck)
        && step.hold.as_ref().is_none_or(Hold::is_for_upgrade)
    {
        let stays = (check.action != UpdateAction::Delete).then(|| check.resource.clone());
        owners.health_checks.insert(check.resource.name().into(), stays);
        reconciled.updates.extend(step.hold.is_some().then(|| update(reconcile, group, check)));
    }
    if group != Group::InfrastructureCluster {
        owners.targets.extend(target(reconcile, &step));
        let children = step.written.into_iter().filter(|it| matches!(it.part, Part::Infrastructure | Part::Bootstrap));
        let is_content = |it: &Synced| it.action != UpdateAction::Update || !group.rotates(it.part);
        owners.written.extend(children.filter(is_content).map(|it| it.resource));
    } else if step.hold.is_none() {
        // A pool may take its tags from it.
        owners.written.extend(step.written.into_iter().map(|it| it.resource));
    }
}

fn target(reconcile: &Reconcile, step: &GroupStep) -> Option<DesiredOwner> {
    let Some(existing) = step.existing else {
        return match step.hold {
            _ if missing_inputs::is_missing(reconcile, step.group) => missing_inputs::stand_in(reconcile, step),
            None => Some(DesiredOwner {
                route: step.route.clone(),
                ..DesiredOwner::new(step.group.owners_role(), None, Some(step.owner()?))
            }),
            Some(_) => None,
        };
    };
    let target = DesiredOwner { is_preexisting: step.is_preexisting, ..untouched(step.group, existing) };
    Some(match &step.hold {
        Some(hold) => {
            let doubts = if hold.is_for_upgrade() { step.doubts_of_hold.clone() } else { Vec::new() };
            DesiredOwner { waiting: Some((step.owner()?, hold.clone())), doubts, ..target }
        }
        None => DesiredOwner {
            after: step.owner(),
            doubts: step.doubts.clone(),
            lifted: step.lifted,
            route: step.route.clone(),
            ..target
        },
    })
}

/// A deferred version is what its annotation asks for. Anything else that waits with it may be a surprise.
fn has_more_than_a_version(step: &GroupStep) -> bool {
    let is_more = |it: &Synced| {
        it.action != UpdateAction::Update || it.changes.iter().any(|change| !change.path.ends_with(".version"))
    };
    step.written.iter().filter(|it| it.part != Part::HealthCheck).any(is_more)
}

fn waits(reconcile: &Reconcile, group: Group, why: &Hold) -> Finding {
    let cluster = &reconcile.new.cluster;
    let path = cluster.worker(group).map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.clone());
    FieldError::new(&CHANGE_WAITS, path, format!("the changes to {group} wait: {why}")).on(&cluster.object)
}

fn contested_replicas(reconcile: &Reconcile, step: &GroupStep) -> Option<Finding> {
    let cluster = &reconcile.new.cluster;
    let worker = cluster.worker(step.group).filter(|worker| worker.replicas.is_some() && !step.is_preexisting)?;
    step.owner()?.is_autoscaled.then(|| replicas_issue(worker.path.field("replicas")).on(&cluster.object))
}

fn patched(group: Group, Synced { resource, changes, .. }: &Synced) -> Patched {
    let paths = resource.causes.paths().cloned();
    let differences = paths.zip(changes).map(|(path, it)| Difference {
        path,
        from: it.from.as_deref().cloned(),
        to: it.to.as_deref().cloned(),
    });
    Patched {
        resource: resource.clone(),
        differences: differences.collect(),
        owner_role: (group != Group::InfrastructureCluster).then(|| group.to_string()),
    }
}

fn update(reconcile: &Reconcile, group: Group, synced: &Synced) -> Update {
    let text = |field| synced.resource.value.str_at(field).to_owned();
    Update {
        object: ObjectRef {
            api_version: text("apiVersion"),
            kind: text("kind"),
            namespace: text("metadata.namespace"),
            name: text("metadata.name"),
        },
        action: synced.action,
        cluster: Some(reconcile.new.cluster.name().into()),
        role: Some(group.role(synced.part)),
        changes: synced.changes.clone().into(),
    }
}

/// What the controller does with every group, once nothing more changes.
pub(super) struct Pass<'p> {
    pub steps: Vec<GroupStep<'p>>,
    /// Why it does nothing at all.
    pub hold: Option<Hold>,
    pub blockage: Option<Blockage>,
    pub findings: Vec<Finding>,
}
