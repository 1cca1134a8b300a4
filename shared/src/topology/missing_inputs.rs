//! Clusters whose class or generated objects the input lacks. Their Machines are unknown where an edit may reach them.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::json;

use super::current_state::{CurrentState, untouched};
use super::generate::Desired;
use super::inputs::Cluster;
use super::reconcile::{GroupStep, Reconcile};
use super::role::Group;
use super::{Controller, Purpose, Reconciled, broken_base, unpredictable, variables_of};
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER_CLASS, MACHINE};
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::owners::{DesiredOwner, DesiredOwners, MachineOwner};
use crate::report::codes::admission::CLASS_NOT_FOUND;
use crate::report::codes::rollout::INPUT_MISSING;
use crate::report::{Advice, Finding, Reason, Severity};

pub(super) fn unreadable(cluster: &Arc<Object>, issue: FieldError) -> (DesiredOwners, Reconciled) {
    let doubt = Some(Reason::new(&INPUT_MISSING, "the topology of its Cluster cannot be read"));
    (
        DesiredOwners { doubt, ..DesiredOwners::default() },
        Reconciled { findings: vec![issue.on(cluster).into_blind_spot()], ..Reconciled::default() },
    )
}

pub(super) fn without_class(
    controller: &Controller,
    cluster: &Cluster,
    old: Option<&Cluster>,
    current: &CurrentState,
) -> (DesiredOwners, Reconciled) {
    let (states, (namespace, name)) = (controller.states, cluster.class_key());
    let is_class_edited = states.after.get(CLUSTER_CLASS, namespace, name).is_some_and(|class| states.is_edited(class));
    let is_touched = old.is_none_or(|old| !old.reads_like(cluster))
        || is_class_edited
        || states.installation.upgrade.former.is_some()
// Any template beside the class may be one of its own.
|| controller.edits_templates_in.contains(namespace)
        || cluster.groups().filter_map(|group| current.get(group)).any(|existing| existing.is_edited(states));
    let message = format!("ClusterClass {namespace}/{name} is not in the input, or cannot be read");
    let doubt = is_touched.then(|| Reason::new(&INPUT_MISSING, format!("{message}; add it to settle this")));

    let is_given = controller.files.get(CLUSTER_CLASS, namespace, name).is_some();
    let issue = FieldError::new(&CLASS_NOT_FOUND, cluster.topology.class_path.clone(), message);
    let finding = || issue.help(Advice::AddClass).on(&cluster.object);
    let finding = match controller.purpose {
        Purpose::Objects if !is_given => Some(Finding { severity: Severity::Error, ..finding() }),
        Purpose::Changes if controller.diagnoses => Some(finding().into_blind_spot()),
        // The webhook has said so already of a Cluster that is applied.
        Purpose::Changes if is_touched && controller.files.counterpart(&cluster.object).is_none() => {
            Some(finding().into_blind_spot())
        }
        _ => None,
    };
    let reconciled = Reconciled {
        variables: variables_of(cluster),
        findings: finding.into_iter().collect(),
        ..Reconciled::default()
    };
    (as_it_is(states, cluster, old, current, doubt), reconciled)
}

/// The Cluster's owners with nothing written to them.
pub(super) fn as_it_is(
    states: BeforeAfter,
    cluster: &Cluster,
    old: Option<&Cluster>,
    current: &CurrentState,
    doubt: Option<Reason>,
) -> DesiredOwners {
    let plane = current.get(Group::ControlPlane).map(|existing| (Group::ControlPlane, existing));
    let mut targets: Vec<_> =
        plane.into_iter().chain(current.workers()).map(|(group, it)| untouched(group, it)).collect();
    if let Some(old) = old.filter(|_| doubt.is_some() && !has_machines(states, cluster)) {
        let missing =
            old.groups().filter(|group| *group != Group::InfrastructureCluster && current.get(*group).is_none());
        targets.extend(missing.map(|group| skeleton(old, group)));
    }
    DesiredOwners { targets, doubt, ..DesiredOwners::default() }
}

