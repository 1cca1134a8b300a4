//! The steps of an upgrade short of its target. The controller generates and writes a group at each, and may fail there.

use super::reconcile::Reconcile;
use super::reconcile_errors::{self, Stop};
use super::role::Group;
use crate::load::model::KubernetesVersion;
use crate::load::owners::Hold;

pub(super) struct Chain<'p> {
    reconcile: &'p Reconcile<'p>,
    /// Every group has been tried at this version already.
    target: KubernetesVersion,
    /// What holds the whole Cluster once a step has failed.
    pub hold: Option<Hold>,
    pub stops: Vec<Stop>,
}

impl<'p> Chain<'p> {
    pub fn new(reconcile: &'p Reconcile<'p>, target: KubernetesVersion) -> Self {
        Self { reconcile, target, hold: None, stops: Vec::new() }
    }

    /// Whether the group can be given this version.
    pub fn admits(&mut self, group: Group<'p>, version: &KubernetesVersion) -> bool {
        if *version == self.target {
            return true;
        }
        let stops = match self.reconcile.step(group, &version.to_string()) {
            Ok(step) => step.refusals.into_iter().map(Stop::at).collect(),
            Err(failure) => vec![reconcile_errors::of_failure(self.reconcile, group, failure)],
        };
        if stops.is_empty() {
            return true;
        }
        self.stops = stops.into_iter().map(|stop: Stop| stop.at_step(version)).collect();
        self.hold = Some(Hold::StepFails { group: group.to_string(), version: version.clone() });
        false
    }
}
