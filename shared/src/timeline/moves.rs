//! One owner's steps: the one that its verdicts tell of, and those before and after it.

use super::counts::Pool;
use super::order::Turn;
use crate::load::owners::ClusterKey;
use crate::report::{HostedEffect, Reason, Seconds, Step, StepHold, Tally};

/// A step, with what the totals need to know of it.
pub(super) struct Move<'a> {
    pub step: Step,
    pub turn: Turn,
    pub machines: Need,
    pub hosts: Need,
    /// A kind and a name.
    pub template: (&'a str, &'a str),
}

/// What a step needs beyond what its owner has today.
#[derive(Clone, Copy, Default)]
pub(super) struct Need {
    pub lasting: usize,
    /// Given back when the step ends.
    pub passing: usize,
}

#[derive(Clone, Copy, Default)]
struct Work {
    replace: usize,
    create: usize,
    delete: usize,
    update_in_place: usize,
    unknown: usize,
}

struct Mover<'a> {
    key: &'a ClusterKey,
    pool: &'a Pool<'a>,
    boot_time: Option<Seconds>,
}

/// In order. `turn` is that of the verdicts.
pub(super) fn of<'a>(key: &'a ClusterKey, pool: &'a Pool, turn: Turn, boot_time: Option<Seconds>) -> Vec<Move<'a>> {
    let (mover, motion) = (Mover { key, pool, boot_time }, pool.motion);
    let Tally { replace, delete, update_in_place, unknown, .. } = pool.tally;
    let work = Work { replace, create: pool.create, delete, update_in_place, unknown };
    let is_at_work = !work.is_empty() || pool.hosted.is_some_and(HostedEffect::is_disruptive) || motion.uncounted > 0;

    let mut moves = Vec::from_iter(mover.prelude());
    let has_prelude = !moves.is_empty();
    if is_at_work || pool.hold.is_some() {
        let turn = if has_prelude { Turn { phase: turn.phase.max(1), ..turn } } else { turn };
        moves.push(mover.first(work, turn, is_at_work));
    }
    if is_at_work && pool.hold.is_none() {
        for leg in motion.route.legs.iter().skip(1) {
            let mut again = mover.at(Turn::of(leg), Some(leg.version.to_string()), work.repeated(motion.machines));
            again.step.hosted = pool.hosted;
            moves.push(again);
        }
        if let Some((version, hold)) = &motion.route.stop {
            let mut stop = mover.at(Turn::LAST, Some(version.to_string()), Work::default());
            stop.step.hold = Some(hold_of(&hold.reason()));
            moves.push(stop);
        }
    }
    moves.extend(mover.scheduled());
    // A prelude's surge is counted in every later phase already, and an owner has only one.
    if has_prelude && let [prelude, rest @ ..] = &mut moves[..] {
        for later in rest {
            later.machines.passing = later.machines.passing.saturating_sub(prelude.machines.passing);
            later.hosts.passing = later.hosts.passing.saturating_sub(prelude.hosts.passing);
        }
    }
    moves
}

fn hold_of(reason: &Reason) -> StepHold {
    StepHold { code: reason.code.clone(), message: reason.message.clone() }
}

impl Work {
    fn is_empty(self) -> bool {
        [self.replace, self.create, self.delete, self.update_in_place, self.unknown] == [0; 5]
    }

    /// The next version takes the Machines that this one has left, in the same way.
    fn repeated(self, had: usize) -> Self {
        let same = Self { create: 0, delete: 0, ..self };
        match self {
            Self { update_in_place: 1.., .. } => {
                Self { update_in_place: self.update_in_place.saturating_add(self.create), ..same }
            }
            Self { replace: 0, .. } if had > 0 => same,
            _ => Self { replace: self.replace.saturating_add(self.create), ..same },
        }
    }
}

