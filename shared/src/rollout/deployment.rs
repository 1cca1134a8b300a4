//! The rules of a MachineDeployment: its template against those of its MachineSets.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde_json::Value;

use super::assessment::{self, Assessment, Comparison, explain, field_reason, template_reason, version_reason};
use super::machine::Machine;
use super::order::DeletionOrder;
use super::scene::Scene;
use super::target::{Target, replicas, rollout_after};
use super::verdict::{Halt, Limits, Ruling, Surplus};
use super::{in_place, other, preflight};
use crate::diff;
use crate::json::Json;
use crate::kinds;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::release::{Behaviour, Release};
use crate::report::Reason;
use crate::report::codes::rollout::*;
use crate::world::Resource;

pub(super) const BOOTSTRAP: &str = "spec.template.spec.bootstrap.configRef";
pub(super) const INFRASTRUCTURE: &str = "spec.template.spec.infrastructureRef";
pub(super) const VERSION: &str = "spec.template.spec.version";
const DATA_SECRET: &str = "spec.template.spec.bootstrap.dataSecretName";
const FAILURE_DOMAIN: &str = "spec.template.spec.failureDomain";

/// A MachineSet, or the MachineDeployment as it was where the input has none.
struct Set {
    resource: Resource,
    created: Option<Timestamp>,
    machines: Vec<Machine>,
    /// Its name, when Machines refer to it but the input lacks it.
    missing: Option<String>,
}

pub(super) fn rule(scene: &Scene, target: &Target) -> Ruling {
    let owner = target.latest();
    let release = scene.world.installation.core;
    let strategy = owner.either(["spec.rollout.strategy", "spec.strategy"]).1;
    let is_on_delete = owner.rolls_on_delete();
    let sets = sets_of(scene, target);

    let mut by_set: Vec<_> = (sets.iter().enumerate().filter(|(_, set)| !set.machines.is_empty()))
        .map(|(index, set)| {
            let (mut against, waiting) = assessment::assess(target, |it| compare(scene, target, it, &sets, index));
            let keeps_bootstrap_kind = set.resource.value.has(BOOTSTRAP) == owner.value.has(BOOTSTRAP);
            in_place::consider(scene, in_place::Owner::Deployment, !is_on_delete && keeps_bootstrap_kind, &mut against);
            (set, against, waiting)
        })
        .collect();
    by_set.sort_by_key(|(set, against, _)| (against.outdated.is_empty(), set.created));

    let mut assessments = Vec::new();
    for (set, against, waiting) in by_set {
        let mut machines = set.machines.clone();
        DeletionOrder::of(&owner.value["spec"]).sort(&mut machines, release);
        for machine in machines {
            let mut against = against.clone();
            other::doubt_if_unseen(scene, &machine, &mut against);
            assessments.push(Assessment { machine, against, waiting: waiting.clone() });
        }
    }
    assessments.sort_by_key(|it| !it.machine.is_deleting());

    let needs_machines = assessments.len() < replicas(owner) || assessments.iter().any(|it| !it.against.is_current());
    let no_rollout = if owner.value["spec"]["paused"] == true {
        Some(Reason::new(&PAUSED, "the MachineDeployment is paused"))
    } else {
        is_on_delete.then(|| Reason::new(&ON_DELETE, "the strategy is OnDelete"))
    };
    let no_creation = needs_machines.then(|| preflight::failed_check(scene, owner)).flatten();
    let limits =
        if no_rollout.is_some() { Limits::default() } else { limits(&strategy["rollingUpdate"], replicas(owner)) };
    let halt = match (scene.pause_of(owner), no_rollout, no_creation) {
        (Some(pause), ..) => Some(Halt::Everything(pause)),
        (_, Some(reason), None) => Some(Halt::Rollout(reason)),
        (_, _, reason) => reason.map(Halt::Creation),
    };
    Ruling {
        surplus: Surplus {
            chosen: (0..assessments.len().saturating_sub(replicas(owner))).collect(),
            ..Surplus::default()
        },
        assessments,
        halt,
        limits,
        templates: vec![FieldPath::of(BOOTSTRAP), FieldPath::of(INFRASTRUCTURE)],
        ..Ruling::default()
    }
}

/// In the order in which the controller looks for the current one.
fn sets_of(scene: &Scene, target: &Target) -> Vec<Set> {
    let owner = target.latest();
    let set_kind = kinds::MACHINE_SET.name;
    let mut sets: Vec<_> = (scene.controlled_by(owner.kind().name, owner.name()))
        .map(|object| {
            let resource = scene.world.read(object);
            let created = resource.value.str_at("metadata.creationTimestamp").parse().ok();
            Set { resource, created, machines: scene.machines_of(set_kind, object.name()), missing: None }
        })
        .collect();
    sets.sort_by_key(|set| (Reverse(replicas(&set.resource)), set.created));

    let stand_in = |machines, missing| Set {
        resource: target.before.as_ref().unwrap_or(owner).clone(),
        created: None,
        machines,
        missing,
    };
    for (_, name) in scene.controllers().filter(|(kind, _)| *kind == set_kind) {
        if other::deployment_of_missing_set(scene, name).as_deref() == Some(owner.name()) {
            sets.push(stand_in(scene.machines_of(set_kind, name), Some(name.into())));
        }
    }
    if sets.iter().all(|set| set.machines.is_empty()) {
        sets.push(stand_in(other::or_assumed(scene, target, Vec::new()), None));
    }
    sets
}

