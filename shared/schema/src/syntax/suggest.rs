//! "Did you mean".

use std::ops::Bound::{self, Excluded, Included, Unbounded};

/// Comparing takes quadratic time, and nobody mistypes a word this long.
const MAX_WORD_BYTES: usize = 80;
/// On each side of a word. Few classes have more variables than this.
const NEIGHBOURS: usize = 100;

/// The candidate that `word` is most likely a misspelling of: at most one edit in three letters away, case aside.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    capi_check_go::budget::step();
    if word.len() > MAX_WORD_BYTES {
        return None;
    }
    let folded = word.to_lowercase();
    let length = word.chars().count();
    let allowed_edits = if length < 2 { 0 } else { (length / 3).max(1) };
    candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.chars().count().abs_diff(length) <= allowed_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|(edits, _)| *edits <= allowed_edits)
        .min()
        .map(|(_, candidate)| candidate)
}

/// As [`closest`], for a set that grows with the input, as the words asked about may. `range` gives a part of it in
/// order. Only the word's neighbours are compared, so in a very large set a slip in the first letters may get no answer.
pub fn closest_in_order<'a, I: DoubleEndedIterator<Item = &'a str>>(
    word: &str,
    range: impl Fn((Bound<&str>, Bound<&str>)) -> I,
) -> Option<&'a str> {
    let (before, after) = (range((Unbounded, Excluded(word))), range((Included(word), Unbounded)));
    closest(word, before.rev().take(NEIGHBOURS).chain(after.take(NEIGHBOURS)))
}
