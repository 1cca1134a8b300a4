//! What the timeline needs to know of an owner, beside the verdicts on its Machines.

use std::collections::BTreeSet;

use super::assessment::Assessment;
use super::cluster_view::ClusterView;
use super::machine::{Machine, Truth};
use super::owner_plan::{Limits, OwnerPlan};
use super::remediation::Fate;
use super::{boot_time, hosts, preflight};
use crate::base::kinds::{MACHINE, MACHINE_POOL};
use crate::base::labels::CLONED_FROM_NAME;
use crate::load::model::KubernetesVersion;
use crate::load::owners::{Amount, DesiredOwner, MachineOwner, OwnerRole, Route};
use crate::report::Seconds;

#[derive(Default)]
pub(crate) struct Motion {
    pub kind: String,
    pub name: String,
    pub is_control_plane: bool,
    pub is_new: bool,
    pub former_version: Option<String>,
    pub version: Option<String>,
    /// The version that its topology keeps from it.
    pub awaited_version: Option<String>,
    pub route: Route,
    pub wait: PlaneWait,
    /// `None` when nothing says how fast its provider replaces nodes.
    pub limits: Option<Limits>,
    /// Today's Machines, and those of them that are available until a rollout takes them.
    pub machines: usize,
    pub available: usize,
    pub replicas: usize,
    /// Its Machines beyond the replicas, which use up its surge.
    pub surplus: usize,
    /// The Machines that go before a successor is made, whatever the strategy is.
    pub gone_first: usize,
    /// The Machines that may come beyond those that the verdicts count.
    pub uncounted: usize,
    /// The Machines that it has yet to make for an upgrade that is under way.
    pub behind: usize,
    /// The names of the Machines whose successor cannot have their host.
    pub rehoused: BTreeSet<String>,
    /// The kind and name of what its Machines are made from.
    pub template: Option<(String, String)>,
    pub boot_time: Option<Seconds>,
}

/// Whether a preflight check makes workers wait for their control plane's upgrade.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum PlaneWait {
    #[default]
    Never,
    /// They may begin if their own edit is stored first.
    OnceItHasBegun,
    Always,
}

impl Motion {
    pub(super) fn of(view: &ClusterView, target: &DesiredOwner, plan: &OwnerPlan) -> Self {
        let owner = target.latest();
        let machines = || plan.assessments.iter().map(|it| &it.machine);
        let is_new = |it: &&Machine| {
            it.metadata.creation_timestamp == Some(view.states.now)
                && view.states.before.get(MACHINE, &view.key.namespace, it.name()).is_none()
        };
        let newcomers = machines().filter(is_new).count();
        let present = plan.assessments.len() - newcomers;
        let today = target.autoscaled.map_or(present, |size| size.min.min(present));
        let replicas = target.after.as_ref().map_or(0, |after| after.replicas.value);
        let is_sized_by_autoscaler = target.autoscaled.is_some() && !target.is_pinned;
        // One stand-in may speak for a whole pool.
        let is_share_unknown = matches!(owner.max_surge, Some(Amount::Percent(_)))
            && (target.unseen_size.is_some() || target.autoscaled.is_some_and(|size| present < size.max));
        let is_at_rest = plan.lacking(target) == 0
            && newcomers == 0
            && !target.is_pinned
            && plan.overruled.is_empty()
            && plan.assessments.iter().all(is_at_rest);
        let staying = plan.assessments.iter().enumerate().filter(|(index, _)| !plan.surplus.chosen.contains(index));
        let awaited = target.waiting.as_ref().filter(|(_, hold)| hold.is_for_upgrade());
        Self {
            kind: owner.kind().name.into(),
            name: owner.name().into(),
            is_control_plane: target.role == OwnerRole::ControlPlane,
            is_new: target.before.is_none(),
            former_version: target.before.as_ref().and_then(|before| before.version.value.clone()),
            version: owner.version.value.clone(),
            awaited_version: awaited.and_then(|(wanted, _)| wanted.version.value.clone()),
            route: if target.after.is_some() { target.route.clone() } else { Route::default() },
            wait: if is_at_rest { PlaneWait::Never } else { wait(view, target) },
            limits: Some(plan.limits).filter(|_| !plan.has_no_pace && !is_share_unknown),
            machines: today,
            available: plan.assessments.iter().filter(|it| is_available(it)).count().min(today),
            replicas: if is_sized_by_autoscaler { today } else { replicas },
            surplus: if target.autoscaled.is_some() { today } else { present }.saturating_sub(replicas),
            gone_first: staying.filter(|(_, it)| goes_anyway(it) && it.against.outdated.is_empty()).count(),
            uncounted: newcomers + if target.is_pinned { replicas.min(present).saturating_sub(today) } else { 0 },
            behind: target.before.as_ref().filter(|_| !target.route.legs.is_empty()).map_or(0, |it| behind(it, plan)),
            rehoused: hosts::rehoused(view, target, plan),
            template: if is_at_rest { None } else { template(view, owner) },
            boot_time: boot_time::of(machines()),
        }
    }

