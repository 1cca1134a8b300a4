//! Machines, counted as the gates need them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

use super::{Action, Machine, Owner, Reason, wire};

wire! {
    /// The Machines of some Clusters, counted.
    #[derive(Default, Eq)]
    pub struct MachineTotals {
        /// All of them.
        pub all: Tally,
        /// Those of control planes.
        pub control_plane: Tally,
        /// The control planes without Machines that are upgraded, restarted or unknown.
        #[always]
        pub hosted: usize,
        /// How many have a reason of each code.
        pub reasons: BTreeMap<String, usize>,
    }

    /// What a choice of Clusters, by name or by label, leaves out of the report and its gates.
    #[derive(Copy, Eq)]
    pub struct Excluded {
        /// The Clusters that were read and not chosen.
        pub clusters: usize,
        /// Their Machines.
        pub machines: usize,
        /// In a plan, how many of those are replaced, deleted, unknown or scheduled for replacement.
        pub lost: Option<usize>,
    }

    /// Machines by action.
    #[derive(Copy, Default, Eq)]
    pub struct Tally {
        /// Machines that stay.
        pub keep: usize,
        /// Machines that are replaced.
        pub replace: usize,
        /// Machines that go without a successor.
        pub delete: usize,
        /// Machines that are outdated, but that nothing will move.
        pub held: usize,
        /// Machines whose fate hinges on something we cannot see.
        pub unknown: usize,
        /// Those of `keep` whose replacement the change schedules.
        pub scheduled: usize,
        /// Those of `keep` that their provider updates in place.
        #[always]
        pub update_in_place: usize,
        /// Those of `held` that exist only if the autoscaler has added them.
        #[always]
        pub held_above_minimum: usize,
        /// The earliest time for which it does.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
        pub first_scheduled_for: Option<Timestamp>,
    }
}

impl MachineTotals {
    /// `owners` tell which of `machines` are a control plane's.
    pub(crate) fn add(&mut self, machines: &[Machine], owners: &[Owner]) {
        let control_planes: HashSet<_> = (owners.iter().filter(|owner| owner.is_control_plane()))
            .map(|owner| (&owner.namespace, &owner.kind, &owner.name))
            .collect();
        for machine in machines {
            self.all.add(machine);
            let is_listed = control_planes.contains(&(&machine.namespace, &machine.owner.kind, &machine.owner.name));
            // An owner that the input lacks is known only by its kind.
            if is_listed || machine.owner.kind.ends_with("ControlPlane") {
                self.control_plane.add(machine);
            }
            self.add_reasons(&machine.reasons);
        }
        for hosted in owners.iter().filter_map(|owner| owner.hosted.as_ref()) {
            self.hosted += usize::from(hosted.effect.is_disruptive());
            self.add_reasons(&hosted.reasons);
        }
    }

    fn add_reasons(&mut self, reasons: &[Reason]) {
        for code in reasons.iter().map(|reason| &reason.code).collect::<BTreeSet<_>>() {
            *self.reasons.entry(code.clone()).or_default() += 1;
        }
    }
}

impl Tally {
    /// Counts one more.
    pub fn add(&mut self, machine: &Machine) {
        *match machine.action {
            Action::Keep => &mut self.keep,
            Action::Replace => &mut self.replace,
            Action::Delete => &mut self.delete,
            Action::Held => &mut self.held,
            Action::Unknown => &mut self.unknown,
        } += 1;
        self.update_in_place += usize::from(machine.update_in_place && machine.action == Action::Keep);
        if machine.above_minimum && machine.action == Action::Held {
            self.held_above_minimum += 1;
        }
        if let Some(time) = machine.scheduled_for {
            self.scheduled += 1;
            self.first_scheduled_for = Some(self.first_scheduled_for.map_or(time, |first| first.min(time)));
        }
    }

    /// The Machines that no longer match their owner, whether or not anything will move them.
    pub fn outdated(&self) -> usize {
        self.replace + self.held
    }

    /// The Machines that go or may go.
    pub(crate) fn lost(&self) -> usize {
        self.replace + self.delete + self.unknown + self.scheduled
    }

    /// What a share is taken of. Machines that stay and may not exist must not raise a limit.
    pub(super) fn total(&self) -> usize {
        self.keep + self.replace + self.delete + self.held.saturating_sub(self.held_above_minimum) + self.unknown
    }
}
