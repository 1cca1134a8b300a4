//! A Cluster's Machines and the checks that select them, before or after the change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use jiff::Timestamp;

use super::headcount::Leeway;
use super::tags::{Copying, LabelIndex, Pick, Tags};
use crate::base::kinds::MACHINE;
use crate::load::manifest::Object;
use crate::load::model::{Condition, Conditions, Truth};
use crate::load::owners::{Amount, DesiredOwner, HealthCheck, MachineOwner};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::machine::Machine;
use crate::rollout::machine_set::Set;
use crate::rollout::owner_plan::OwnerPlan;

pub(super) struct Moment<'m> {
    pub view: &'m ClusterView<'m>,
    pub is_after: bool,
    pub is_paused: bool,
    pub readiness: Readiness,
    /// In the same order at both moments: those of each target, then those that no target has.
    pub subjects: Vec<Subject<'m>>,
    pub families: Vec<Family<'m>>,
    pub watches: Vec<Watch<'m>>,
}

pub(super) struct Subject<'m> {
    pub machine: &'m Machine,
    pub owner: Option<&'m MachineOwner>,
    /// The MachineSet between it and a MachineDeployment, if the input has that.
    pub set: Option<&'m MachineOwner>,
    pub tags: Tags,
    pub is_outdated: bool,
    /// Whether a rollout or a scale-down takes it, whatever its health is.
    pub is_leaving: bool,
    /// The watches that select it.
    pub watched_by: Vec<Pick>,
}

/// An owner and its Machines.
pub(super) struct Family<'m> {
    pub target: &'m DesiredOwner,
    pub owner: &'m MachineOwner,
    pub subjects: Range<usize>,
    leeway: Leeway,
}

/// A check and the Machines that it selects.
pub(super) struct Watch<'m> {
    pub check: &'m HealthCheck,
    pub subjects: Vec<Pick>,
    pub leeway: Leeway,
}

impl Watch<'_> {
    /// The numbers of unhealthy Machines at which it acts.
    pub fn acts_at(&self) -> RangeInclusive<usize> {
        self.check.limit.among(self.subjects.len())
    }

    /// The same, with as many Machines as it may ever select.
    pub fn may_act_at(&self) -> RangeInclusive<usize> {
        self.check.limit.among(self.subjects.len().saturating_add(self.leeway.growth()))
    }
}

/// The Machines that no owner's plan has. They count towards a check's limit.
pub(super) fn other_machines(view: &ClusterView, plans: &[OwnerPlan]) -> Vec<Machine> {
    let planned: BTreeSet<_> = plans.iter().flat_map(|plan| &plan.assessments).map(|it| it.machine.name()).collect();
    let members = view.states.after.of_cluster(&view.key.namespace, &view.key.name).iter();
    members.filter(|it| it.is(MACHINE) && !planned.contains(it.name())).map(Machine::read).collect()
}

/// The Machines that the apply writes to, as they were.
pub(super) fn before_edits(view: &ClusterView) -> BTreeMap<String, Machine> {
    let members = view.states.after.of_cluster(&view.key.namespace, &view.key.name).iter();
    let edited = members.filter(|it| it.is(MACHINE) && view.states.is_edited(it));
    edited.filter_map(|it| Some((it.name().into(), Machine::read(view.states.before.counterpart(it)?)))).collect()
}

impl<'m> Moment<'m> {
    pub fn before(
        view: &'m ClusterView,
        checks: &'m [HealthCheck],
        plans: &'m [OwnerPlan],
        others: &'m [Machine],
        edited: &'m BTreeMap<String, Machine>,
    ) -> Self {
        let mut moment = Self::new(view, false, view.was_paused);
        let as_it_was = |machine: &'m Machine| edited.get(machine.name()).unwrap_or(machine);
        for (target, plan) in view.targets.iter().zip(plans) {
            let owner = target.before.as_ref();
            moment.add_family(target, owner, plan.assessments.len(), Leeway::before(target, plan));
            for (index, it) in plan.assessments.iter().enumerate() {
                let set = plan.set_of(index).filter(|set| !set.is_stand_in()).and_then(|set| set.before.as_ref());
                let running = owner.filter(|owner| !owner.is_paused || set.is_none());
                let copyings: Vec<_> =
                    set.into_iter().chain(running).map(|template| Copying { former: None, template }).collect();
                let subject = Subject { set, ..moment.subject(as_it_was(&it.machine), owner, &copyings) };
                let is_outdated = it.against.outdated.iter().any(|reason| reason.preexisting);
                moment.subjects.push(Subject {
                    is_outdated,
                    is_leaving: is_outdated && plan.hold.is_none(),
                    ..subject
                });
            }
        }
        moment.completed(others.iter().map(as_it_was), checks)
    }

    pub fn after(
        view: &'m ClusterView,
        checks: &'m [HealthCheck],
        plans: &'m [OwnerPlan],
        others: &'m [Machine],
    ) -> Self {
        let mut moment = Self::new(view, true, view.cluster_spec.is_paused);
        for (target, plan) in view.targets.iter().zip(plans) {
            moment.add_family(target, target.after.as_ref(), plan.assessments.len(), Leeway::after(target, plan));
            for (index, it) in plan.assessments.iter().enumerate() {
                let set = plan.set_of(index);
                let subject = moment.subject(&it.machine, Some(target.latest()), &copyings(target, set));
                let set = set.filter(|set| !set.is_stand_in()).map(|set| &set.owner);
                let is_outdated = !it.against.outdated.is_empty();
                let is_leaving = target.after.is_none() || plan.may_take(index);
                moment.subjects.push(Subject { set, is_outdated, is_leaving, ..subject });
            }
        }
        moment.completed(others.iter(), checks)
    }

