//! The way by which a topology leads one owner to what it will be.

use super::Hold;
use crate::load::model::KubernetesVersion;
use crate::report::Finding;

/// Empty for an owner that is written once, and at once.
#[derive(Clone, Default)]
pub(crate) struct Route {
    /// The versions that it is given, in order.
    pub legs: Vec<Leg>,
    /// Whether an extension that was not asked may put more between them.
    pub is_guessed: bool,
    /// The version that it does not get to after those, and why.
    pub stop: Option<(KubernetesVersion, Hold)>,
    /// The phase in which a new owner is made.
    pub created_in: usize,
    /// Whether the class's edit rolls it before the Cluster's does.
    pub is_rolled_twice: bool,
    /// What may keep its Machines from coming up at each version, where the upgrade goes on all the same.
    pub obstacles: Vec<(KubernetesVersion, Finding)>,
}

impl Route {
    /// Whether it has had its turns, and the upgrade fails later on. The control plane may be ahead of it by then.
    pub fn is_cut_off(&self) -> bool {
        matches!(self.stop, Some((_, Hold::StepFails { .. })))
    }
}

#[derive(Clone)]
pub(crate) struct Leg {
    pub version: KubernetesVersion,
    /// Counted from 1. A phase of an upgrade ends before the next begins.
    pub phase: usize,
    /// How many owners of its kind may be on a leg at one time.
    pub slots: usize,
}
