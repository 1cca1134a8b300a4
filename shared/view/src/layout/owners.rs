//! What becomes of one owner's Machines, and why.

use capi_check::report::{Action, HostedEffect, Machine, Pace, Pool, Reason, Size};

use super::{alike, changes, progress};
use crate::Detail;
use crate::line::{Line, Tone, count};

const MOST_REASONS: usize = 6;
const INDENT: usize = 2;

/// The word and the colour of each action. Of the Machines that are kept, only those that are updated get a line.
const ACTIONS: [(Action, &str, Tone); 5] = [
    (Action::Replace, "replace", Tone::Changed),
    (Action::Delete, "delete", Tone::Removed),
    (Action::Keep, "update in place", Tone::Changed),
    (Action::Held, "hold", Tone::Waiting),
    (Action::Unknown, "unknown", Tone::Unsure),
];

pub(super) fn label_width(pool: &Pool) -> usize {
    pool.kind.chars().count() + 1 + pool.name.chars().count()
}

/// `2 of 5`, or for a pool that the autoscaler sizes `all, 0 to 40` or `0 to 39 of 0 to 40`.
fn share(pool: &Pool, some: &[&Machine]) -> String {
    let Some(Size { min, max, .. }) = pool.owner.and_then(|owner| owner.autoscaled) else {
        return format!("{} of {}", some.len(), pool.machines.len());
    };
    let are_kept = some.iter().all(|machine| machine.action == Action::Keep);
    if are_kept || some.len() == max {
        return format!("all, {min} to {max}");
    }
    let fewest = some.iter().filter(|machine| !machine.above_minimum).count();
    format!("{fewest} to {} of {min} to {max}", some.len())
}

/// A line for each action, with its reasons under it. The actions start after `width` columns.
pub(super) fn lines(pool: &Pool, width: usize, detail: Detail) -> Vec<Line> {
    let padding = " ".repeat(width - label_width(pool) + 3);
    let label = Line::at(INDENT).plain(pool.kind).plain(" ").toned(Tone::Strong, pool.name).plain(padding);

    if let Some(hosted) = pool.owner.and_then(|owner| owner.hosted.as_ref()) {
        let (word, tone) = effect_in_words(hosted.effect);
        let reasons = hosted.reasons.iter().flat_map(|it| reason(it, 1, 1, INDENT + 2, detail));
        return [label.toned(tone, word)].into_iter().chain(reasons).collect();
    }
    let mut lines = Vec::new();
    for (action, word, tone) in ACTIONS {
        let machines: Vec<_> =
            pool.machines.iter().copied().filter(|it| it.action == action && it.is_touched()).collect();
        if machines.is_empty() {
            continue;
        }
        let mut line = label.clone().toned(tone, format_args!("{word} {}", share(pool, &machines)));
        if let Some(pace) = pool.owner.and_then(|owner| owner.pace).filter(|_| action == Action::Replace) {
            line = line.plain(describe(pace, machines.len()));
        }
        lines.push(line);
        lines.extend(reasons(&machines, detail));
        if detail.is_full {
            let name =
                |machine: &&Machine| Line::at(INDENT + 2).toned(Tone::Quiet, format_args!("Machine {}", machine.name));
            lines.extend(machines.iter().map(name));
        }
    }
    let created = pool.owner.map_or(0, |owner| owner.create);
    if created > 0 {
        lines.push(label.toned(Tone::Added, format_args!("create {created}")));
    } else if lines.is_empty() {
        lines.push(label.toned(Tone::Quiet, format_args!("keep {}", share(pool, &pool.machines))));
    }
    lines.extend(
        pool.owner.iter().flat_map(|owner| &owner.progress).flat_map(|it| progress::lines(it, INDENT + 2, detail)),
    );
    lines
}

pub(super) fn effect_in_words(effect: HostedEffect) -> (&'static str, Tone) {
    match effect {
        HostedEffect::Nothing => ("keep", Tone::Quiet),
        HostedEffect::Update => ("update", Tone::Quiet),
        HostedEffect::Held => ("hold", Tone::Waiting),
        HostedEffect::Unknown => ("unknown", Tone::Unsure),
        HostedEffect::Restart => ("restart", Tone::Changed),
        HostedEffect::Upgrade => ("upgrade", Tone::Changed),
        HostedEffect::Refused => ("refused", Tone::Removed),
    }
}

fn describe(pace: Pace, replaced: usize) -> String {
    let mut words = match pace.at_a_time {
        _ if replaced == 1 => String::new(),
        0 | 1 => ", one at a time".into(),
        many if many >= replaced => ", all at once".into(),
        many => format!(", {many} at a time"),
    };
    if pace.spare_hosts > 0 {
        words += &format!(", {}", count(pace.spare_hosts, "spare host"));
    }
    if pace.unavailable > 0 {
        words += &format!(", {} unavailable", pace.unavailable);
    }
    words
}

/// Each distinct reason once: first what the change causes, then the drift that was there before it.
fn reasons(machines: &[&Machine], detail: Detail) -> Vec<Line> {
    let all = machines.iter().flat_map(|machine| &machine.reasons);
    let distinct = alike::group(all.map(|reason| (identity(reason), reason)));
    let (drift, caused): (Vec<_>, Vec<_>) = distinct.into_iter().partition(|same| same[0].preexisting);

    let list = |reasons: &[Vec<&Reason>], indent| {
        let (shown, hidden) = detail.first(MOST_REASONS, reasons);
        let lines = shown.iter().flat_map(|same| reason(same[0], same.len(), machines.len(), indent, detail));
        lines.chain(detail.more(indent, hidden, "reasons")).collect::<Vec<_>>()
    };
    let mut lines = list(&caused, INDENT + 2);
    if !drift.is_empty() {
        lines.push(Line::at(INDENT + 2).toned(Tone::Waiting, "already so before this change:"));
        lines.extend(list(&drift, INDENT + 4));
    }
    lines
}

fn identity(reason: &Reason) -> impl Eq + std::hash::Hash {
    let changes: Vec<_> = reason.changes.iter().map(|change| (&change.path, &change.from, &change.to)).collect();
    (&reason.code, &reason.message, reason.preexisting, changes)
}

fn reason(reason: &Reason, machines: usize, out_of: usize, indent: usize, detail: Detail) -> Vec<Line> {
    let mut line = Line::at(indent).plain(&reason.message);
    if machines < out_of {
        line = line.plain(format_args!(" ({machines} of the {out_of})"));
    }
    let line = line.toned(Tone::Quiet, format_args!(" [{}]", reason.code));
    let help = reason.help.iter().map(|help| Line::at(indent).toned(Tone::Quiet, "help: ").plain(help));
    [line].into_iter().chain(changes::lines(&reason.changes, indent, detail)).chain(help).collect()
}
