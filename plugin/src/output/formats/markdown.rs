//! The report as a pull-request comment.
//!
//! Users' text appears only in `<code>` and in fenced blocks, where it is neither markup, a link nor a mention.

use crate::output::escape::{cut, replace_if};
use crate::output::layout::Layout;
use crate::output::line::{Line, Section};

/// GitHub takes 65,536 characters. Counting bytes errs on the safe side, and the rest is room for a pipeline's own words.
const MAX_BYTES: usize = 65_000;
/// No one section may crowd out all the others.
const MAX_BODY_LENGTH: usize = 8_000;
const MAX_HEADING_LENGTH: usize = 300;
const OMISSION_BYTES: usize = 120;

pub(in crate::output) fn report(layout: &Layout, passed: bool) -> String {
    let verdict = if passed { "✅ capi-check passed" } else { "❌ capi-check failed" };
    let mut text = format!("### {verdict}\n\n**{}**\n\n", layout.closing.text());
    let totals = layout.opening.iter().chain(&layout.gates).map(Line::text).collect::<Vec<_>>().join("\n");
    text += &fenced(&totals);

    // Findings may take half the room, so that a flood of them leaves space for the Machines.
    let findings_limit = if layout.outcomes.is_empty() { MAX_BYTES } else { MAX_BYTES / 2 };
    append(&mut text, &layout.findings, findings_limit);
    append(&mut text, layout.outcomes.iter().chain(&layout.assumptions), MAX_BYTES + OMISSION_BYTES);
    text
}

/// Adds folds while the text stays within `limit`, then says how many are left out.
fn append<'a>(text: &mut String, sections: impl IntoIterator<Item = &'a Section>, limit: usize) {
    let mut sections = sections.into_iter();
    while let Some(section) = sections.next() {
        let fold = fold(section);
        if text.len() + fold.len() + OMISSION_BYTES > limit {
            *text += &format!("_Left out for size: {} more. `-o text` shows everything._\n\n", 1 + sections.count());
            return;
        }
        *text += &fold;
    }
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
