//! The order of an upgrade: it is played through, until every owner has the version or nothing more can move.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;

use super::chain::{Chain, Tried};
use super::holds::{blocking_hook, concurrency, deferral};
use super::reconcile::{GroupStep, Reconcile};
use super::reconcile_errors::Stop;
use super::role::Group;
use super::stalls::{Fate, Stalls};
use super::upgrade_plan::{Plan, Planner};
use crate::load::field_error::FieldError;
use crate::load::model::{KubernetesVersion, WorkerKind};
use crate::load::owners::{Hold, Leg};
use crate::report::codes::topology::{CHAINED_UPGRADE, UPGRADE_HELD, UPGRADE_PLAN_INVALID};
use crate::report::{Finding, Reason};

pub(super) const VERSION: &str = "spec.topology.version";

/// How far an upgrade gets.
#[derive(Default)]
pub(super) struct Upgrade {
    /// The steps, by index, whose owners move and then stay short of the topology's version.
    pub short_of_target: Vec<(usize, KubernetesVersion)>,
    pub findings: Vec<Finding>,
    /// Why a step on the way fails, and whether any owner moves before that.
    pub stops: Vec<Stop>,
    pub has_begun: bool,
}

/// An owner that has a version.
struct Member<'p> {
    /// Of its step.
    index: usize,
    group: Group<'p>,
    version: KubernetesVersion,
    /// The versions that it has been given.
    taken: Vec<Leg>,
    obstacles: Vec<(KubernetesVersion, Finding)>,
    /// What holds those that wait for it, while it is upgrading and does not finish.
    stall: Option<Hold>,
    stall_once_moved: Option<Hold>,
    is_refused: bool,
    /// Why it did not move when it was last its turn.
    hold: Option<Hold>,
    /// Whether another owner's upgrade came before its first turn.
    is_delayed: bool,
}

struct Sequence<'p> {
    reconcile: &'p Reconcile<'p>,
    planner: Planner<'p>,
    plane: Member<'p>,
    workers: Vec<Member<'p>>,
    has_moved: bool,
    chain: Chain<'p>,
    /// Counts the turns of the control plane and of the workers.
    phase: usize,
}

/// Gives a hold to each step whose owner never gets its turn. The error is a plan that fails before anything moves.
/// With `fails_at_target`, some of `steps` are at the version that their owner has.
pub(super) fn play<'p>(
    reconcile: &'p Reconcile<'p>,
    steps: &mut [GroupStep],
    fails_at_target: bool,
) -> Result<Upgrade, FieldError> {
    let cluster = &reconcile.new.cluster;
    let Some(target) = KubernetesVersion::parse_tolerant(&cluster.topology.version) else {
        return Ok(Upgrade::default());
    };
    let is_new = |step: &GroupStep| step.existing.is_none() && matches!(step.group, Group::Worker(..));
    if !steps.iter().any(|step| step.is_pending(cluster) || is_new(step)) {
        return Ok(Upgrade::default());
    }

    let stalls = Stalls::of(reconcile, steps);
    let members = steps.iter().enumerate().filter_map(|(index, step)| Member::of(index, step, &stalls));
    let (mut planes, workers): (Vec<_>, Vec<_>) = members.partition(|it| it.group == Group::ControlPlane);
    let class = reconcile.new.blueprint.class();
    let ask = |plane: &KubernetesVersion, workers: Option<&KubernetesVersion>| reconcile.planned(plane, workers);
    let planner = Planner::new(class, reconcile.states.installation, target.clone(), !planes.is_empty(), &ask);
    let plane = planes.pop().unwrap_or_else(|| Member::at(0, Group::ControlPlane, target));

    // The first plan counts the workers that are about to be deleted too.
    let versions =
        reconcile.current.workers().filter_map(|(_, it)| KubernetesVersion::parse_tolerant(it.owner.version()));
    planner.plan(&plane.version, versions.collect::<Vec<_>>().iter()).map_err(invalid_plan)?;

    let chain = Chain::new(reconcile, (!fails_at_target).then(|| planner.target.clone()));
    let mut sequence = Sequence { reconcile, planner, plane, workers, has_moved: false, chain, phase: 0 };
    let mut upgrade = Upgrade::default();
    let wait = match sequence.run() {
        Ok(wait) => wait,
        Err(why) if !sequence.has_moved => return Err(invalid_plan(why)),
        Err(why) => {
            upgrade.findings.push(invalid_plan(why).on(&cluster.object).into_blind_spot());
            Some(Hold::InvalidPlan)
        }
    };
    upgrade.findings.extend(sequence.note(wait.as_ref()));
    for step in steps.iter_mut().filter(|step| is_new(step)) {
        (step.hold, step.is_delayed) = (wait.clone(), stalls.is_upgrading || !sequence.plane.taken.is_empty());
        step.route.created_in =
            sequence.plane.taken.last().map_or(usize::from(stalls.is_upgrading), |leg| leg.phase + 1);
    }
    for member in std::iter::once(&sequence.plane).chain(&sequence.workers) {
        if member.version == sequence.planner.target && member.taken.is_empty() {
            continue;
        }
        let step = &mut steps[member.index];
        step.is_delayed = member.is_delayed || stalls.is_upgrading;
        (step.route.legs, step.route.is_guessed) = (member.taken.clone(), sequence.planner.asks_extension());
        step.route.obstacles.clone_from(&member.obstacles);
        if member.taken.is_empty() {
            step.hold = member.hold.clone().or_else(|| wait.clone());
            step.doubts_of_hold.extend(sequence.doubt_of_extension(member));
        } else if member.version != sequence.planner.target {
            upgrade.short_of_target.push((member.index, member.version.clone()));
            step.route.stop =
                member.hold.clone().or_else(|| wait.clone()).map(|hold| (sequence.planner.target.clone(), hold));
        }
    }
    Ok(Upgrade { stops: sequence.chain.stops, has_begun: sequence.has_moved, ..upgrade })
}

