//! What a refused change would do once it is mended.

use capi_check::report::{MendedOwner, Moves, Report};

use super::qualified;
use crate::Detail;
use crate::line::{Line, Section, Tone};

const MOST_OWNERS: usize = 10;

pub(super) fn section(report: &Report, detail: Detail) -> Option<Section> {
    let owners = &report.once_mended.as_ref().filter(|mended| !mended.owners.is_empty())?.owners;
    let (shown, hidden) = detail.first(MOST_OWNERS, owners);
    let line = |it: &MendedOwner| {
        let cluster = qualified(&it.namespace, &it.cluster);
        moves(Line::at(2).plain(format_args!("{cluster}, {} {}: ", it.owner.kind, it.owner.name)), it.moves)
    };
    let lines = shown.iter().map(line).chain(detail.more(2, hidden, "owners")).collect();
    Some(Section { heading: Line::at(0).toned(Tone::Strong, "Once the errors are mended"), lines })
}

/// `3 to replace, 1 to create`, without what is zero.
pub(super) fn moves(mut line: Line, moves: Moves) -> Line {
    let parts = [
        (moves.replace, "to replace", Tone::Changed),
        (moves.create, "to create", Tone::Added),
        (moves.delete, "to delete", Tone::Removed),
        (moves.unknown, "unknown", Tone::Unsure),
    ];
    let mut separator = "";
    for (number, words, tone) in parts.into_iter().filter(|(number, ..)| *number > 0) {
        line = line.plain(separator).toned(tone, format_args!("{number} {words}"));
        separator = ", ";
    }
    if separator.is_empty() { line.plain("no Machine comes or goes") } else { line }
}
