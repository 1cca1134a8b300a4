//! The rules of a MachineDeployment: its template against those of its MachineSets.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::assessment::{self, Assessment, Comparison, explain, field_reason, template_reason, version_reason};
use super::cluster_view::ClusterView;
use super::machine::Machine;
use super::verdict::{Limits, OwnerPlan, Surplus};
use super::{generic_owner, in_place, order, preflight};
use crate::base::kinds;
use crate::base::release::{Behaviour, Release};
use crate::load::diff;
use crate::load::model::Reference;
use crate::load::owners::{Amount, DesiredOwner, Field, Hold, MachineOwner};
use crate::report::Reason;
use crate::report::codes::rollout::*;

/// A MachineSet, or the MachineDeployment as it was where the input has none.
struct Set {
    owner: MachineOwner,
    created: Option<Timestamp>,
    machines: Vec<Machine>,
    /// Its name, when Machines refer to it but the input lacks it.
    missing: Option<String>,
}

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let release = view.states.installation.core;
    let sets = sets_of(view, target);

    let mut by_set: Vec<_> = (sets.iter().enumerate().filter(|(_, set)| !set.machines.is_empty()))
        .map(|(index, set)| {
            let (mut against, waiting) = assessment::assess(view, target, |it| compare(view, target, it, &sets, index));
            let can_stay =
                !owner.rolls_on_delete && set.owner.bootstrap.value.is_some() == owner.bootstrap.value.is_some();
            in_place::consider(view, in_place::Owner::Deployment, can_stay, &mut against);
            (set, against, waiting)
        })
        .collect();
    by_set.sort_by_key(|(set, against, _)| (against.outdated.is_empty(), set.created));

    let mut assessments = Vec::new();
    for (set, against, waiting) in by_set {
        let mut machines = set.machines.clone();
        order::sort_workers(&mut machines, owner.deletion_order, release);
        for machine in machines {
            let mut against = against.clone();
            generic_owner::doubt_if_unseen(view, &machine, &mut against);
            assessments.push(Assessment { machine, against, waiting: waiting.clone() });
        }
    }
    assessments.sort_by_key(|it| !it.machine.is_deleting());

    let replicas = owner.replicas.value;
    let needs_machines = assessments.len() < replicas || assessments.iter().any(|it| !it.against.is_current());
    let no_creation = if needs_machines { preflight::failed_check(view, owner) } else { None };
    let no_rollout = match (owner.is_rollout_paused, owner.rolls_on_delete) {
        (true, _) => Some(Hold::RolloutPaused),
        (_, true) => Some(Hold::OnDelete),
        _ => None,
    };
    OwnerPlan {
        surplus: Surplus::first(assessments.len().saturating_sub(replicas)),
        assessments,
        limits: if no_rollout.is_some() { Limits::default() } else { limits(owner) },
        hold: view.pause_of(owner).or(no_creation).or(no_rollout),
        needs_templates: true,
        ..OwnerPlan::default()
    }
}

/// In the order in which the controller looks for the current one.
fn sets_of(view: &ClusterView, target: &DesiredOwner) -> Vec<Set> {
    let owner = target.latest();
    let set_kind = kinds::MACHINE_SET.name;
    let mut sets: Vec<_> = (view.controlled_by(owner.kind().name, owner.name()))
        .map(|object| {
            let owner = MachineOwner::new(view.states.read(object));
            Set { created: owner.created, owner, machines: view.machines_of(set_kind, object.name()), missing: None }
        })
        .collect();
    sets.sort_by_key(|set| (Reverse(set.owner.replicas.value), set.created));

    let stand_in = |machines, missing| Set {
        owner: target.before.as_ref().unwrap_or(owner).clone(),
        created: None,
        machines,
        missing,
    };
    for (_, name) in view.controllers().filter(|(kind, _)| *kind == set_kind) {
        if generic_owner::deployment_of_missing_set(view, name).as_deref() == Some(owner.name()) {
            sets.push(stand_in(view.machines_of(set_kind, name), Some(name.into())));
        }
    }
    if sets.iter().all(|set| set.machines.is_empty()) {
        sets.push(stand_in(generic_owner::or_assumed(view, target, Vec::new()), None));
    }
    sets
}