fn invalid_plan(why: String) -> FieldError {
    let message = format!("the topology controller refuses its upgrade plan, and stops reconciling: {why}");
    FieldError::new(&UPGRADE_PLAN_INVALID, FieldPath::of(VERSION), message)
        .help("choose a later version, at most one minor on unless the class lists every minor on the way")
}

impl Sequence<'_> {
    /// Gives what the owners wait for when the control plane does not end up stable at the topology's version.
    fn run(&mut self) -> Result<Option<Hold>, String> {
        loop {
            capi_check_go::budget::step();
            let plan = self.planner.plan(&self.plane.version, self.workers.iter().map(|it| &it.version))?;
            if self.plane.stall.is_some() {
                return Ok(self.plane.stall.clone());
            }
            self.phase += 1;
            let is_plane_done = self.plane.version == self.planner.target;
            if is_plane_done || plan.workers.first() == Some(&self.plane.version) {
                let any_moved = self.move_workers(&plan)?;
                if self.chain.hold.is_some() {
                    return Ok(self.chain.hold.clone());
                } else if !any_moved {
                    return Ok(if is_plane_done { None } else { self.behind_lagging_worker() });
                }
            } else if let Some(hold) = self.hold_of_plane() {
                return Ok(Some(hold));
            } else if !self.may_begin() || !self.plane.try_step(&mut self.chain, &plan.control_plane[0]) {
                return Ok(self.chain.hold.clone());
            } else {
                let leg = Leg { version: plan.control_plane[0].clone(), phase: self.phase, slots: 1 };
                self.has_moved |= self.plane.take(leg, self.has_moved);
            }
        }
    }

    fn may_begin(&mut self) -> bool {
        for worker in self.workers.iter().filter(|it| !self.has_moved && it.version != self.planner.target) {
            self.chain.try_waiting(worker.group, &worker.version);
        }
        self.chain.hold.is_none()
    }

    fn hold_of_plane(&self) -> Option<Hold> {
        let stall = self.workers.iter().find_map(|worker| worker.stall.clone());
        stall.or_else(|| blocking_hook(self.reconcile, &self.reconcile.new.cluster))
    }

    fn behind_lagging_worker(&self) -> Option<Hold> {
        let mut lagging = self.workers.iter().filter(|worker| worker.version != self.plane.version);
        lagging.find_map(|worker| match worker.hold.clone()? {
            hold @ (Hold::Deferred | Hold::HeldBy { .. }) => Some(behind(worker.group, hold.reason())),
            hold => Some(hold),
        })
    }

    /// Whether any moved. Each kind has its own slots, and a worker that does not finish keeps one for good.
    fn move_workers(&mut self, plan: &Plan) -> Result<bool, String> {
        let cluster = &self.reconcile.new.cluster;
        let (slots, mut any_moved) = (concurrency(cluster), false);
        for kind in WorkerKind::ALL {
            let is_of_kind = |worker: &Member| matches!(worker.group, Group::Worker(own, _) if own == kind);
            let of_kind = self.workers.iter().filter(|it| is_of_kind(it));
            let mut stalled: BTreeMap<_, _> = of_kind.filter_map(|it| Some((it.index, it.stall.clone()?))).collect();
            for worker in self.workers.iter_mut().filter(|it| is_of_kind(it) && it.version != self.planner.target) {
                worker.hold = deferral(cluster, worker.group);
                if worker.hold.is_none() && stalled.len() >= slots {
                    worker.hold = stalled.get(&worker.index).or(stalled.values().next()).cloned();
                }
                if worker.hold.is_some() {
                    continue;
                }
                let Some(next) = plan.workers.first() else {
                    return Err(format!("no steps lead the workers to {}", self.planner.target));
                };
                if worker.version == *next {
                    continue;
                }
                if !worker.try_step(&mut self.chain, next) {
                    return Ok(any_moved);
                }
                any_moved |= worker.take(Leg { version: next.clone(), phase: self.phase, slots }, self.has_moved);
                self.has_moved |= any_moved;
                match worker.stall.clone() {
                    Some(stall) => stalled.insert(worker.index, stall),
                    None => stalled.remove(&worker.index),
                };
            }
        }
        Ok(any_moved)
    }

    /// An extension may have a worker catch up with the control plane before that moves on.
    fn doubt_of_extension(&self, member: &Member) -> Option<Reason> {
        let may_go_first =
            self.planner.asks_extension() && member.hold.is_none() && member.version != self.plane.version;
        let is_deferred = || deferral(&self.reconcile.new.cluster, member.group).is_some();
        let message = "the class's extension decides whether it is upgraded before the control plane goes on";
        (may_go_first && !is_deferred()).then(|| Reason::new(&UPGRADE_HELD, message))
    }

    fn note(&self, wait: Option<&Hold>) -> Option<Finding> {
        let stops: Vec<_> = self.plane.taken.iter().map(|leg| leg.version.to_string()).collect();
        let message = match wait {
            Some(hold) if !stops.is_empty() && self.plane.version != self.planner.target => {
                format!("the control plane goes to {}, and no further: {hold}", stops.join(", "))
            }
            _ if stops.len() > 1 => {
                format!("the control plane is replaced {} times, for {}", stops.len(), stops.join(", "))
            }
            _ => return None,
        };
        Some(FieldError::new(&CHAINED_UPGRADE, FieldPath::of(VERSION), message).on(&self.reconcile.new.cluster.object))
    }
}

