//! The report as a pull-request comment.
//!
//! Users' text appears only in `<code>` and in fenced blocks, where it is neither markup, a link nor a mention.

use capi_check::report::Report;

use crate::escape::{cut, replace_if};
use crate::layout::Layout;
use crate::line::error_lines;
use crate::line::{Line, Section};
use crate::several::{Several, Verdict};
use crate::{Detail, Hints};

/// GitHub takes 65,536 characters. Counting bytes errs on the safe side, and the rest is room for a pipeline's own words.
const MAX_BYTES: usize = 65_000;
/// No one section may crowd out all the others.
const MAX_BODY_LENGTH: usize = 8_000;
const MAX_HEADING_LENGTH: usize = 300;
const OMISSION_BYTES: usize = 120;

/// A comment that fits a pull request.
pub fn report(report: &Report, detail: Detail) -> String {
    let verdict = if report.passed() { "✅ capi-check passed" } else { "❌ capi-check failed" };
    body(format!("### {verdict}\n\n"), report, detail, MAX_BYTES)
}

/// The summary, then the targets, the worst first. Each has an equal share of the room that is left.
pub(crate) fn several(several: &Several) -> String {
    let heading = |level: &str, title: &str, verdict: Verdict| {
        format!("{level} {} {title} {}\n\n", if verdict == Verdict::Passed { "✅" } else { "❌" }, verdict.words())
    };
    let joined = |lines: Vec<Line>| fenced(&lines.iter().map(Line::text).collect::<Vec<_>>().join("\n"));
    let mut text = heading("###", "capi-check", several.verdict()) + &joined(several.closing());
    append(&mut text, &Layout::of(&several.repository, several.brief()).findings, MAX_BYTES / 4, several.hints);
    let mut outcomes: Vec<_> = several.outcomes.iter().collect();
    outcomes.sort_by_key(|outcome| std::cmp::Reverse(outcome.verdict()));
    for (position, outcome) in outcomes.iter().enumerate() {
        let (room, left) = (MAX_BYTES.saturating_sub(text.len()), outcomes.len() - position);
        let start = heading("####", &format!("<code>{}</code>", outcome.name), outcome.verdict());
        let part = match &outcome.report {
            Ok(report) => body(start, report, outcome.detail, (room / left).max(room.min(MAX_BODY_LENGTH))),
            Err(error) => start + &joined(error_lines(error)),
        };
        if text.len() + part.len() > MAX_BYTES + 2 * OMISSION_BYTES {
            return text + &omission(left, several.hints);
        }
        text += &part;
    }
    text
}

/// Adds a report to `text`, within `limit`.
fn body(mut text: String, report: &Report, detail: Detail, limit: usize) -> String {
    let layout = Layout::of(report, detail);
    text += &format!("**{}**\n\n", layout.closing.text());
    let totals = layout.opening.iter().chain(&layout.gates).map(Line::text).collect::<Vec<_>>().join("\n");
    text += &fenced(&totals);

    // Findings may take half the room, so that a flood of them leaves space for the Machines.
    let findings_limit = if layout.outcomes.is_empty() { limit } else { limit / 2 };
    append(&mut text, &layout.findings, findings_limit, detail.hints);
    append(&mut text, layout.outcomes.iter().chain(&layout.assumptions), limit + OMISSION_BYTES, detail.hints);
    text
}

/// Adds folds while the text stays within `limit`, then says how many are left out.
fn append<'a>(text: &mut String, sections: impl IntoIterator<Item = &'a Section>, limit: usize, hints: &Hints) {
    let mut sections = sections.into_iter();
    while let Some(section) = sections.next() {
        let fold = fold(section);
        if text.len() + fold.len() + OMISSION_BYTES > limit {
            *text += &omission(1 + sections.count(), hints);
            return;
        }
        *text += &fold;
    }
}

fn omission(number: usize, hints: &Hints) -> String {
    format!("_Left out for size: {number} more. `{}` shows everything._\n\n", hints.text)
}

fn fold(section: &Section) -> String {
    let heading = section.heading.text();
    let short = cut(&heading, MAX_HEADING_LENGTH);
    let body = if short == heading { section.body() } else { format!("{heading}\n{}", section.body()) };
    let summary =
        replace_if(&short, |character| "<>&".contains(character), |markup| format!("&#{};", u32::from(markup)));
    format!("<details><summary><code>{summary}</code></summary>\n\n{}</details>\n\n", fenced(&body))
}

fn fenced(body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    let body = cut(body, MAX_BODY_LENGTH);
    // Only a line of nothing but backticks could close the block.
    let bare_runs = body.lines().map(str::trim).filter(|line| line.bytes().all(|byte| byte == b'`'));
    let fence = "`".repeat(bare_runs.map(str::len).max().unwrap_or_default().max(2) + 1);
    format!("{fence}text\n{body}\n{fence}\n\n")
}