    /// For a Machine that has no owner, and that the change itself makes.
    pub(super) fn of_new_machine(name: &str) -> Self {
        Self { kind: MACHINE.name.into(), name: name.into(), uncounted: 1, ..Self::default() }
    }
}

fn is_at_rest(it: &Assessment) -> bool {
    it.against.outdated.is_empty() && it.against.scheduled_for.is_none() && !goes_anyway(it)
}

fn goes_anyway(it: &Assessment) -> bool {
    it.machine.is_deleting() || it.remediation() == Some(Fate::Certain)
}

fn is_available(it: &Assessment) -> bool {
    it.machine.has_node() && !goes_anyway(it) && it.machine.condition("NodeHealthy").is_none_or(|it| it == Truth::True)
}

fn behind(owner: &MachineOwner, plan: &OwnerPlan) -> usize {
    let numbers = |version: &str| KubernetesVersion::parse_tolerant(version).map(|it| it.numbers());
    let lags = |it: &Machine| {
        it.spec.version != owner.version()
            && numbers(&it.spec.version).zip(numbers(owner.version())).is_some_and(|(has, wanted)| has < wanted)
    };
    let staying = plan.assessments.iter().map(|it| &it.machine).filter(|it| !it.is_deleting());
    let (lagging, current): (Vec<&Machine>, Vec<&Machine>) = staying.partition(|it| lags(it));
    owner.replicas.value.saturating_sub(current.len()).min(lagging.len())
}

/// A topology gives its own workers their turns.
fn wait(view: &ClusterView, target: &DesiredOwner) -> PlaneWait {
    let workers = target.latest();
    let Some((plane, _)) = view.control_plane().and_then(DesiredOwner::both) else { return PlaneWait::Never };
    let is_checked = target.role == OwnerRole::Workers(None)
        && workers.kind() != MACHINE_POOL
        && preflight::waits_for_upgrade(view, workers, plane);
    let minor = |owner: &MachineOwner| KubernetesVersion::parse_tolerant(owner.version()).map(|it| it.minor());
    match is_checked {
        false => PlaneWait::Never,
        true if minor(workers) > minor(plane) && preflight::minds_skew(view, workers) => PlaneWait::Always,
        true => PlaneWait::OnceItHasBegun,
    }
}

/// A topology's copy is named after the template of its class, which is the one that people know.
fn template(view: &ClusterView, owner: &MachineOwner) -> Option<(String, String)> {
    let reference = owner.infrastructure.value.as_ref()?;
    let origin = view.settled(reference).and_then(|copy| copy.annotation(CLONED_FROM_NAME).map(String::from));
    Some((reference.kind().name.into(), origin.unwrap_or_else(|| reference.name.clone())))
}