impl<'p> Member<'p> {
    fn at(index: usize, group: Group<'p>, version: KubernetesVersion) -> Self {
        let (taken, obstacles, stall, stall_once_moved, hold, is_refused, is_delayed) = Default::default();
        Self { index, group, version, taken, obstacles, stall, stall_once_moved, is_refused, hold, is_delayed }
    }

    fn of(index: usize, step: &GroupStep<'p>, stalls: &Stalls) -> Option<Self> {
        let stall = |found: &BTreeMap<usize, Fate>| Some(behind(step.group, found.get(&index)?.stall.clone()?));
        Some(Self {
            stall: stall(&stalls.now),
            stall_once_moved: stall(&stalls.once_moved),
            is_refused: !step.refusals.is_empty(),
            ..Self::at(index, step.group, KubernetesVersion::parse_tolerant(step.version()?)?)
        })
    }

    /// False when the Cluster's upgrade ends here.
    fn try_step(&mut self, chain: &mut Chain<'p>, version: &KubernetesVersion) -> bool {
        if self.is_refused {
            return true;
        }
        match chain.try_step(self.group, version, !self.taken.is_empty() && self.stall.is_none()) {
            Tried::AsAtTarget => {}
            Tried::Finishes(obstacles) => {
                self.stall_once_moved = None;
                self.obstacles.extend(obstacles.into_iter().map(|finding| (version.clone(), finding)));
            }
            Tried::Stalls(why) => self.stall_once_moved = Some(behind(self.group, why)),
            Tried::Fails => return false,
        }
        true
    }

    /// Whether it gets the version. One that is refused takes its turn again at every reconcile.
    fn take(&mut self, leg: Leg, is_delayed: bool) -> bool {
        self.is_delayed |= is_delayed;
        if self.is_refused {
            self.stall = Some(Hold::BehindRefusal { group: self.group.to_string() });
            self.hold = self.stall.clone();
            return false;
        }
        self.version = leg.version.clone();
        self.taken.push(leg);
        self.stall = self.stall_once_moved.clone();
        true
    }
}

fn behind(group: Group, why: Reason) -> Hold {
    Hold::BehindUpgrade { group: group.to_string(), why: why.into() }
}
