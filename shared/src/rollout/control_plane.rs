//! The rules of a KubeadmControlPlane, and the scaling and holds that other control planes have in common with it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::assessment::{self, Assessment, Comparison, explain, version_reason};
use super::cluster_view::{self, ClusterView};
use super::kubeadm_config::{self, DesiredConfig, MachineConfig, MachineRole};
use super::machine::{Machine, MachineSource, Truth};
use super::machine_parts::MachineParts;
use super::member_health::{fault_of, fault_of_newest};
use super::order::Ranking;
use super::owner_plan::{Limits, OwnerPlan};
use super::remediation::Fate;
use super::{generic_owner, in_place, order};
use crate::base::{kinds, labels};
use crate::load::diff::Difference;
use crate::load::owners::{Amount, DesiredOwner, Hold, MachineOwner};
use crate::report::codes::rollout::*;
use crate::report::{Reason, Store};

const CERTIFICATES_EXPIRY: &str = "machine.cluster.x-k8s.io/certificates-expiry";

/// What a Machine was made from.
struct Provenance {
    version: String,
    /// More than one when we cannot tell whether it is the first Machine.
    configurations: Vec<MachineConfig>,
    parts: MachineParts,
}

/// What each version of one control plane asks for, worked out once for all its Machines.
#[derive(Default)]
struct Configurations(RefCell<Vec<(Arc<Value>, Rc<DesiredConfig>)>>);

impl Configurations {
    fn wanted(&self, view: &ClusterView, owner: &MachineOwner) -> Rc<DesiredConfig> {
        let mut known = self.0.borrow_mut();
        if let Some((_, config)) = known.iter().find(|(value, _)| Arc::ptr_eq(value, &owner.resource.value)) {
            return config.clone();
        }
        let config = Rc::new(wanted(view, owner));
        known.push((owner.resource.value.clone(), config.clone()));
        config
    }
}

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let machines = cluster_view::or_assumed(view, target, view.machines_of(owner.kind().name, owner.name()));
    let configurations = Configurations::default();
    let assess = |machine: Machine| {
        let provenance = match &target.before {
            Some(before) if machine.is_assumed() => Provenance::assumed(view, before, &machine),
            _ => Provenance::read(view, &machine),
        };
        let (mut against, waiting) =
            assessment::assess(view, target, |it| compare(view, target, it, &machine, &provenance, &configurations));
        generic_owner::doubt_if_unseen(view, &machine, &mut against);
        (Assessment { machine, against, waiting }, provenance.parts)
    };
    let store = Store::default();
    let assessed = machines.into_iter().map(assess).map(|(assessment, parts)| (assessment.shared(&store), parts));
    let (mut assessments, parts): (Vec<_>, Vec<_>) = assessed.unzip();
    let surge = usize::from(owner.max_surge != Some(Amount::Count(0)));
    // The spare Machine takes the place of the only one that is outdated, and no extension is asked.
    let is_alone = surge > 0 && assessments.iter().filter(|it| !it.against.is_current()).count() == 1;
    for (Assessment { machine, against, .. }, parts) in assessments.iter_mut().zip(&parts).filter(|_| !is_alone) {
        if parts.template.is_some() && !machine.is_marked_for_deletion() && !machine.is_marked_for_remediation() {
            let sides = || in_place::Sides::of_machine(view, owner, machine, parts);
            in_place::consider(view, target, in_place::Owner::ControlPlane, against, sides);
            // One that fails the preflight checks is replaced, whatever the extension says.
            against.updater.take_if(|_| fault_of(view, owner, machine).is_some());
        }
    }
    plan(view, owner, assessments, surge)
}

/// Any control plane makes `surge` Machines before it deletes one.
pub(super) fn plan(
    view: &ClusterView,
    owner: &MachineOwner,
    mut assessments: Vec<Assessment>,
    surge: usize,
) -> OwnerPlan {
    // During a rollout the annotation counts for more than being up to date.
    if order::heeds_annotation(owner)
        && !owner.rolls_on_delete
        && assessments.iter().any(|it| !it.against.outdated.is_empty())
    {
        for it in assessments.iter_mut().filter(|it| it.machine.is_marked_for_deletion() && it.against.is_current()) {
            let message = format!("it has the annotation {}, so the rollout takes it too", labels::DELETE_MACHINE);
            it.against.outdated.push(Reason::new(&MARKED_FOR_DELETION, message));
        }
    }

    let limits = Limits { surge, unavailable: usize::from(surge == 0) };
    OwnerPlan { assessments, hold: view.pause_of(owner), limits, needs_templates: true, ..OwnerPlan::default() }
}

