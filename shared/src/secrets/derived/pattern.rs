//! A line of a patch's output with holes where a secret goes.

use crate::secrets::groups::GENERATED_NAME;

/// What stands for every secret in the two runs. They differ in length, and in every character.
pub(super) const DECOYS: [&str; 2] = ["Qd3coyFirst7x", "zE8KWt2ndUnlikeItAll4"];

/// The texts before, between and after the holes. They come from the runs with decoys, and so from no secret.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern(Vec<String>);

impl Pattern {
    /// From the same line of both runs.
    pub fn of(first: &str, second: &str) -> Self {
        let [first, second] = [(first, DECOYS[0]), (second, DECOYS[1])]
            .map(|(line, decoy)| line.split(decoy).flat_map(|it| it.split(GENERATED_NAME)).collect::<Vec<_>>());
        let mut pieces: Vec<_> = first.iter().map(|piece| piece.to_string()).collect();
        if first != second {
            let ends = |it: &[&'_ str]| (it[0].to_owned(), it[it.len() - 1].to_owned());
            let ((start, end), (other_start, other_end)) = (ends(&first), ends(&second));
            let before = shared(start.chars(), other_start.chars()).into_iter().collect();
            pieces = vec![before, shared(end.chars().rev(), other_end.chars().rev()).into_iter().rev().collect()];
        }
        Self(pieces)
    }

    /// The contents of the holes, as ranges of `line`. `None` when the line is another.
    pub fn holes(&self, line: &str) -> Option<Vec<std::ops::Range<usize>>> {
        let [first, middle @ .., last] = &self.0[..] else { return None };
        let end = first.len() + line.strip_prefix(first)?.strip_suffix(last)?.len();
        let (mut holes, mut start) = (Vec::new(), first.len());
        for piece in middle.iter().filter(|piece| !piece.is_empty()) {
            let found = start + line[start..end].find(piece)?;
            holes.push(start..found);
            start = found + piece.len();
        }
        holes.push(start..end);
        Some(holes)
    }
}

/// The whole words that both start with. Part of a word may be a coincidence.
fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> Vec<char> {
    let mut common: Vec<_> = a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    common.truncate(common.iter().rposition(|c| !c.is_alphanumeric()).map_or(0, |last| last + 1));
    common
}
