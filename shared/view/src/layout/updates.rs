//! Objects that are created, edited or deleted.

use capi_check::report::{Report, Update, UpdateAction};

use super::{alike, changes, qualified};
use crate::Detail;
use crate::line::{Line, Section, Tone};

const MOST_UPDATES: usize = 10;
const MOST_NAMES: usize = 2;
const MOST_PATHS: usize = 2;

/// The objects of one Cluster's topology.
pub(super) fn generated(updates: &[&Update], detail: Detail) -> Vec<Line> {
    let (shown, hidden) = detail.first(MOST_UPDATES, updates);
    let mut lines = Vec::new();
    for update in shown {
        lines.push(start(update).plain(&update.object.name));
        lines.extend(changes::lines(&update.changes, 4, detail));
    }
    lines.extend(detail.more(2, hidden, "objects"));
    lines
}

/// The objects of the input. Their values are shown only where no Machine's reasons have shown them already.
pub(super) fn applied(report: &Report, detail: Detail) -> Option<Section> {
    let summary = report.summary;
    let shows_values = detail.is_full || summary.replace + summary.delete + summary.held + summary.unknown == 0;
    let key = |update: &'_ Update| {
        let values = shows_values.then(|| changes::lines(&update.changes, 0, detail.in_full()));
        let values: String = values.iter().flatten().flat_map(Line::essence).collect();
        let object = (detail.is_full).then(|| update.object.clone());
        (verb(update.action).0, update.object.kind.clone(), paths(update), values, object)
    };
    let updates = report.updates.iter().filter(|update| update.cluster.is_none());
    let mut groups = alike::group(updates.map(|update| (key(update), update)));
    // What is refused or deleted must not be among what is cut.
    groups.sort_by_key(|same| !matches!(same[0].action, UpdateAction::Refused | UpdateAction::Delete));

    let (shown, hidden) = detail.first(MOST_UPDATES, &groups);
    let mut lines = Vec::new();
    for same in shown {
        let names: Vec<_> =
            same.iter().map(|update| qualified(&update.object.namespace, &update.object.name)).collect();
        let line = start(same[0]).plain(detail.list(MOST_NAMES, &names));
        if shows_values || same[0].changes.is_empty() {
            lines.push(line);
            lines.extend(changes::lines(&same[0].changes, 4, detail));
        } else {
            lines.push(line.toned(Tone::Quiet, format_args!(": {}", detail.list(MOST_PATHS, &entries(same[0])))));
        }
    }
    lines.extend(detail.more(2, hidden, "edits"));
    (!lines.is_empty()).then(|| Section { heading: Line::at(0).toned(Tone::Strong, "Objects"), lines })
}

fn paths(update: &Update) -> Vec<String> {
    update.changes.iter().map(|change| change.path.clone()).collect()
}

/// The paths, each up to the first entry of a list or a map that it names.
fn entries(update: &Update) -> Vec<String> {
    let mut entries = paths(update);
    entries.iter_mut().for_each(|path| path.truncate(path.find(']').map_or(path.len(), |end| end + 1)));
    entries.dedup();
    entries
}

fn start(update: &Update) -> Line {
    let (word, tone) = verb(update.action);
    Line::at(2).toned(tone, word).plain(format_args!(" {} ", update.object.kind))
}

fn verb(action: UpdateAction) -> (&'static str, Tone) {
    match action {
        UpdateAction::Create => ("create", Tone::Added),
        UpdateAction::Rotate => ("rotate", Tone::Changed),
        UpdateAction::Delete => ("delete", Tone::Removed),
        UpdateAction::Refused => ("refuse", Tone::Removed),
        UpdateAction::Update => ("update", Tone::Changed),
    }
}