    fn new(view: &'m ClusterView, is_after: bool, is_paused: bool) -> Self {
        let (subjects, families, watches) = Default::default();
        let readiness = Readiness::of(view.cluster.map(|cluster| &**cluster));
        Self { view, is_after, is_paused, readiness, subjects, families, watches }
    }

    fn add_family(
        &mut self,
        target: &'m DesiredOwner,
        owner: Option<&'m MachineOwner>,
        machines: usize,
        leeway: Leeway,
    ) {
        let subjects = self.subjects.len()..self.subjects.len() + machines;
        self.families.extend(owner.map(|owner| Family { target, owner, subjects, leeway }));
    }

    fn subject(&self, machine: &'m Machine, owner: Option<&'m MachineOwner>, copyings: &[Copying]) -> Subject<'m> {
        let tags = Tags::of(machine, &self.view.key.name, owner, copyings);
        Subject { machine, owner, set: None, tags, is_outdated: false, is_leaving: false, watched_by: Vec::new() }
    }

    fn completed(mut self, others: impl Iterator<Item = &'m Machine>, checks: &'m [HealthCheck]) -> Self {
        for machine in others {
            self.subjects.push(self.subject(machine, None, &[]));
        }
        let labels = LabelIndex::new(self.subjects.iter().map(|subject| &subject.tags).collect());
        for check in checks {
            let mut subjects = labels.select(&check.selector);
            subjects.retain(|pick| !self.subjects[pick.index].tags.is_exempt);
            self.watches.push(Watch { check, subjects, leeway: Leeway::default() });
        }
        for (index, watch) in self.watches.iter().enumerate() {
            for pick in &watch.subjects {
                self.subjects[pick.index].watched_by.push(Pick { index, ..*pick });
            }
        }
        self.add_leeway();
        self
    }

    /// Goes by the owners' templates, so that a pool with no Machine yet counts too.
    fn add_leeway(&mut self) {
        let open: Vec<_> = self.families.iter().filter(|family| family.leeway != Leeway::default()).collect();
        let next_machine = |family: &&Family| {
            let as_paused = family.target.before.as_ref().filter(|_| family.owner.is_paused);
            Tags::of_next(&self.view.key.name, as_paused.unwrap_or(family.owner))
        };
        let tags: Vec<_> = open.iter().map(next_machine).collect();
        let labels = LabelIndex::new(tags.iter().collect());
        for watch in &mut self.watches {
            for pick in labels.select(&watch.check.selector).iter().filter(|pick| !tags[pick.index].is_exempt) {
                watch.leeway.add(open[pick.index].leeway, pick.is_certain);
            }
        }
    }
}

/// A Machine gets its set's metadata. A MachineDeployment writes its own over that, unless it has the paused annotation.
fn copyings<'a>(target: &'a DesiredOwner, set: Option<&'a Set>) -> Vec<Copying<'a>> {
    let of_owner = Copying { former: target.before.as_ref(), template: target.latest() };
    let Some(set) = set else { return vec![of_owner] };
    let of_set = Copying { former: set.before.as_ref(), template: &set.owner };
    if of_owner.template.is_paused {
        vec![of_set]
    } else if set.is_stand_in() {
        vec![of_owner]
    } else if of_owner.former.is_some_and(|former| former.is_paused) {
        // The set still has what the template had when the pause began.
        vec![of_set, Copying { former: of_set.former, ..of_owner }]
    } else {
        vec![of_set, of_owner]
    }
}

/// How far a Cluster has come up. One that does not say is taken to run.
pub(super) struct Readiness {
    pub is_infrastructure_ready: bool,
    pub is_initialized: bool,
    pub since: Option<Timestamp>,
}

impl Readiness {
    pub fn of(cluster: Option<&Object>) -> Self {
        let conditions = cluster.map(|cluster| Conditions::of(&cluster.status())).unwrap_or_default();
        let steps = ["InfrastructureReady", "ControlPlaneInitialized"].map(|name| conditions.get(name));
        let [is_infrastructure_ready, is_initialized] = steps.map(|it| it.is_none_or(|it| it.status == Truth::True));
        Self { is_infrastructure_ready, is_initialized, since: steps.into_iter().filter_map(true_since).max() }
    }
}

pub(super) fn true_since(condition: Option<&Condition>) -> Option<Timestamp> {
    condition.filter(|it| it.status == Truth::True)?.since()
}

/// How many Machines the owner remediates at a time. A percentage is of its replicas, rounded up.
pub(super) fn in_flight(owner: &MachineOwner) -> usize {
    match owner.max_in_flight {
        _ if !owner.kind().owns_workers() => 1,
        Some(Amount::Count(count)) => count,
        Some(Amount::Percent(percent)) => percent.saturating_mul(owner.replicas.value.max(1)).div_ceil(100),
        None => usize::MAX,
    }
}
