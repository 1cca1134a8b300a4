//! Whether a rollout will finish: what keeps an owner's new Machines from being made or from coming up.

mod clones;
mod cloud;
mod demand;
mod flags;
mod obstacle;
mod removed;
mod secrets;
mod skew;
mod support;
mod workers_left;

pub(crate) use support::unsupported_versions;
pub(super) use workers_left::no_workers_left;

use self::demand::Demand;
use self::flags::Duty;
use self::obstacle::{Cause, Configuration, Obstacle};
use self::secrets::Secrets;
use super::cluster_view::{ClusterView, place};
use super::owner_plan::OwnerPlan;
use super::{preflight, start_up};
use crate::base::kinds::SECRET;
use crate::base::labels::TOPOLOGY_OWNED;
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::owners::{ClusterKey, DesiredOwner, DesiredOwners, Hold, MachineOwner, Matching, OwnerRole};
use crate::load::state::State;
use crate::report::codes::readiness::{BOOTSTRAP_SECRET_MISSING, CLONE_REFUSED, REMOVED_FLAG};
use crate::report::codes::rollout::VERSION_CHANGED;
use crate::report::{Finding, OwnerRef, Reason, Severity};

/// What the workers' rules need to know of the control plane.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Plane {
    #[default]
    KeepsItsVersion,
    Upgrades,
    /// It has a new version, at which no Machine comes up.
    Stalls,
}

/// Adds its findings to the plan, and holds an owner that is sure to get no new Machine. The control plane comes first.
pub(super) fn check(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan, plane: &mut Plane) {
    let Some(owner) = &target.after else { return };
    if *plane == Plane::Stalls
        && Demand::of(target, plan) == Demand::Certain
        && let Some(hold) = preflight::behind_upgrade(view, owner)
    {
        demand::stop(owner, plan, hold);
    }
    let demand = Demand::of(target, plan);
    if demand != Demand::None {
        weigh(view, target, plan, demand);
    } else if may_be_touched(view, target) && !plan.has_no_machines {
        let found = in_configuration(view, target, configuration(view, owner).as_ref());
        let old = if found.is_empty() { Vec::new() } else { obstacles_before(view, target) };
        let caused = found.into_iter().filter(|it| !it.is_among(&old));
        plan.findings.extend(caused.map(|it| warning(view, owner, it, "can neither scale up nor heal")));
    }
    add_those_on_the_way(target, plan);

    if target.role != OwnerRole::ControlPlane {
        let issue = skew::check(view, target, plan, demand == Demand::Certain, *plane == Plane::Upgrades);
        return plan.findings.extend(issue.map(|issue| placed(view, &owner.resource, issue)));
    }
    let mut reasons = plan.assessments.iter().flat_map(|it| &it.against.outdated);
    let is_given_version = target.before.as_ref().is_some_and(|old| old.version() != owner.version());
    *plane = match plan.hold {
        Some(Hold::NoNewMachine(_)) if reasons.any(|it| it.code == VERSION_CHANGED.name) => Plane::Stalls,
        None if is_given_version => Plane::Upgrades,
        _ => Plane::KeepsItsVersion,
    };
}

/// Those of a plan's findings that say why new Machines may not come up.
pub(super) fn obstacles(target: &DesiredOwner, plan: &OwnerPlan) -> Vec<(OwnerRef, Finding)> {
    let owner = || OwnerRef { kind: target.latest().kind().name.into(), name: target.latest().name().into() };
    let codes = [&REMOVED_FLAG, &BOOTSTRAP_SECRET_MISSING, &CLONE_REFUSED].map(|code| code.name);
    let found = plan.findings.iter().filter(|finding| codes.contains(&finding.code.as_str()));
    found.map(|finding| (owner(), finding.clone())).collect()
}

/// What only an earlier step of the owner's upgrade has, at the first step that has it.
fn add_those_on_the_way(target: &DesiredOwner, plan: &mut OwnerPlan) {
    let mut told: Vec<_> = plan.findings.iter().map(|finding| finding.message.clone()).collect();
    for (version, finding) in &target.route.obstacles {
        if !told.contains(&finding.message) {
            told.push(finding.message.clone());
            let message = format!("at the upgrade's step {version}, {}", finding.message);
            plan.findings.push(Finding { message, ..finding.clone() });
        }
    }
}

/// The faults of each owner's configuration, for a check that judges no Machine.
pub(crate) fn lint(states: BeforeAfter, cluster: &ClusterKey, owners: DesiredOwners) -> Vec<Finding> {
    let view = ClusterView::new(states, cluster, owners);
    let mut findings = Vec::new();
    for target in &view.targets {
        let Some(owner) = &target.after else { continue };
        let obstacles = in_configuration(&view, target, configuration(&view, owner).as_ref());
        findings.extend(obstacles.into_iter().map(|it| warning(&view, owner, it, "gets no working Machine")));
    }
    findings
}

