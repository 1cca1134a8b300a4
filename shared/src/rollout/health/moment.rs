//! A Cluster's Machines and the checks that select them, before or after the change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use super::symptoms::Readiness;
use super::tags::{LabelIndex, Pick, Tags};
use crate::base::kinds::{CLUSTER, MACHINE};
use crate::load::model::ClusterSpec;
use crate::load::owners::{DesiredOwner, HealthCheck, MachineOwner};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::machine::Machine;
use crate::rollout::verdict::OwnerPlan;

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
}

/// A check and the Machines that it selects.
pub(super) struct Watch<'m> {
    pub check: &'m HealthCheck,
    pub subjects: Vec<Pick>,
}

impl Watch<'_> {
    /// The numbers of unhealthy Machines at which it acts.
    pub fn acts_at(&self) -> RangeInclusive<usize> {
        self.check.limit.among(self.subjects.len())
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
        let cluster = view.states.before.get(CLUSTER, &view.key.namespace, &view.key.name);
        let is_paused = cluster.is_some_and(|cluster| ClusterSpec::of(cluster).is_paused);
        let mut moment = Self::new(view, false, is_paused);
        let as_it_was = |machine: &'m Machine| edited.get(machine.name()).unwrap_or(machine);
        for (target, plan) in view.targets.iter().zip(plans) {
            moment.add_family(target, target.before.as_ref(), plan.assessments.len());
            for it in &plan.assessments {
                let subject = moment.subject(as_it_was(&it.machine), None, target.before.as_ref());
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
            moment.add_family(target, target.after.as_ref(), plan.assessments.len());
            for (index, it) in plan.assessments.iter().enumerate() {
                let subject = moment.subject(&it.machine, target.before.as_ref(), Some(target.latest()));
                let is_outdated = !it.against.outdated.is_empty();
                let is_due = is_outdated || plan.surplus.chosen.contains(&index);
                let is_leaving = target.after.is_none() || (is_due && plan.hold.is_none());
                moment.subjects.push(Subject { is_outdated, is_leaving, ..subject });
            }
        }
        moment.completed(others.iter(), checks)
    }

    fn new(view: &'m ClusterView, is_after: bool, is_paused: bool) -> Self {
        let (subjects, families, watches) = Default::default();
        let readiness = Readiness::of(view.cluster.map(|cluster| &**cluster));
        Self { view, is_after, is_paused, readiness, subjects, families, watches }
    }

    fn add_family(&mut self, target: &'m DesiredOwner, owner: Option<&'m MachineOwner>, machines: usize) {
        let subjects = self.subjects.len()..self.subjects.len() + machines;
        self.families.extend(owner.map(|owner| Family { target, owner, subjects }));
    }

    fn subject(
        &self,
        machine: &'m Machine,
        former: Option<&MachineOwner>,
        owner: Option<&'m MachineOwner>,
    ) -> Subject<'m> {
        let tags = Tags::of(machine, &self.view.key.name, former, owner);
        Subject { machine, owner, tags, is_outdated: false, is_leaving: false, watched_by: Vec::new() }
    }

    fn completed(mut self, others: impl Iterator<Item = &'m Machine>, checks: &'m [HealthCheck]) -> Self {
        for machine in others {
            self.subjects.push(self.subject(machine, None, None));
        }
        let labels = LabelIndex::new(self.subjects.iter().map(|subject| &subject.tags).collect());
        for check in checks {
            let mut subjects = labels.select(&check.selector);
            subjects.retain(|pick| !self.subjects[pick.index].tags.is_exempt);
            self.watches.push(Watch { check, subjects });
        }
        for (index, watch) in self.watches.iter().enumerate() {
            for pick in &watch.subjects {
                self.subjects[pick.index].watched_by.push(Pick { index, ..*pick });
            }
        }
        self
    }
}
