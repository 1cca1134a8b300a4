//! Owners whose rules are a provider's own, lone MachineSets, and Machines whose owner is not in the input.

use serde_json::Value;

use super::Outcome;
use super::assessment::{Assessment, Comparison, explain};
use super::deployment::{BOOTSTRAP, INFRASTRUCTURE};
use super::machine::Machine;
use super::order::DeletionOrder;
use super::scene::Scene;
use super::target::{Target, replicas};
use super::verdict::{self, Halt, Ruling, Surplus};
use crate::diff;
use crate::issue::Issue;
use crate::json::Json;
use crate::kinds;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::report::codes::rollout::{INPUT_MISSING, OWNER_DELETED, PROVIDER_DECIDES, PROVIDER_ROLLOUT};
use crate::report::{Action, Change, Finding, OwnerRef, Reason};
use crate::world::Resource;

/// Fields that Cluster API's contracts keep out of any rollout.
const IN_PLACE: [&str; 7] = [
    "replicas",
    "providerIDList",
    "controlPlaneEndpoint",
    "machineTemplate.metadata",
    "machineTemplate.spec.deletion",
    "template.metadata",
    "template.spec.deletion",
];

pub(super) fn rule(scene: &Scene, target: &Target) -> Ruling {
    let owner = target.latest();
    let kind = owner.kind();
    let mut machines = scene.machines_of(kind.name, owner.name());
    // A hosted control plane has no Machines, whatever its replicas are.
    let has_machines = kind.group == kinds::CORE_GROUP || !machines.is_empty() || has_machine_template(owner);
    if has_machines {
        machines = or_assumed(scene, target, machines);
    }
    let mut ruling = Ruling { halt: scene.pause_of(owner).map(Halt::Everything), ..Ruling::default() };
    let mut against = Comparison::default();
    let surplus = machines.len().saturating_sub(replicas(owner));

    if kind == kinds::MACHINE_SET {
        DeletionOrder::of(&owner.value["spec"]).sort(&mut machines, scene.world.installation.core);
        ruling.surplus.chosen = (0..surplus).collect();
    } else {
        let changes = changes_of(scene, target);
        let message = format!("the {} changes, and its provider decides whether that replaces nodes", kind.name);
        if !changes.is_empty() && machines.is_empty() {
            // Only a state can show that a pool is empty.
            let is_blind_spot = !has_machines || scene.world.is_from_manifests;
            ruling
                .issues
                .push(Issue { is_blind_spot, ..Issue::new(&PROVIDER_ROLLOUT, FieldPath::of("spec"), &message) });
        }
        against
            .doubts
            .extend((!changes.is_empty()).then(|| Reason { changes, ..Reason::new(&PROVIDER_DECIDES, message) }));
        if surplus > 0 && target.before.as_ref().is_some_and(|old| replicas(old) > replicas(owner)) {
            ruling.surplus = Surplus { chosen: (0..surplus).collect(), ..Surplus::default() };
            if !machines.iter().all(Machine::is_assumed) && replicas(owner) > 0 {
                ruling.surplus = Surplus::default();
                let message = format!("the {} scales down, and its provider picks the {surplus} to go", kind.name);
                against.doubts.push(Reason::new(&PROVIDER_DECIDES, message));
            }
        }
    }
    ruling.has_no_machines = !has_machines;
    let assess = |machine| Assessment { machine, against: against.clone(), waiting: Vec::new() };
    ruling.assessments = machines.into_iter().map(assess).collect();
    ruling
}

fn has_machine_template(owner: &Resource) -> bool {
    ["spec.machineTemplate", "spec.infrastructureTemplate", "spec.infrastructureRef"]
        .iter()
        .any(|it| owner.value.has(it))
}

/// The edits to the owner and, for a pool, to the two objects that say what its nodes are.
pub(super) fn changes_of(scene: &Scene, target: &Target) -> Vec<Change> {
    let Some((before, after)) = target.before.as_ref().zip(target.after.as_ref()) else { return Vec::new() };
    let parts = [BOOTSTRAP, INFRASTRUCTURE].into_iter().filter_map(|field| {
        let reference = Reference::read(after.value.at(field))?;
        Some((scene.world.read(scene.stored_before(&reference)?), scene.settled(&reference)?))
    });
    let parts = parts.filter(|_| target.waiting.is_none());
    let spec_changes = |(old, new): (Resource, Resource)| {
        let [from, to] = [&old, &new].map(|resource| {
            let mut spec = resource.value["spec"].clone();
            IN_PLACE.iter().for_each(|field| drop(spec.take_at(field)));
            Value::from_iter([("spec", spec)])
        });
        diff::between(&from, &to).into_iter().map(move |difference| explain(&new, &FieldPath::root(), difference))
    };
    [(before.clone(), after.clone())].into_iter().chain(parts).flat_map(spec_changes).collect()
}