fn compare(view: &ClusterView, target: &DesiredOwner, owner: &MachineOwner, sets: &[Set], index: usize) -> Comparison {
    let (release, now) = (view.states.installation.core, view.states.now);
    let set = &sets[index];
    let mut comparison =
        Comparison { outdated: template_differences(view, owner, &set.owner), ..Comparison::default() };
    comparison.check_rollout_after(owner, target, now, |after| is_expired(set.created, after, now, release));

    if let Some(name) = &set.missing {
        comparison.missing(format!("its MachineSet {name}"));
        comparison.doubts.append(&mut comparison.outdated);
    } else if comparison.is_current() && set.created.is_some() {
        let is_current = |set: &&Set| {
            owner.rollout_after.value.is_none_or(|after| is_expired(set.created, after, now, release) == Some(false))
                && template_differences(view, owner, &set.owner).is_empty()
        };
        if let Some(twin) = sets[..index].iter().find(is_current) {
            let message = format!("MachineSet {} matches too, and only one is kept", twin.owner.name());
            comparison.outdated.push(Reason::new(&DUPLICATE_MACHINE_SET, message));
        }
    }
    comparison
}

/// `None` when it hinges on a creation time that we do not have.
fn is_expired(created: Option<Timestamp>, after: Timestamp, now: Timestamp, release: Release) -> Option<bool> {
    let is_exclusive = release.has(Behaviour::RolloutAfterExclusive);
    if now < after || (now == after && is_exclusive) {
        return Some(false);
    }
    let spares_same_time = is_exclusive || release.has(Behaviour::SetMadeAtRolloutAfterIsCurrent);
    created.map(|created| created < after || (created == after && !spares_same_time))
}

fn template_differences(view: &ClusterView, owner: &MachineOwner, set: &MachineOwner) -> Vec<Reason> {
    let release = view.states.installation.core;
    // From v1beta2 on these two are plain strings, so an empty one is an absent one.
    let text = |field: &Field<Option<String>>| match field.value.as_deref() {
        Some("") if release.has(Behaviour::StoresV1Beta2) => None,
        text => text.map(String::from),
    };
    let mut reasons = Vec::new();
    if text(&set.version) != text(&owner.version) {
        reasons.push(version_reason(owner, set.written(&set.version)));
    }
    let codes = [&BOOTSTRAP_TEMPLATE_CHANGED, &INFRASTRUCTURE_TEMPLATE_CHANGED];
    for ((had, wanted), code) in set.templates().into_iter().zip(owner.templates()).zip(codes) {
        if compared_parts(had, release) != compared_parts(wanted, release) {
            reasons.push(template_reason(view, code, owner, wanted, set.written(had)));
        }
    }
    if set.data_secret.value != owner.data_secret.value {
        let (message, had) = ("the bootstrap data comes from another Secret", set.written(&set.data_secret));
        reasons.push(field_reason(&MACHINE_TEMPLATE_CHANGED, message, owner, &owner.data_secret, had));
    }
    if text(&set.failure_domain) != text(&owner.failure_domain) {
        let (message, had) = ("the failure domain changes", set.written(&set.failure_domain));
        reasons.push(field_reason(&FAILURE_DOMAIN_CHANGED, message, owner, &owner.failure_domain, had));
    }
    if release.has(Behaviour::WholeTemplateCompared) {
        reasons.extend(other_differences(owner, set));
    }
    reasons
}

/// Of a reference's `apiVersion` only the group counts.
fn compared_parts(field: &Field<Option<Reference>>, release: Release) -> Option<impl PartialEq> {
    let reference = field.value.as_ref()?;
    let namespace = if release.has(Behaviour::WholeTemplateCompared) { &*reference.namespace } else { "" };
    Some((reference.identity(), namespace, &reference.pins))
}

fn other_differences(owner: &MachineOwner, set: &MachineOwner) -> Option<Reason> {
    let differences = diff::between(&set.rest_of_machine_spec(), &owner.rest_of_machine_spec());
    let changes: Vec<_> =
        differences.into_iter().map(|it| explain(&owner.resource, &owner.machine_spec.path(), it)).collect();
    (!changes.is_empty())
        .then(|| Reason { changes, ..Reason::new(&MACHINE_TEMPLATE_CHANGED, "the Machine template changes") })
}

fn limits(owner: &MachineOwner) -> Limits {
    let replicas = owner.replicas.value;
    let resolve = |amount, round: fn(usize) -> usize| match amount {
        Amount::Count(count) => count,
        Amount::Percent(percent) => round(percent.saturating_mul(replicas)),
    };
    let surge = owner.max_surge.map_or(1, |amount| resolve(amount, |hundredths| hundredths.div_ceil(100)));
    let unavailable = owner.max_unavailable.map_or(0, |amount| resolve(amount, |hundredths| hundredths / 100));
    Limits { surge: surge.min(replicas), unavailable: unavailable.max(usize::from(surge == 0)).min(replicas) }
}
