//! What an owner's own rules make of its Machines, before the verdicts.

use std::collections::{BTreeMap, BTreeSet};

use super::assessment::Assessment;
use super::machine_set::Set;
use crate::load::field_error::FieldError;
use crate::load::owners::{DesiredOwner, Hold, Stops};
use crate::report::{Action, Finding, Hosted, Progress, Reason};

/// An owner's own rules, applied to its Machines.
#[derive(Default)]
pub(super) struct OwnerPlan {
    pub assessments: Vec<Assessment>,
    /// A MachineDeployment's sets, and for each assessment the index of its own.
    pub sets: Vec<Set>,
    pub seats: Vec<usize>,
    pub surplus: Surplus,
    /// The Machines that it lacks, where that is not its replicas less the assessments.
    pub missing: Option<usize>,
    /// The verdicts that a Machine's own MachineSet settles, whatever the hold. By index of the assessments.
    pub overruled: BTreeMap<usize, (Action, Vec<Reason>)>,
    /// Why the owner, or one of its MachineSets, cannot be read.
    pub faults: Vec<Finding>,
    pub hold: Option<Hold>,
    pub limits: Limits,
    /// True when its verdicts rest on its templates being there.
    pub needs_templates: bool,
    pub issues: Vec<FieldError>,
    /// True for an owner whose replicas are not Machines.
    pub has_no_machines: bool,
    /// What happens to such an owner.
    pub hosted: Option<Hosted>,
    /// True when nothing says how fast its provider replaces nodes.
    pub has_no_pace: bool,
    /// Those about other objects than the owner.
    pub findings: Vec<Finding>,
    /// Only where that is asked for.
    pub progress: Option<Progress>,
}

impl OwnerPlan {
    pub fn stops(&self) -> Option<Stops> {
        self.hold.as_ref().map(Hold::stops)
    }

    pub fn may_create(&self) -> bool {
        matches!(self.stops(), None | Some(Stops::Rollout))
    }

    /// How many Machines the owner is short of, whether or not it may create them.
    pub fn lacking(&self, target: &DesiredOwner) -> usize {
        let Some(after) = target.after.as_ref().filter(|_| !self.has_no_machines) else { return 0 };
        self.missing.unwrap_or(after.replicas.value.saturating_sub(self.assessments.len()))
    }

    pub fn set_of(&self, index: usize) -> Option<&Set> {
        self.sets.get(*self.seats.get(index)?)
    }

    /// Whether a rollout or a scale-down may take the Machine, whatever its health is.
    pub fn may_take(&self, index: usize) -> bool {
        if let Some((action, _)) = self.overruled.get(&index) {
            return *action != Action::Held;
        }
        let is_outdated = !self.assessments[index].against.outdated.is_empty();
        let is_surplus = self.surplus.chosen.contains(&index) || self.surplus.by_chance.contains(&index);
        match self.stops() {
            None => is_surplus || is_outdated,
            Some(Stops::Everything) => false,
            Some(stops) => is_surplus || (is_outdated && stops == Stops::Creation && self.limits.unavailable > 0),
        }
    }
}

/// The Machines that go when there are more than the replica count, as indexes of the assessments.
#[derive(Default)]
pub(super) struct Surplus {
    pub chosen: BTreeSet<usize>,
    /// Those whose fate hangs on a tie that the controller breaks at random.
    pub by_chance: BTreeSet<usize>,
}

impl Surplus {
    pub fn first(count: usize) -> Self {
        Self { chosen: (0..count).collect(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub surge: usize,
    pub unavailable: usize,
}
