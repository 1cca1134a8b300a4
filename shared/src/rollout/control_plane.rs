//! The rules of a KubeadmControlPlane.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::assessment::{self, Assessment, Comparison, explain, template_reason, version_reason};
use super::cluster_view::{self, ClusterView};
use super::kubeadm_config::{self, DesiredConfig, MachineConfig, MachineRole};
use super::machine::{Machine, MachineSource, Truth};
use super::member_health::fault_of;
use super::owner_plan::{Limits, OwnerPlan};
use super::remediation::Fate;
use super::{generic_owner, in_place, order};
use crate::base::{kinds, labels};
use crate::load::diff::Difference;
use crate::load::model::{Reference, control_plane_domains};
use crate::load::owners::{Amount, DesiredOwner, Hold, MachineOwner};
use crate::report::Reason;
use crate::report::codes::rollout::*;

const CERTIFICATES_EXPIRY: &str = "machine.cluster.x-k8s.io/certificates-expiry";

/// What a Machine was made from.
#[derive(Default)]
struct Provenance {
    version: String,
    /// More than one when we cannot tell whether it is the first Machine.
    configurations: Vec<MachineConfig>,
    /// A reference to the template that its infrastructure was cloned from.
    template: Option<Value>,
    /// Objects that it refers to and that the input lacks.
    missing: Vec<Reference>,
}

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let machines = cluster_view::or_assumed(view, target, view.machines_of(owner.kind().name, owner.name()));
    let assess = |machine: Machine| {
        let provenance = match &target.before {
            Some(before) if machine.is_assumed() => Provenance::assumed(view, before, &machine),
            _ => Provenance::read(view, &machine),
        };
        let (mut against, waiting) =
            assessment::assess(view, target, |it| compare(view, target, it, &machine, &provenance));
        generic_owner::doubt_if_unseen(view, &machine, &mut against);
        let can_stay = provenance.template.is_some() && !machine.is_marked_for_deletion();
        in_place::consider(view, in_place::Owner::ControlPlane, can_stay, &mut against);
        Assessment { machine, against, waiting }
    };
    let mut assessments: Vec<_> = machines.into_iter().map(assess).collect();

    // During a rollout the annotation counts for more than being up to date.
    if assessments.iter().any(|it| !it.against.outdated.is_empty()) {
        for it in assessments.iter_mut().filter(|it| it.machine.is_marked_for_deletion() && it.against.is_current()) {
            let message = format!("it has the annotation {}, so the rollout takes it too", labels::DELETE_MACHINE);
            it.against.outdated.push(Reason::new(&MARKED_FOR_DELETION, message));
        }
    }

    let surge = usize::from(owner.max_surge != Some(Amount::Count(0)));
    let limits = Limits { surge, unavailable: 1 - surge };
    OwnerPlan { assessments, hold: view.pause_of(owner), limits, needs_templates: true, ..OwnerPlan::default() }
}

/// The controller remediates before anything else. Which Machines it then scales down, if it can move at all.
pub(super) fn after_remediation(view: &ClusterView, owner: &MachineOwner, plan: &mut OwnerPlan) {
    let (all, replicas) = (&plan.assessments, owner.replicas.value);
    let may_delete_first = all.len() > replicas || owner.max_surge == Some(Amount::Count(0));
    let domains = view.cluster.filter(|_| may_delete_first).map(|it| control_plane_domains(it)).unwrap_or_default();
    plan.surplus = order::of_control_plane(all, replicas, &domains, view.states.installation.kubeadm);
    plan.hold = plan.hold.take().or_else(|| failed_preflight(view, owner, all, &domains));
}

fn wanted(view: &ClusterView, owner: &MachineOwner) -> DesiredConfig {
    DesiredConfig::new(owner.written(&owner.configuration), owner.version(), view.states.installation.kubeadm)
}

fn compare(
    view: &ClusterView,
    target: &DesiredOwner,
    owner: &MachineOwner,
    machine: &Machine,
    made: &Provenance,
) -> Comparison {
    let now = view.states.now;
    let mut comparison = Comparison::default();
    check_certificates(owner, target, machine, now, &mut comparison);
    comparison.check_rollout_after(owner, target, now, |after| {
        if after < now { machine.metadata.creation_timestamp.map(|created| created < after) } else { Some(false) }
    });
    if made.version != owner.version() {
        comparison.outdated.push(version_reason(owner, &made.version.clone().into()));
    }
    check_configuration(view, target, owner, made, &mut comparison);

    if let Some(had) = &made.template {
        let template = &owner.infrastructure;
        if Reference::read(had).as_ref().map(Reference::identity) != template.value.as_ref().map(Reference::identity) {
            comparison.outdated.push(template_reason(view, &INFRASTRUCTURE_TEMPLATE_CHANGED, owner, template, had));
        }
    }
    for reference in &made.missing {
        comparison.missing(format!("its {} {}", reference.kind().name, reference.name));
    }
    comparison
}

