//! From the controller's steps to what the rollout rules and the report are given.

use capi_check_schema::path::FieldPath;

use super::existing::Existing;
use super::pass::{Pass, Step};
use super::role::{Group, Part};
use super::sync::Synced;
use super::{Reconciled, unseen};
use crate::base::json::Json;
use crate::load::field_error::Issue;
use crate::load::owners::{Hold, Settlement, Target, replicas_issue};
use crate::report::codes::topology::CHANGE_WAITS;
use crate::report::{Finding, ObjectRef, Severity, Update, UpdateAction};

pub(super) fn of(pass: &Pass, steps: Vec<Step>) -> (Settlement, Reconciled) {
    let mut out = (Settlement::default(), Reconciled::default());
    let is_blocked = steps.iter().any(Step::is_behind_a_refusal);
    for step in steps {
        add_step(pass, step, &mut out);
    }
    let (settlement, reconciled) = &mut out;
    for (group, existing) in pass.inventory.workers().filter(|(group, _)| pass.new.cluster.worker(*group).is_none()) {
        if pass.new.cluster.is_paused() || is_blocked {
            settlement.targets.push(untouched(group, existing));
            reconciled.findings.extend((!is_blocked).then(|| waits(pass, group, &Hold::ClusterPaused)));
            continue;
        }
        settlement.targets.push(Target { after: None, ..untouched(group, existing) });
        let gone = Synced {
            part: Part::Owner,
            action: UpdateAction::Delete,
            resource: existing.owner.resource.clone(),
            changes: Vec::new(),
        };
        reconciled.updates.push(update(pass, group, &gone));
    }
    settlement.targets.extend(unseen::dropped_workers(pass));
    out
}

/// An owner that the controller leaves as the apply left it.
pub(super) fn untouched(group: Group, existing: &Existing) -> Target {
    Target::new(group.owners_role(), existing.before.clone(), Some(existing.owner.clone()))
}

fn add_step(pass: &Pass, mut step: Step, (settlement, reconciled): &mut (Settlement, Reconciled)) {
    let group = step.group;
    let is_blocked = step.is_behind_a_refusal();
    let is_refused = !step.refusals.is_empty();
    if step.is_overdue || (step.hold.is_some() && !is_blocked) {
        step.refusals.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    reconciled.findings.extend(step.refusals.drain(..).chain(step.findings.drain(..)));
    reconciled.findings.extend(contested_replicas(pass, &step));
    reconciled.undoes_an_edit |= step.undoes_an_edit;
    reconciled.objects.append(&mut step.rendered);
    match &step.hold {
        None => reconciled.updates.extend(step.written.iter().map(|it| update(pass, group, it))),
        Some(_) if is_blocked => {
            let refused = step.written.last().filter(|_| is_refused);
            reconciled
                .updates
                .extend(refused.map(|it| Update { action: UpdateAction::Refused, ..update(pass, group, it) }));
        }
        Some(hold) if has_more_than_a_version(&step) && !step.is_overdue => {
            reconciled.findings.push(waits(pass, group, hold))
        }
        Some(_) => {}
    }
    if group != Group::InfrastructureCluster {
        settlement.targets.extend(target(pass, &step));
        let children = step.written.into_iter().filter(|it| matches!(it.part, Part::Infrastructure | Part::Bootstrap));
        let is_content = |it: &Synced| it.action != UpdateAction::Update || !group.rotates(it.part);
        settlement.written.extend(children.filter(is_content).map(|it| it.resource));
    }
}

fn target(pass: &Pass, step: &Step) -> Option<Target> {
    let Some(existing) = step.existing else {
        return match step.hold {
            _ if unseen::is_missing(pass, step.group) => unseen::stand_in(pass, step),
            None => Some(Target::new(step.group.owners_role(), None, Some(step.owner()?))),
            Some(_) => None,
        };
    };
    let target = Target { is_overdue: step.is_overdue, ..untouched(step.group, existing) };
    Some(match &step.hold {
        Some(hold) => Target { waiting: Some((step.owner()?, hold.clone())), ..target },
        None => Target { after: step.owner(), doubts: step.doubts.clone(), lifted: step.lifted, ..target },
    })
}

/// A deferred version is what its annotation asks for. Anything else that waits with it may be a surprise.
fn has_more_than_a_version(step: &Step) -> bool {
    let is_more = |it: &Synced| {
        it.action != UpdateAction::Update || it.changes.iter().any(|change| !change.path.ends_with(".version"))
    };
    step.written.iter().filter(|it| it.part != Part::HealthCheck).any(is_more)
}

fn waits(pass: &Pass, group: Group, why: &Hold) -> Finding {
    let cluster = &pass.new.cluster;
    let path = cluster.worker(group).map_or_else(|| FieldPath::of("spec.topology"), |worker| worker.path.clone());
    Issue::new(&CHANGE_WAITS, path, format!("the changes to {group} wait: {why}")).on(&cluster.object)
}

fn contested_replicas(pass: &Pass, step: &Step) -> Option<Finding> {
    let cluster = &pass.new.cluster;
    let worker = cluster.worker(step.group).filter(|worker| worker.replicas.is_some() && !step.is_overdue)?;
    step.owner()?.is_autoscaled.then(|| replicas_issue(worker.path.field("replicas")).on(&cluster.object))
}

fn update(pass: &Pass, group: Group, synced: &Synced) -> Update {
    let text = |field| synced.resource.value.str_at(field).to_owned();
    Update {
        object: ObjectRef {
            api_version: text("apiVersion"),
            kind: text("kind"),
            namespace: text("metadata.namespace"),
            name: text("metadata.name"),
        },
        action: synced.action,
        cluster: Some(pass.new.cluster.name().into()),
        role: Some(group.role(synced.part)),
        changes: synced.changes.clone(),
    }
}
