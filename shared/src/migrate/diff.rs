//! The lines in which two texts differ, with a few around them.

use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::report::{DiffLine, LineChange, Snippet, Source};

const CONTEXT: usize = 2;
/// By this comment Helm says which template a document comes from.
const HELM_SOURCE: &str = "# Source: ";

pub(super) fn lines(names: [&str; 2], texts: [&str; 2]) -> Vec<DiffLine> {
    let sides = texts.map(|text| Vec::from_iter(text.lines()));
    let line = |change: LineChange, index: usize| {
        let side = usize::from(change == LineChange::Added);
        let snippet = Some(Snippet { text: sides[side][index].into(), length: 0 });
        DiffLine { change, source: Source { file: names[side].into(), line: index + 1, column: 1, snippet } }
    };
    // Only a field is shown unasked: other lines may be a file's content, or of the next object.
    let is_field = |index: &usize| regex!(r"^[ -]*[\w./-]+:( |$)").is_match(sides[0][*index]);
    let (operations, mut shown) = (capture_diff_slices(Algorithm::Patience, &sides[0], &sides[1]), Vec::new());
    for (position, operation) in operations.iter().enumerate() {
        let (tag, old, new) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            shown.extend(old.map(|index| line(LineChange::Removed, index)));
            shown.extend(new.map(|index| line(LineChange::Added, index)));
            continue;
        }
        let mut kept = Vec::new();
        if position > 0 {
            kept.extend(old.clone().take(CONTEXT).take_while(is_field));
        }
        if position + 1 < operations.len() {
            kept.extend(old.clone().rfind(|index| sides[0][*index].starts_with(HELM_SOURCE)));
            kept.extend(old.rev().take(CONTEXT).take_while(is_field));
        }
        kept.sort_unstable();
        kept.dedup();
        shown.extend(kept.into_iter().map(|index| line(LineChange::Kept, index)));
    }
    shown
}