fn weigh(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan, demand: Demand) {
    let owner = target.latest();
    let mut obstacles = all_of(view, target);
    if obstacles.is_empty() {
        return;
    }
    let old = if has_witness(target, plan) { obstacles_before(view, target) } else { Vec::new() };
    for obstacle in obstacles.iter_mut().filter(|it| matches!(it.cause, Cause::Setting(..)) && it.is_among(&old)) {
        obstacle.unless = Some("its build accepts it, as those of the running Machines seem to");
    }
    // A provider's pool replaces its nodes in its own way.
    let can_hold = demand == Demand::Certain && owner.rules.matching != Matching::Provider;
    let mut hold = None;
    for obstacle in obstacles {
        if !can_hold || obstacle.unless.is_some() {
            plan.findings.push(warning(view, owner, obstacle, "gets no working Machine"));
            continue;
        }
        let FieldError { code, message, help, .. } = &obstacle.fault;
        let message = format!("no new Machine can come up: {message}");
        hold.get_or_insert(Reason { help: help.clone(), ..Reason::new(code, message) });
        // Whoever ignores the error doubts it, and the Machines that it holds would then go.
        plan.findings.push(finding(view, owner, obstacle, "gets no working Machine").into_blind_spot());
    }
    // The steps that an extension may put before this version would replace the Machines.
    if let Some(reason) = hold.filter(|_| !target.route.is_guessed) {
        demand::stop(owner, plan, Hold::NoNewMachine(reason.into()));
    }
}

fn configuration(view: &ClusterView, owner: &MachineOwner) -> Option<Configuration> {
    Configuration::of(owner, |reference| view.settled(reference))
}

fn all_of(view: &ClusterView, target: &DesiredOwner) -> Vec<Obstacle> {
    let owner = target.latest();
    let configuration = configuration(view, owner);
    let mut found = in_configuration(view, target, configuration.as_ref());
    if owner.rules.matching == Matching::Provider {
        return found;
    }
    if let Some(kubeadm) = configuration.as_ref().filter(|it| it.is_of("Kubeadm")) {
        found.extend(clones::of_kubeadm(view.states, kubeadm, target.before.is_none()));
    }
    let bootstrap = configuration.map(|it| it.object);
    let infrastructure = owner.infrastructure.value.as_ref().and_then(|reference| view.settled(reference));
    found.extend(bootstrap.iter().chain(&infrastructure).flat_map(|it| clones::of_template(view.states, it)));
    found
}

fn in_configuration(view: &ClusterView, target: &DesiredOwner, configuration: Option<&Configuration>) -> Vec<Obstacle> {
    obstacles_in(view, view.states.after, duty_of(target), target.latest(), configuration)
}

fn obstacles_before(view: &ClusterView, target: &DesiredOwner) -> Vec<Obstacle> {
    let Some(old) = &target.before else { return Vec::new() };
    let configuration = Configuration::of(old, |reference| Some(view.states.read(view.stored_before(reference)?)));
    obstacles_in(view, view.states.before, duty_of(target), old, configuration.as_ref())
}

fn obstacles_in(
    view: &ClusterView,
    state: &State,
    duty: Duty,
    owner: &MachineOwner,
    configuration: Option<&Configuration>,
) -> Vec<Obstacle> {
    let mut found = configuration.map(|it| flags::find(it, owner.version(), duty)).unwrap_or_default();
    found.extend(Secrets { states: view.states, state, namespace: &view.key.namespace }.find(owner, configuration));
    found
}

fn duty_of(target: &DesiredOwner) -> Duty {
    match (&target.role, &target.before) {
        (OwnerRole::ControlPlane, None) => Duty::StartControlPlane,
        (OwnerRole::ControlPlane, Some(_)) => Duty::JoinControlPlane,
        (OwnerRole::Workers(_), _) => Duty::Work,
    }
}

/// Spares the reading of configurations that the change cannot have broken.
fn may_be_touched(view: &ClusterView, target: &DesiredOwner) -> bool {
    let after = view.states.after;
    let template = target.latest().bootstrap.value.as_ref().and_then(|reference| view.stored_after(reference));
    after.has_lost_anything()
        || !after.of_kind(SECRET).is_empty()
        || (!target.is_unchanged() && target.latest().resource.object.is_some())
        || template.is_some_and(|template| view.states.is_edited(template))
}

/// Whether a Machine runs as the owner was before the change, which shows that Kubernetes took those flags.
fn has_witness(target: &DesiredOwner, plan: &OwnerPlan) -> bool {
    let Some(old) = &target.before else { return false };
    plan.assessments.iter().any(|it| {
        let is_as_wanted =
            it.machine.spec.version == old.version() && it.against.outdated.iter().all(|reason| !reason.preexisting);
        it.machine.is_assumed() || (is_as_wanted && start_up::trouble(&it.machine).is_none())
    })
}

fn finding(view: &ClusterView, owner: &MachineOwner, obstacle: Obstacle, effect: &str) -> Finding {
    let Obstacle { object, fault, unless, .. } = obstacle;
    let who = if object.kind() == owner.kind() || is_generated(&owner.resource) {
        format!("the {}", owner.kind().name)
    } else {
        format!("{} {}", owner.kind().name, owner.name())
    };
    let unless = unless.map(|unless| format!(", unless {unless}")).unwrap_or_default();
    let message = format!("{}, so {who} {effect}{unless}", fault.message);
    placed(view, &object, FieldError { message, ..fault })
}

fn is_generated(resource: &ApiObject) -> bool {
    resource.object.is_none() || resource.value["metadata"]["labels"].get(TOPOLOGY_OWNED).is_some()
}

/// Nobody edits what a topology has generated, so its findings go to the Cluster even where it is stored.
fn placed(view: &ClusterView, resource: &ApiObject, issue: FieldError) -> Finding {
    let object = resource.object.clone().filter(|_| !is_generated(resource));
    place(view, &ApiObject { object, ..resource.clone() }, issue)
}

fn warning(view: &ClusterView, owner: &MachineOwner, obstacle: Obstacle, effect: &str) -> Finding {
    Finding { severity: Severity::Warning, ..finding(view, owner, obstacle, effect) }
}
