//! The lines in which two texts differ.

/// Past this many pairs of lines, the differing middles are shown whole instead of being aligned.
const MAX_PAIRS: usize = 250_000;

/// A line that only one of the texts has.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Edit<'a> {
    Removed(&'a str),
    Added(&'a str),
}

/// The edits that turn `old` into `new`, each with its line's number in its own text.
pub(super) fn edits<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(usize, Edit<'a>)> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);

    let common = (old.len().saturating_mul(new.len()) <= MAX_PAIRS).then(|| common_lengths(old, new));
    let (mut i, mut j, mut edits) = (0, 0, Vec::new());
    while i < old.len() || j < new.len() {
        let removing_is_no_worse = || common.as_ref().is_none_or(|common| common[i + 1][j] >= common[i][j + 1]);
        if old.get(i) == new.get(j) {
            (i, j) = (i + 1, j + 1);
        } else if j == new.len() || (i < old.len() && removing_is_no_worse()) {
            edits.push((start + i + 1, Edit::Removed(old[i])));
            i += 1;
        } else {
            edits.push((start + j + 1, Edit::Added(new[j])));
            j += 1;
        }
    }
    edits
}

/// At `[i][j]`, the length of the longest common subsequence of `old[i..]` and `new[j..]`.
fn common_lengths(old: &[&str], new: &[&str]) -> Vec<Vec<u32>> {
    let mut lengths = vec![vec![0; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            lengths[i][j] =
                if old[i] == new[j] { lengths[i + 1][j + 1] + 1 } else { lengths[i + 1][j].max(lengths[i][j + 1]) };
        }
    }
    lengths
}