fn compare(scene: &Scene, target: &Target, owner: &Resource, sets: &[Set], index: usize) -> Comparison {
    let (release, now) = (scene.world.installation.core, scene.world.now);
    let set = &sets[index];
    let mut comparison =
        Comparison { outdated: template_differences(scene, owner, &set.resource), ..Comparison::default() };
    comparison.check_rollout_after(owner, target, now, |after| is_expired(set.created, after, now, release));

    if let Some(name) = &set.missing {
        comparison.missing(format!("its MachineSet {name}"));
        comparison.doubts.append(&mut comparison.outdated);
    } else if comparison.is_current() && set.created.is_some() {
        let is_current = |set: &&Set| {
            rollout_after(owner).is_none_or(|(_, after)| is_expired(set.created, after, now, release) == Some(false))
                && template_differences(scene, owner, &set.resource).is_empty()
        };
        if let Some(twin) = sets[..index].iter().find(is_current) {
            let message = format!("MachineSet {} matches too, and only one is kept", twin.resource.name());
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

fn template_differences(scene: &Scene, owner: &Resource, set: &Resource) -> Vec<Reason> {
    let release = scene.world.installation.core;
    let differs = |field: &str| match (set.value.at(field), owner.value.at(field)) {
        (Value::Null, other) | (other, Value::Null) if other == "" && field != DATA_SECRET => {
            !release.has(Behaviour::StoresV1Beta2)
        }
        (had, wanted) => had != wanted,
    };
    let mut reasons = Vec::new();
    if differs(VERSION) {
        reasons.push(version_reason(owner, VERSION, set.value.at(VERSION)));
    }
    for (field, code) in [(BOOTSTRAP, &BOOTSTRAP_TEMPLATE_CHANGED), (INFRASTRUCTURE, &INFRASTRUCTURE_TEMPLATE_CHANGED)]
    {
        let had = set.value.at(field);
        if compared_parts(had, release) != compared_parts(owner.value.at(field), release) {
            reasons.push(template_reason(scene, code, owner, &FieldPath::of(field), had));
        }
    }
    for (field, code, message) in [
        (DATA_SECRET, &MACHINE_TEMPLATE_CHANGED, "the bootstrap data comes from another Secret"),
        (FAILURE_DOMAIN, &FAILURE_DOMAIN_CHANGED, "the failure domain changes"),
    ] {
        if differs(field) {
            reasons.push(field_reason(code, message, owner, field, set.value.at(field)));
        }
    }
    if release.has(Behaviour::WholeTemplateCompared) {
        reasons.extend(other_differences(owner, set));
    }
    reasons
}

/// Of a reference's `apiVersion` only the group counts.
fn compared_parts(reference: &Value, release: Release) -> Option<([String; 3], [&str; 4])> {
    let read = Reference::read(reference)?;
    let namespace = if release.has(Behaviour::WholeTemplateCompared) { reference.str_at("namespace") } else { "" };
    let [uid, version, field] = ["uid", "resourceVersion", "fieldPath"].map(|part| reference.str_at(part));
    Some(([read.kind().group.into(), read.kind().name.into(), read.name.clone()], [namespace, uid, version, field]))
}

fn other_differences(owner: &Resource, set: &Resource) -> Option<Reason> {
    let within = FieldPath::of("spec.template.spec");
    let [had, wanted] = [set, owner].map(|resource| {
        let mut rest = resource.value.at("spec.template.spec").clone();
        let in_place = ["nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"];
        for field in ["version", "bootstrap", "infrastructureRef", "failureDomain"].into_iter().chain(in_place) {
            rest.take_at(field);
        }
        rest
    });
    let changes: Vec<_> = diff::between(&had, &wanted).into_iter().map(|it| explain(owner, &within, it)).collect();
    (!changes.is_empty())
        .then(|| Reason { changes, ..Reason::new(&MACHINE_TEMPLATE_CHANGED, "the Machine template changes") })
}

fn limits(rolling_update: &Value, replicas: usize) -> Limits {
    let resolve = |field: &str, round: fn(usize) -> usize| {
        let limit = &rolling_update[field];
        let percent = limit.as_str().and_then(|text| text.strip_suffix('%')?.parse::<usize>().ok());
        percent.map(|percent| round(percent.saturating_mul(replicas))).or(limit.as_u64().map(|count| count as usize))
    };
    let surge = resolve("maxSurge", |hundredths| hundredths.div_ceil(100)).unwrap_or(1);
    let unavailable = resolve("maxUnavailable", |hundredths| hundredths / 100).unwrap_or(0);
    Limits { surge: surge.min(replicas), unavailable: unavailable.max(usize::from(surge == 0)).min(replicas) }
}