/// The controller remediates before anything else. Which Machines it then scales down, if it can move at all.
pub(super) fn after_remediation(view: &ClusterView, owner: &MachineOwner, plan: &mut OwnerPlan) {
    let (all, replicas) = (&plan.assessments, owner.replicas.value);
    let has_surge = plan.limits.surge > 0;
    let ranking = Ranking::new(view, owner, all.len() > replicas || !has_surge);
    plan.surplus = order::of_control_plane(all, replicas, &ranking);
    plan.hold = plan.hold.take().or_else(|| failed_preflight(view, owner, all, has_surge, &ranking));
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
    configurations: &Configurations,
) -> Comparison {
    let now = view.states.now;
    let mut comparison = Comparison::default();
    check_certificates(owner, target, machine, now, &mut comparison);
    check_rollout_after(owner, target, machine, now, &mut comparison);
    if made.version != owner.version() {
        comparison.outdated.push(version_reason(owner, &made.version.clone().into()));
    }
    check_configuration(view, target, owner, &configurations.wanted(view, owner), made, &mut comparison);
    made.parts.check(view, owner, &mut comparison);
    comparison
}

fn check_configuration(
    view: &ClusterView,
    target: &DesiredOwner,
    owner: &MachineOwner,
    new: &DesiredConfig,
    made: &Provenance,
    comparison: &mut Comparison,
) {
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
            let is_drift = || target.is_preexisting || target.before.as_ref().is_some_and(is_as_before);
            let help = made.configurations.last().and_then(|had| new.hidden_cause(had, &differences, is_drift));
            comparison.outdated.push(Reason { help: help.map(String::from), ..reason(differences) });
        }
        Some(differences) => {
            let message = "it hinges on whether the first Machine still runs; plan against the cluster to see";
            comparison.doubts.extend([Reason::new(&FIRST_MACHINE_UNKNOWN, message), reason(differences)]);
        }
        // Without its KubeadmConfig we can still show what the edit is.
        None if made.parts.missing.iter().any(|missing| missing.kind() == kinds::KUBEADM_CONFIG) => {
            let old = target.before.as_ref().map(|old| wanted(view, old).as_made(MachineRole::Joiner));
            let differences = old.map(|had| new.differences(&had)).filter(|found| !found.is_empty());
            comparison.doubts.extend(differences.map(reason));
        }
        None => {}
    }
}

pub(super) fn check_rollout_after(
    owner: &MachineOwner,
    target: &DesiredOwner,
    machine: &Machine,
    now: Timestamp,
    comparison: &mut Comparison,
) {
    comparison.check_rollout_after(owner, target, now, |after| {
        if after < now { machine.metadata.creation_timestamp.map(|created| created < after) } else { Some(false) }
    });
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
        let parts = MachineParts::read(view, machine);
        let had = MachineConfig {
            spec: parts.configuration.as_ref().map(|config| config.value["spec"].clone()),
            annotation: machine.annotation(kubeadm_config::ANNOTATION).map(String::from),
        };
        Self { version: machine.spec.version.clone(), configurations: vec![had], parts }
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
            parts: MachineParts::assumed(owner),
        }
    }
}

/// The controller makes no move while a Machine is unhealthy, unless that is the one it is about to delete.
fn failed_preflight(
    view: &ClusterView,
    owner: &MachineOwner,
    all: &[Assessment],
    has_surge: bool,
    ranking: &Ranking,
) -> Option<Hold> {
    // Once a Machine has been remediated, the rollout goes on.
    let may_be_remediated = |it: &Assessment| match it.remediation() {
        Some(fate) => fate != Fate::Held,
        // By a check that the input lacks.
        None => it.machine.condition("HealthCheckSucceeded") == Some(Truth::False),
    };
    let left: Vec<_> = all.iter().enumerate().filter(|(_, it)| !it.machine.is_deleting()).collect();
    let staying = left.iter().filter(|(_, it)| !may_be_remediated(it));
    let newest = staying.clone().map(|(_, it)| &it.machine).max_by(|a, b| a.age_order().cmp(&b.age_order()));
    if let Some(hold) = newest.and_then(|newest| fault_of_newest(view, owner, newest)) {
        return Some(hold);
    }
    let faults: Vec<_> = staying.filter_map(|(index, it)| Some((index, fault_of(view, owner, &it.machine)?))).collect();
    let (faulty, fault) = faults.first()?;

    let replicas = owner.replicas.value;
    let deletes_first = left.len() > replicas || (left.len() == replicas && !has_surge);
    let is_next = || order::next_to_go(&left, ranking).contains(faulty);
    if faults.len() == 1 && deletes_first && is_next() { None } else { Some(fault.clone()) }
}