/// Where the input has no Machines of an owner that should have some, stands in for each replica.
pub(super) fn or_assumed(scene: &Scene, target: &Target, machines: Vec<Machine>) -> Vec<Machine> {
    let Some(before) = target.before.as_ref().filter(|_| machines.is_empty()) else { return machines };
    let status = before.object.as_ref().filter(|_| !scene.world.is_from_manifests).map(|owner| owner.status());
    let running = match status {
        // Zero is left out of a status.
        Some(status) if status.is_object() => status["replicas"].as_u64().unwrap_or(0) as usize,
        _ => replicas(before),
    };
    Machine::assumed(before.name(), running)
}

/// A state that lacks an owner's Machines cannot show that they are up to date.
pub(super) fn doubt_if_unseen(scene: &Scene, machine: &Machine, comparison: &mut Comparison) {
    crate::budget::step();
    if machine.is_assumed() && !scene.world.is_from_manifests {
        comparison.missing("the Machine itself");
    }
}

/// The MachineDeployment that the Machines of a MachineSet name, when the set is not in the input.
pub(super) fn deployment_of_missing_set(scene: &Scene, set: &str) -> Option<String> {
    if scene.world.before.get(kinds::MACHINE_SET, &scene.key.namespace, set).is_some() {
        return None;
    }
    let metadata = scene.controlled_by(kinds::MACHINE_SET.name, set).next()?.metadata();
    metadata["labels"]["cluster.x-k8s.io/deployment-name"].as_str().map(String::from)
}

/// A Cluster whose control plane is hosted takes its nodes with it, though it has no Machines.
pub(super) fn deleted_without_machines(scene: &Scene) -> Option<Finding> {
    let old = scene.world.before.get(kinds::CLUSTER, &scene.key.namespace, &scene.key.name)?;
    let message = format!("Cluster {} is deleted, and has no Machines to show what goes with it", old.name());
    let issue = Issue { is_blind_spot: true, ..Issue::new(&PROVIDER_ROLLOUT, FieldPath::of("metadata.name"), message) };
    scene.cluster.is_none().then(|| issue.on(old))
}

/// Machines that none of the scene's owners accounts for.
pub(super) fn rule_on_strays(scene: &Scene, outcome: &mut Outcome) {
    let (before, namespace) = (scene.world.before, &scene.key.namespace);
    let is_target = |kind: &str, name: &str| {
        scene.targets.iter().any(|target| (target.latest().kind().name, target.latest().name()) == (kind, name))
    };
    for (kind, name) in scene.controllers() {
        let set = before.get(kinds::MACHINE_SET, namespace, name).filter(|_| kind == kinds::MACHINE_SET.name);
        let deployment = match set {
            Some(set) => set.controller().map(|(_, name)| name.to_owned()),
            None if kind == kinds::MACHINE_SET.name => deployment_of_missing_set(scene, name),
            None => None,
        };
        let owner = match deployment {
            Some(name) => OwnerRef { kind: kinds::MACHINE_DEPLOYMENT.name.into(), name },
            None => OwnerRef { kind: kind.into(), name: name.into() },
        };
        if is_target(&owner.kind, &owner.name) {
            continue;
        }
        for machine in scene.controlled_by(kind, name).filter(|object| object.is(kinds::MACHINE)) {
            let is_deleted = scene.world.after.counterpart(machine).is_none()
                || (scene.cluster.is_none() && before.get(kinds::CLUSTER, namespace, &scene.key.name).is_some());
            let missing = || format!("its {} {} is not in the input; add it to settle this", owner.kind, owner.name);
            let (action, reason) = match kind {
                _ if is_deleted => (Action::Delete, Some(Reason::new(&OWNER_DELETED, "it or its Cluster is deleted"))),
                "" => (Action::Keep, None),
                _ => (Action::Unknown, Some(Reason::new(&INPUT_MISSING, missing()))),
            };
            let itself = OwnerRef { kind: kinds::MACHINE.name.into(), name: machine.name().into() };
            let owner = if kind.is_empty() { &itself } else { &owner };
            outcome.machines.push(verdict::entry(scene, owner, machine.name(), action, Vec::from_iter(reason)));
        }
    }
}