impl<'a> Mover<'a> {
    /// The first half of a double rollout, or the rest of an upgrade that is under way.
    fn prelude(&self) -> Option<Move<'a>> {
        let Pool { motion, tally, .. } = self.pool;
        let replace = if motion.route.is_rolled_twice { tally.replace } else { motion.behind.min(tally.replace) };
        if replace == 0 {
            return None;
        }
        let mut prelude = self.at(Turn::FIRST, motion.former_version.clone(), Work { replace, ..Work::default() });
        prelude.step.may_be_cut_short = motion.route.is_rolled_twice;
        // The change has not scaled it down yet.
        if motion.route.is_rolled_twice {
            prelude.machines.passing = self.surge(motion.replicas.max(replace));
            (prelude.hosts, prelude.step.extra_hosts) = (prelude.machines, prelude.machines.passing);
        }
        Some(prelude)
    }

    /// What becomes of today's Machines.
    fn first(&self, work: Work, turn: Turn, is_at_work: bool) -> Move<'a> {
        let Pool { motion, tally, rehoused, .. } = self.pool;
        let mut first = match (motion.route.legs.first(), &motion.awaited_version) {
            (Some(leg), _) => self.at(turn, Some(leg.version.to_string()), work),
            (None, Some(awaited)) if !is_at_work => self.at(Turn::LAST, Some(awaited.clone()), work),
            (None, _) => self.at(turn, motion.version.clone(), work),
        };
        let (rolled, lasting) =
            (work.replace.saturating_sub(motion.gone_first), work.create.saturating_add(motion.uncounted));
        first.machines = Need { lasting, passing: self.beyond_surplus(rolled) };
        first.hosts = match *rehoused {
            0 => first.machines,
            _ => Need {
                lasting: lasting.saturating_add(*rehoused),
                passing: self.surge(rolled.saturating_sub(*rehoused)),
            },
        };
        first.step.extra_hosts = lasting.saturating_add(first.machines.passing);
        (first.step.held, first.step.hold, first.step.hosted) =
            (tally.held, self.pool.hold.map(hold_of), self.pool.hosted);
        first
    }

    fn scheduled(&self) -> Option<Move<'a>> {
        let Pool { motion, tally, .. } = self.pool;
        let time = tally.first_scheduled_for?;
        let mut later = self.at(Turn::LAST, motion.version.clone(), Work::default());
        later.machines.passing = self.surge(tally.scheduled);
        (later.hosts, later.step.extra_hosts) = (later.machines, later.machines.passing);
        (later.step.scheduled, later.step.scheduled_for) = (tally.scheduled, Some(time));
        Some(later)
    }

    fn at(&self, turn: Turn, version: Option<String>, work: Work) -> Move<'a> {
        let Pool { kind, name, motion, rehoused, .. } = self.pool;
        let machines = Need { lasting: 0, passing: self.beyond_surplus(work.replace) };
        let rounds = self.rounds(work, turn);
        // Machines show how long a new one takes, and not how long an update does.
        let timed = rounds.filter(|rounds| *rounds > 0 && work.update_in_place == 0);
        let step = Step {
            namespace: self.key.namespace.clone(),
            cluster: self.key.name.clone(),
            stage: 0,
            owner: self.pool.owner(),
            version,
            create: work.replace.saturating_add(work.create),
            delete: work.replace + work.delete,
            update_in_place: work.update_in_place,
            unknown: work.unknown,
            held: 0,
            hold: None,
            scheduled: 0,
            scheduled_for: None,
            hosted: None,
            may_be_cut_short: false,
            extra_hosts: machines.passing,
            rounds,
            duration: timed.zip(self.boot_time).map(|(rounds, each)| each.times(rounds)),
        };
        let hosts = if *rehoused > 0 { Need { lasting: 0, passing: self.surge(work.replace) } } else { machines };
        let template = motion.template.as_ref().map_or((*kind, *name), |(kind, name)| (kind.as_str(), name.as_str()));
        Move { step, turn, machines, hosts, template }
    }

    fn surge(&self, replaced: usize) -> usize {
        self.pool.motion.limits.map_or(0, |limits| limits.surge.min(replaced))
    }

    /// An owner surges above its replicas, so the hosts of the Machines that it scales down serve first.
    fn beyond_surplus(&self, replaced: usize) -> usize {
        let Pool { motion, tally, create, .. } = self.pool;
        let freed = if *create == 0 { motion.surplus.min(tally.delete) } else { 0 };
        self.surge(replaced).saturating_sub(freed)
    }

    /// Workers are added all at once, and the Machines of a control plane one by one.
    fn rounds(&self, work: Work, turn: Turn) -> Option<usize> {
        let Pool { motion, hosted, .. } = self.pool;
        let is_providers = hosted.is_some_and(HostedEffect::is_disruptive) && turn.phase != Turn::LAST.phase;
        if work.unknown > 0 || is_providers {
            return None;
        }
        let touched = work.replace.saturating_add(work.update_in_place);
        let rolling = match touched {
            0 => 0,
            _ => touched.div_ceil(motion.limits.map(|it| it.surge.saturating_add(it.unavailable))?.max(1)),
        };
        Some(if motion.is_control_plane {
            rolling.saturating_add(work.create)
        } else {
            rolling.max(work.create.min(1))
        })
    }
}
