//! What a front knows of the input's making, and adds to a finished report: it alone sees files, git and renderers.

use super::codes::scope::{BRANCH_BEHIND, NOT_RENDERED};
use super::{Finding, Part, Report, Snippet, Source};

/// Something that makes manifests and was not run. Its words are not masked, so they hold names and never values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotRendered {
    /// The file that calls for rendering.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// What was not rendered.
    pub message: String,
    /// How to have it rendered.
    pub help: String,
}

/// A line that a person wrote, from which a line of the input was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuthoredLine {
    /// What the report is to call its file.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// The whole line. It is quoted only if the input's line says the same, since masking has seen no other.
    pub text: String,
}

impl Report {
    /// Adds a blind spot for each of `gaps`.
    pub fn add_not_rendered(&mut self, gaps: Vec<NotRendered>) {
        if gaps.is_empty() {
            return;
        }
        self.findings.extend(gaps.into_iter().map(|NotRendered { file, line, message, help }| Finding {
            source: Some(Source { file, line, column: 1, snippet: None }),
            ..Finding::new(&NOT_RENDERED, message).with_help(help).into_blind_spot()
        }));
        self.tally();
    }

    /// Warns that the base, `revision`, has commits which the manifests lack.
    pub fn add_branch_behind(&mut self, revision: &str) {
        let message = format!("{revision} has commits that this branch lacks, and the plan shows them as undone");
        let help = format!("merge or rebase, or plan the branch's own change with --base-ref {revision}...");
        self.findings.push(Finding::new(&BRANCH_BEHIND, message).with_help(help));
        self.tally();
    }

    /// Points each place at the line that `trace` gives for it, if it gives one.
    pub fn retrace(&mut self, trace: impl Fn(&Source) -> Option<AuthoredLine> + Sync) {
        self.visit(&|part| {
            if let Part::Source(Some(source)) = part
                && let Some(authored) = trace(source)
            {
                *source = authored.in_place_of(source);
            }
        });
        self.tally();
    }
}

impl AuthoredLine {
    fn in_place_of(self, made: &Source) -> Source {
        let indent = |text: &str| text.chars().take_while(|character| character.is_whitespace()).count();
        let Self { file, line, text } = self;
        match &made.snippet {
            Some(seen) if seen.text.trim() == text.trim() => {
                let column = indent(&text) + made.column.saturating_sub(indent(&seen.text)).max(1);
                Source { file, line, column, snippet: Some(Snippet { text, length: seen.length }) }
            }
            _ => Source { file, line, column: indent(&text) + 1, snippet: None },
        }
    }
}
