//! The steps of an upgrade. At each the controller generates and writes a group, which may fail, or never finish.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;

use super::reconcile::{GroupStep, Reconcile};
use super::reconcile_errors::{self, Stop};
use super::role::Group;
use super::stalls::{self, Fate};
use crate::load::field_error::FieldError;
use crate::load::model::KubernetesVersion;
use crate::load::owners::Hold;
use crate::report::codes::topology::TOPOLOGY_BLOCKED;
use crate::report::{Code, Finding, Reason, Severity};

/// How an owner fares once it has a version. The error says why it cannot get it.
type Trial = Result<Fate, Vec<Stop>>;

pub(super) struct Chain<'p> {
    reconcile: &'p Reconcile<'p>,
    /// The topology's version, for as long as every step leads straight there. Each group has been tried at it already.
    known: Option<KubernetesVersion>,
    /// The control plane at the version that it was last tried at.
    plane: Option<GroupStep<'p>>,
    /// The workers at the version that they were last tried at, which is done for all of them at once.
    workers: Option<(KubernetesVersion, BTreeMap<Group<'p>, Trial>)>,
    /// What holds the whole Cluster once a step has failed.
    pub hold: Option<Hold>,
    pub stops: Vec<Stop>,
}

/// How a step turns out.
pub(super) enum Tried {
    AsAtTarget,
    /// With what may keep its new Machines from coming up.
    Finishes(Vec<Finding>),
    /// The owner gets the version, and its Machines stay as they are today.
    Stalls(Reason),
    Fails,
}

impl<'p> Chain<'p> {
    pub fn new(reconcile: &'p Reconcile<'p>, known: Option<KubernetesVersion>) -> Self {
        Self { reconcile, known, plane: None, workers: None, hold: None, stops: Vec::new() }
    }

    /// Workers that wait are generated at the version that they have, and a failure there stops the control plane too.
    pub fn try_waiting(&mut self, group: Group<'p>, version: &KubernetesVersion) {
        let Reconcile { old, new, .. } = *self.reconcile;
        let has_run =
            old.zip(new.cluster.target(group)).is_some_and(|(old, it)| old.blueprint.agrees_on(&new.blueprint, it));
        if !has_run && let Err(failure) = self.reconcile.generate(new, group, &version.to_string()) {
            self.fail(group, version, vec![reconcile_errors::of_failure(self.reconcile, group, failure)]);
        }
    }

    /// `has_moved` says whether earlier steps have replaced the group's Machines.
    pub fn try_step(&mut self, group: Group<'p>, version: &KubernetesVersion, has_moved: bool) -> Tried {
        self.known.take_if(|known| known != version);
        if self.known.is_some() {
            return Tried::AsAtTarget;
        }
        let trial =
            if group == Group::ControlPlane { self.try_plane(version) } else { self.try_worker(group, version) };
        let stops = match trial {
            Ok(Fate { stall: None, obstacles }) => return Tried::Finishes(obstacles),
            Ok(Fate { stall: Some(why), .. }) if !has_moved => return Tried::Stalls(why),
            // The verdicts are on today's Machines, which are gone by then, so no rule of theirs would tell of this.
            Ok(Fate { stall: Some(why), .. }) => vec![Stop::at(self.never_finishes(group, why))],
            Err(stops) => stops,
        };
        self.fail(group, version, stops);
        Tried::Fails
    }

    fn fail(&mut self, group: Group, version: &KubernetesVersion, stops: Vec<Stop>) {
        self.stops.extend(stops.into_iter().map(|stop| stop.at_step(version)));
        self.hold = Some(Hold::StepFails { group: group.to_string(), version: version.clone() });
    }

    fn try_plane(&mut self, version: &KubernetesVersion) -> Trial {
        let step = self.written(Group::ControlPlane, version)?;
        let fate = stalls::once_written(self.reconcile, &[&step]).remove(&0).unwrap_or_default();
        self.plane = Some(step);
        Ok(fate)
    }

    fn try_worker(&mut self, group: Group<'p>, version: &KubernetesVersion) -> Trial {
        if self.workers.as_ref().is_none_or(|(tried, _)| tried != version) {
            self.workers = Some((version.clone(), self.try_workers(version)));
        }
        self.workers.as_mut().and_then(|(_, trials)| trials.remove(&group)).unwrap_or_else(|| Ok(Fate::default()))
    }

    fn try_workers(&self, version: &KubernetesVersion) -> BTreeMap<Group<'p>, Trial> {
        let reconcile = self.reconcile;
        let (mut trials, mut written) = (BTreeMap::new(), Vec::new());
        let workers = reconcile.new.cluster.groups().filter(|group| matches!(group, Group::Worker(..)));
        for group in workers.filter(|group| reconcile.current.get(*group).is_some()) {
            match self.written(group, version) {
                Ok(step) => written.push(step),
                Err(stops) => drop(trials.insert(group, Err(stops))),
            }
        }
        let all: Vec<_> = written.iter().chain(&self.plane).collect();
        let mut fates = stalls::once_written(reconcile, &all);
        for (index, step) in written.iter().enumerate() {
            trials.insert(step.group, Ok(fates.remove(&index).unwrap_or_default()));
        }
        trials
    }

    fn written(&self, group: Group<'p>, version: &KubernetesVersion) -> Result<GroupStep<'p>, Vec<Stop>> {
        match self.reconcile.step(group, &version.to_string()) {
            Ok(step) if step.refusals.is_empty() => Ok(step),
            Ok(step) => Err(step.refusals.into_iter().map(Stop::at).collect()),
            Err(failure) => Err(vec![reconcile_errors::of_failure(self.reconcile, group, failure)]),
        }
    }

    fn never_finishes(&self, group: Group, why: Reason) -> Finding {
        let code = Code::find(&why.code).unwrap_or(&TOPOLOGY_BLOCKED);
        let message = format!("{group} does not finish: {}", why.message);
        let issue =
            FieldError { help: why.help, ..FieldError::new(code, FieldPath::of("spec.topology.version"), message) };
        Finding { severity: Severity::Error, ..issue.on(&self.reconcile.new.cluster.object) }
    }
}