fn check_configuration(
    view: &ClusterView,
    target: &DesiredOwner,
    owner: &MachineOwner,
    made: &Provenance,
    comparison: &mut Comparison,
) {
    let new = wanted(view, owner);
    let reason = |differences: Vec<Difference>| {
        let within = owner.configuration.path();
        let changes = differences.into_iter().map(|difference| explain(&owner.resource, &within, difference)).collect();
        Reason { changes, ..Reason::new(&KUBEADM_CONFIG_CHANGED, "the kubeadm configuration changes") }
    };
    let (matching, mut differing): (Vec<_>, Vec<_>) =
        made.configurations.iter().map(|had| new.differences(had)).partition(Vec::is_empty);
    match differing.pop() {
        Some(differences) if matching.is_empty() => {
            let is_as_before = |old| new.differences(&wanted(view, old).as_made(MachineRole::Joiner)).is_empty();
            let is_drift = target.is_preexisting || target.before.as_ref().is_some_and(is_as_before);
            let help = made.configurations.last().and_then(|had| new.hidden_cause(had, &differences, is_drift));
            comparison.outdated.push(Reason { help: help.map(String::from), ..reason(differences) });
        }
        Some(differences) => {
            let message = "it hinges on whether the first Machine still runs; plan against the cluster to see";
            comparison.doubts.extend([Reason::new(&FIRST_MACHINE_UNKNOWN, message), reason(differences)]);
        }
        // Without its KubeadmConfig we can still show what the edit is.
        None if made.missing.iter().any(|missing| missing.kind() == kinds::KUBEADM_CONFIG) => {
            let old = target.before.as_ref().map(|old| wanted(view, old).as_made(MachineRole::Joiner));
            let differences = old.map(|had| new.differences(&had)).filter(|found| !found.is_empty());
            comparison.doubts.extend(differences.map(reason));
        }
        None => {}
    }
}

fn check_certificates(
    owner: &MachineOwner,
    target: &DesiredOwner,
    machine: &Machine,
    now: Timestamp,
    comparison: &mut Comparison,
) {
    let Some(days) = owner.certificates_expiry_days else { return };
    let annotated = machine.annotation(CERTIFICATES_EXPIRY).and_then(|time| time.parse().ok());
    let is_raised = target.before.as_ref().and_then(|old| old.certificates_expiry_days) < Some(days);
    let margin = SignedDuration::from_secs(days.saturating_mul(24 * 3600));
    match annotated.or(machine.status.certificates_expiry_date) {
        Some(expiry) if now.duration_until(expiry) < margin => {
            let message = format!("its certificates expire on {expiry}, within {days} days");
            comparison.outdated.push(Reason::new(&CERTIFICATES_EXPIRING, message));
            comparison.is_expired = true;
        }
        Some(expiry) if is_raised && !target.is_preexisting => {
            comparison.schedule(expiry.checked_sub(margin).unwrap_or(now))
        }
        None if machine.is_assumed() && is_raised => {
            let message = format!(
                "it is replaced if its certificates expire within {days} days; plan against the cluster to see"
            );
            comparison.doubts.push(Reason::new(&MACHINE_AGE_UNKNOWN, message));
        }
        _ => {}
    }
}

impl Provenance {
    fn read(view: &ClusterView, machine: &Machine) -> Self {
        let mut missing = Vec::new();
        let mut find = |reference: Option<Reference>| {
            let reference = reference?;
            let found = view.stored_after(&reference).or(view.stored_before(&reference));
            missing.extend(found.is_none().then_some(reference));
            found
        };
        let configuration = find(machine.spec.configuration()).map(|config| view.states.read(config));
        let template = find(machine.spec.infrastructure()).and_then(|infrastructure| {
            let annotations = infrastructure.metadata()["annotations"].take();
            let group_kind = annotations[labels::CLONED_FROM_GROUP_KIND].as_str()?;
            let (kind, group) = group_kind.split_once('.').unwrap_or((group_kind, ""));
            Some(json!({"apiGroup": group, "kind": kind, "name": annotations[labels::CLONED_FROM_NAME].as_str()?}))
        });
        let had = MachineConfig {
            spec: configuration.map(|config| config.value["spec"].clone()),
            annotation: machine.annotation(kubeadm_config::ANNOTATION).map(String::from),
        };
        Self { version: machine.spec.version.clone(), configurations: vec![had], template, missing }
    }

    fn assumed(view: &ClusterView, owner: &MachineOwner, machine: &Machine) -> Self {
        let wanted = wanted(view, owner);
        let may_be_first = machine.origin == MachineSource::Assumed { index: 0 };
        let roles = may_be_first.then_some(MachineRole::First).into_iter().chain([MachineRole::Joiner]);
        Self {
            version: owner.version().into(),
            configurations: roles
                .map(|role| kubeadm_config::as_made_before_upgrade(view.states, owner, &wanted, role))
                .collect(),
            template: Some(owner.written(&owner.infrastructure).clone()),
            missing: Vec::new(),
        }
    }
}

/// The controller makes no move while a Machine is unhealthy, unless that is the one it is about to delete.
fn failed_preflight(view: &ClusterView, owner: &MachineOwner, all: &[Assessment], domains: &[String]) -> Option<Hold> {
    // Once a Machine has been remediated, the rollout goes on.
    let may_be_remediated = |it: &Assessment| match it.remediation() {
        Some(fate) => fate != Fate::Held,
        // By a check that the input lacks.
        None => it.machine.condition("HealthCheckSucceeded") == Some(Truth::False),
    };
    let left: Vec<_> = all.iter().enumerate().filter(|(_, it)| !it.machine.is_deleting()).collect();
    let staying = left.iter().filter(|(_, it)| !may_be_remediated(it));
    let faults: Vec<_> = staying.filter_map(|(index, it)| Some((index, fault_of(view, owner, &it.machine)?))).collect();
    let (faulty, fault) = faults.first()?;

    let replicas = owner.replicas.value;
    let deletes_first = left.len() > replicas || (left.len() == replicas && owner.max_surge == Some(Amount::Count(0)));
    let is_next = || order::next_to_go(&left, domains, view.states.installation.kubeadm).contains(faulty);
    if faults.len() == 1 && deletes_first && is_next() { None } else { Some(fault.clone()) }
}
