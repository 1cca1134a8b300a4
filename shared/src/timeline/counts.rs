//! The verdicts on one owner's Machines, counted.

use std::collections::HashMap;

use crate::load::owners::ClusterKey;
use crate::report::codes::rollout::VERSION_CHANGED;
use crate::report::{Action, Capacity, HostedEffect, Machine, OwnerRef, Reason, Tally};
use crate::rollout::{Motion, Outcome};

pub(super) struct Pool<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub motion: &'a Motion,
    pub tally: Tally,
    pub create: usize,
    pub hosted: Option<HostedEffect>,
    /// What holds its Machines, or its hosted control plane.
    pub hold: Option<&'a Reason>,
    /// Those of `replace` whose successor cannot have their host.
    pub rehoused: usize,
    /// Those of `delete` that are sure to exist.
    certainly_deleted: usize,
    has_older_machines: bool,
}

impl<'a> Pool<'a> {
    /// In the order of the owners, the control plane first. `unseen` is the motion of one that the input lacks.
    pub fn all(outcome: &'a Outcome, unseen: &'a Motion) -> Vec<Self> {
        let mut pools: Vec<_> = outcome.motions.iter().map(|it| Self::new(&it.kind, &it.name, it)).collect();
        let mut places: HashMap<_, _> = pools.iter().enumerate().map(|(at, it)| ((it.kind, it.name), at)).collect();
        for owner in &outcome.owners {
            let Some(&at) = places.get(&(owner.kind.as_str(), owner.name.as_str())) else { continue };
            let pool = &mut pools[at];
            pool.create = owner.create;
            if let Some(hosted) = &owner.hosted {
                let is_held = hosted.effect == HostedEffect::Held;
                pool.hosted = (is_held || hosted.effect.is_disruptive()).then_some(hosted.effect);
                pool.hold = hosted.reasons.first().filter(|_| is_held);
            }
        }
        for machines in outcome.machines.chunk_by(|a, b| a.owner == b.owner) {
            let OwnerRef { kind, name } = &machines[0].owner;
            let at = *places.entry((kind.as_str(), name.as_str())).or_insert(pools.len());
            if at == pools.len() {
                pools.push(Self::new(kind, name, unseen));
            }
            machines.iter().for_each(|machine| pools[at].add(machine));
        }
        pools
    }

    fn new(kind: &'a str, name: &'a str, motion: &'a Motion) -> Self {
        let (tally, create, hosted, hold, rehoused, certainly_deleted, has_older_machines) = Default::default();
        Self { kind, name, motion, tally, create, hosted, hold, rehoused, certainly_deleted, has_older_machines }
    }

    fn add(&mut self, machine: &'a Machine) {
        self.tally.add(machine);
        match machine.action {
            Action::Replace => {
                self.rehoused += usize::from(self.motion.rehoused.contains(&machine.name));
                self.has_older_machines |= machine.reasons.iter().any(|reason| reason.code == VERSION_CHANGED.name);
            }
            Action::Delete => self.certainly_deleted += usize::from(!machine.above_minimum),
            Action::Held => self.hold = self.hold.or(machine.reasons.first()),
            Action::Keep | Action::Unknown => {}
        }
    }

    pub fn owner(&self) -> OwnerRef {
        OwnerRef { kind: self.kind.into(), name: self.name.into() }
    }

    pub fn is_upgrading(&self) -> bool {
        self.has_older_machines || (!self.motion.is_new && self.motion.former_version != self.motion.version)
    }

    /// The Machines that its strategy replaces, now or later.
    fn rolled(&self) -> usize {
        self.tally.replace.saturating_sub(self.motion.gone_first) + self.tally.scheduled
    }

    /// Why it may need more than is counted.
    pub fn lower_bound(&self, ClusterKey { namespace, name: cluster, .. }: &ClusterKey) -> Option<String> {
        let why = match self.motion.limits {
            _ if self.tally.unknown > 0 => "has Machines whose fate is unknown",
            _ if self.motion.route.is_guessed => "is upgraded in steps that an extension decides",
            None if self.rolled() > 0 => "is replaced at a pace that the input does not show",
            _ => return None,
        };
        Some(format!("{} {} of Cluster {namespace}/{cluster} {why}", self.kind, self.name))
    }

    /// `None` for an owner that loses nothing, or that the input lacks.
    pub fn capacity(&self) -> Option<Capacity> {
        let Tally { replace, delete, unknown, scheduled, update_in_place, .. } = self.tally;
        if replace + delete + unknown + scheduled + update_in_place == 0 || self.motion.kind.is_empty() {
            return None;
        }
        Some(Capacity { owner: self.owner(), machines: self.motion.machines, lowest_available: self.lowest() })
    }

    fn lowest(&self) -> Option<usize> {
        let Motion { machines, available, replicas, limits, route, .. } = self.motion;
        let Tally { unknown, update_in_place, .. } = self.tally;
        if unknown > 0 {
            return None;
        }
        let lowest = (*available).min(machines.saturating_sub(self.certainly_deleted));
        let touched = self.rolled() + update_in_place;
        if touched == 0 {
            return Some(lowest);
        }
        // A Machine is out of service while it is updated, whatever the strategy allows.
        let unavailable = limits.as_ref()?.unavailable.max(update_in_place.min(1));
        let touched = if route.legs.len() > 1 { *replicas } else { touched };
        Some(lowest.min(replicas.saturating_sub(unavailable.min(touched))))
    }
}
