//! How much of a report is shown, and how its reader asks for more.

use crate::line::{Line, Tone};

/// How much is shown, and to whom.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// True for everything. Otherwise like results are grouped, and long lists and values are cut.
    pub is_full: bool,
    /// The reader's names for options.
    pub hints: &'static Hints,
}

/// What a front calls the options that a report points to.
#[derive(Debug)]
pub struct Hints {
    /// Shows everything, as `-v` does.
    pub verbose: &'static str,
    /// Chooses text, as `-o text` does.
    pub text: &'static str,
    /// Chooses the release, as `--capi-version` does.
    pub capi_version: &'static str,
    /// Stands right before a digest to approve it, as `--approve ` does.
    pub approve: &'static str,
    /// Makes a preview real, as `--write` does.
    pub write: &'static str,
    /// Words a gate that the report names, such as `--max-replace 10%`.
    pub gate: fn(&str) -> String,
}

impl Detail {
    pub(crate) fn in_full(self) -> Self {
        Self { is_full: true, ..self }
    }

    /// Splits off what is shown of a list, and counts the rest.
    pub(crate) fn first<T>(self, most: usize, items: &[T]) -> (&[T], usize) {
        if self.is_full { (items, 0) } else { first(most, items) }
    }

    pub(crate) fn list(self, most: usize, names: &[String]) -> String {
        if self.is_full { names.join(", ") } else { list(most, names) }
    }

    /// The line that stands for `hidden` items, if there are any.
    pub(crate) fn more(self, indent: usize, hidden: usize, plural: &str) -> Option<Line> {
        let words = || format!("… {hidden} more {plural} ({} shows all)", self.hints.verbose);
        (hidden > 0).then(|| Line::at(indent).toned(Tone::Quiet, words()))
    }
}

/// Hiding one item would save nothing.
fn first<T>(most: usize, items: &[T]) -> (&[T], usize) {
    if items.len() <= most + 1 { (items, 0) } else { (&items[..most], items.len() - most) }
}

/// `a, b, c and 9 more`.
pub(crate) fn list(most: usize, names: &[String]) -> String {
    match first(most, names) {
        (shown, 0) => shown.join(", "),
        (shown, hidden) => format!("{} and {hidden} more", shown.join(", ")),
    }
}
