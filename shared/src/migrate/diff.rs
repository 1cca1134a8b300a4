//! The lines in which two texts differ, with a few around them.

use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::report::{DiffLine, LineChange, Snippet, Source};
use crate::sensitive::is_secret_name;

const CONTEXT: usize = 2;
/// By this comment Helm says which template a document comes from.
const HELM_SOURCE: &str = "# Source: ";

pub(super) fn lines(names: [&str; 2], texts: [&str; 2]) -> Vec<DiffLine> {
    let sides = texts.map(|text| Vec::from_iter(text.lines()));
    let line = |change: LineChange, index: usize| {
        let side = usize::from(change == LineChange::Added);
        let is_shown = !has_secret_argument(&sides[side][..index], sides[side][index]);
        let snippet = is_shown.then(|| Snippet { text: sides[side][index].into(), length: 0 });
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

/// The rewrite copies arguments into templates, where only the text around a value shows that it is a secret.
fn has_secret_argument(above: &[&str], line: &str) -> bool {
    let names_secret = |line: &str| {
        let mut names = regex!(r#"(?:name: |set \$arguments |xtraArgs/)\\?"?([\w.-]+)"#).captures_iter(line);
        names.any(|found| is_secret_name(&found[1]))
    };
    let naming = above.iter().rfind(|line| line.trim() != "valueFrom:");
    (regex!(r"value|set \$arguments").is_match(line) && names_secret(line))
        || (regex!(r"^ *(value|template): [^|>]").is_match(line) && naming.is_some_and(|line| names_secret(line)))
}