/// Whether the group's objects must exist although the input lacks them.
pub(super) fn is_missing(reconcile: &Reconcile, group: Group) -> bool {
    let Some(old) =
        reconcile.old_cluster.filter(|old| old.target(group).is_some() && reconcile.current.get(group).is_none())
    else {
        return false;
    };
    // A Cluster that has never got as far as its control plane has a status, but no reference to one.
    let has_never_started = !old.value.has("spec.controlPlaneRef") && old.object.status().is_object();
    reconcile.is_settled || (!has_never_started && reconcile.current.get(Group::ControlPlane).is_none())
}

/// Carries the doubt for a missing owner whose inputs change.
pub(super) fn stand_in(reconcile: &Reconcile, step: &GroupStep) -> Option<DesiredOwner> {
    let old = reconcile
        .old_cluster
        .filter(|old| !step.is_preexisting && step.hold.is_none() && !has_machines(reconcile.states, old))?;
    let message = match broken_base::warning(reconcile, step.group) {
        Some(warning) => format!("{}; {}", warning.message, Advice::SupplyState),
        None => format!("the objects of {} are not in the input; {}", step.group, Advice::SupplyPast),
    };
    Some(DesiredOwner { doubts: vec![Reason::new(&INPUT_MISSING, message)], ..skeleton(old, step.group) })
}

/// For a missing infrastructure cluster whose inputs change. It is no owner, so nothing stands in for it.
pub(super) fn doubt_infrastructure(
    reconcile: &Reconcile,
    step: &mut GroupStep,
    previous: Option<&[Desired]>,
    desired: &[Desired],
) {
    if step.group != Group::InfrastructureCluster || step.is_preexisting {
        return;
    }
    let versions = previous.and_then(<[Desired]>::last).zip(desired.last());
    if versions.is_some_and(|(previous, desired)| unpredictable::has_same_inputs(previous, desired)) {
        return;
    }
    let advice = if reconcile.states.is_from_manifests() { Advice::SupplyState } else { Advice::SupplyPast };
    let message = format!("the infrastructure cluster may change, and is not in the input; {advice}");
    let cluster = &reconcile.new.cluster;
    if !has_machines(reconcile.states, cluster) && !cluster.is_paused() {
        let issue = FieldError::new(&INPUT_MISSING, FieldPath::of("spec.topology"), message.clone());
        step.findings.push(issue.on(&cluster.object).into_blind_spot());
    }
    step.doubts.push(Reason::new(&INPUT_MISSING, message));
}

/// The workers that leave the topology, of those that are missing from the input.
pub(super) fn dropped_workers(reconcile: &Reconcile) -> Vec<DesiredOwner> {
    let Some(old) = reconcile.old_cluster.filter(|old| !has_machines(reconcile.states, old)) else { return Vec::new() };
    let dropped =
        old.groups().filter(|group| reconcile.new.cluster.target(*group).is_none() && is_missing(reconcile, *group));
    dropped.map(|group| DesiredOwner { after: None, ..skeleton(old, group) }).collect()
}

/// Machines without their owner are unknown anyway, and need no stand-in.
fn has_machines(states: BeforeAfter, cluster: &Cluster) -> bool {
    let members = states.before.of_cluster(cluster.object.namespace(), cluster.name());
    members.binary_search_by(|member| member.group_kind().cmp(&MACHINE)).is_ok()
}

/// An owner of which only the replicas are known. It has no API group, so no kind's rules apply to it.
fn skeleton(cluster: &Cluster, group: Group) -> DesiredOwner {
    let (kind, name, replicas) = match (group, cluster.worker(group)) {
        (Group::Worker(kind, name), Some(worker)) => {
            (kind.kind().name, format!("{}-{name}", cluster.name()), worker.replicas)
        }
        _ => ("ControlPlane", cluster.name().into(), cluster.topology.control_plane.replicas),
    };
    let spec = json!({"replicas": replicas, "machineTemplate": {}});
    let owner = MachineOwner::new(ApiObject::new(json!({"kind": kind, "metadata": {"name": name}, "spec": spec})));
    DesiredOwner::new(group.owners_role(), Some(owner.clone()), Some(owner))
}
