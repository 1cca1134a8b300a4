//! How far the number of a check's Machines may be from the number that the input shows. Its limit hinges on that.

use crate::load::owners::DesiredOwner;
use crate::rollout::machine::MAX_ASSUMED;
use crate::rollout::owner_plan::OwnerPlan;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Leeway {
    /// Stand-ins that may not exist.
    pub fewer: usize,
    /// Machines that may exist beside the stand-ins.
    pub more: usize,
    /// Machines that the change adds for good.
    pub created: usize,
    /// Machines that it adds for a while, or that may not be selected.
    pub passing: usize,
}

impl Leeway {
    /// What manifests leave open of an owner's size.
    pub fn before(target: &DesiredOwner, plan: &OwnerPlan) -> Self {
        let shown = plan.assessments.len();
        let (least, most) = match target.autoscaled {
            Some(size) => (size.min, size.max),
            None if target.unseen_size.is_some() => (0, MAX_ASSUMED),
            None => (shown, shown),
        };
        Self { fewer: shown.saturating_sub(least), more: most.saturating_sub(shown), ..Self::default() }
    }

    pub fn after(target: &DesiredOwner, plan: &OwnerPlan) -> Self {
        let is_rolling = plan.hold.is_none() && plan.assessments.iter().any(|it| !it.against.outdated.is_empty());
        Self {
            created: if plan.may_create() { plan.lacking(target) } else { 0 },
            passing: if is_rolling { plan.limits.surge } else { 0 },
            ..Self::before(target, plan)
        }
    }

    /// `is_certain` says whether the check is sure to select that owner's Machines.
    pub fn add(&mut self, owner: Self, is_certain: bool) {
        let (created, perhaps) = if is_certain { (owner.created, 0) } else { (0, owner.created) };
        self.fewer += owner.fewer;
        self.more = self.more.saturating_add(owner.more);
        self.created = self.created.saturating_add(created);
        self.passing = self.passing.saturating_add(owner.passing).saturating_add(perhaps);
    }

    /// The most Machines that may join those shown.
    pub fn growth(self) -> usize {
        self.more.saturating_add(self.created).saturating_add(self.passing)
    }
}
