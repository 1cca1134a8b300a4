//! Steps that follow one another, and steps that overlap. Every function takes them in the order of their phases.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::moves::{Move, Need};
use super::order::Turn;
use crate::report::Seconds;

/// When each step starts and when the last ends, if each takes as long as its `cost`.
pub(super) fn run(moves: &[Move], cost: impl Fn(&Move) -> u64) -> (Vec<u64>, u64) {
    let (mut starts, mut next_phase, mut end) = (Vec::new(), 0, 0);
    for phase in moves.chunk_by(|a, b| a.turn.phase == b.turn.phase) {
        let opening = if phase[0].turn.phase == Turn::LAST.phase { end } else { next_phase };
        // For each kind of owner, when its slots fall free.
        let mut taken: BTreeMap<&str, BinaryHeap<Reverse<u64>>> = BTreeMap::new();
        for it in phase {
            let mut queue = it.turn.slots.map(|slots| (slots, taken.entry(&it.step.owner.kind).or_default()));
            let freed = queue.as_mut().filter(|(slots, ends)| ends.len() >= *slots).and_then(|(_, ends)| ends.pop());
            let start = freed.map_or(opening, |Reverse(time)| time);
            let finish = start.saturating_add(cost(it));
            if let Some((_, ends)) = queue {
                ends.push(Reverse(finish));
            }
            if it.turn.is_awaited {
                next_phase = finish.max(next_phase);
            }
            end = finish.max(end);
            starts.push(start);
        }
    }
    (starts, end)
}

pub(super) fn rounds(moves: &[Move]) -> Option<usize> {
    let are_known = moves.iter().all(|it| it.step.rounds.is_some());
    are_known.then(|| run(moves, |it| it.step.rounds.unwrap_or(0) as u64).1 as usize)
}

/// `None` unless every step that has rounds has a time.
pub(super) fn duration(moves: &[Move]) -> Option<Seconds> {
    if moves.iter().any(|it| it.step.duration.is_none() && it.step.rounds != Some(0)) {
        return None;
    }
    let least = |it: &Move| it.step.duration.filter(|_| !it.step.may_be_cut_short).map_or(0, |time| time.min_seconds);
    let most = |it: &Move| it.step.duration.map_or(0, |time| time.max_seconds);
    let (min_seconds, max_seconds) = (run(moves, least).1, run(moves, most).1);
    (max_seconds > 0).then_some(Seconds { min_seconds, max_seconds })
}

/// The most that is needed at one time. A slot is taken as soon as it is free, so any owners of a phase may meet.
/// What another owner gives up is not counted on: its Machines may be slow to drain.
pub(super) fn peak(moves: &[&Move], need: impl Fn(&Move) -> Need) -> usize {
    let (mut kept, mut peak) = (0_usize, 0);
    for phase in moves.chunk_by(|a, b| a.turn.phase == b.turn.phase) {
        let mut queues: BTreeMap<(&str, usize), Vec<usize>> = BTreeMap::new();
        for it in phase {
            let Need { lasting, passing } = need(it);
            kept = kept.saturating_add(lasting);
            match it.turn.slots {
                Some(slots) => queues.entry((it.step.owner.kind.as_str(), slots)).or_default().push(passing),
                None => kept = kept.saturating_add(passing),
            }
        }
        let largest = queues.into_iter().flat_map(|((_, slots), mut needs)| {
            needs.sort_unstable();
            needs.into_iter().rev().take(slots)
        });
        peak = largest.fold(kept, usize::saturating_add).max(peak);
    }
    peak
}
