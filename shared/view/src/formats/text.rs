//! The report as lines of text.

use anstream::adapter::strip_str;
use capi_check::report::Report;

use super::data::yaml;
use crate::escape::visible;
use crate::layout::Layout;
use crate::line::{Line, Section};
use crate::{Detail, Result};

/// Text without colour, whose lines are not broken. For `render` it lacks the [`objects`].
pub fn plain(report: &Report, detail: Detail) -> String {
    strip_str(&coloured(report, detail, usize::MAX)).to_string()
}

/// Text for a terminal of this `width`.
pub fn coloured(report: &Report, detail: Detail, width: usize) -> String {
    let layout = Layout::of(report, detail);
    let sections = layout.outcomes.iter().chain(&layout.findings).chain(&layout.assumptions);
    let mut paragraphs = vec![paragraph(&layout.opening, width)];
    paragraphs.extend(sections.map(|Section { heading, lines }| paragraph([heading].into_iter().chain(lines), width)));
    paragraphs.push(paragraph(layout.gates.iter().chain([&layout.closing]), width));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

/// Any lines, for a terminal of this `width`.
pub fn paragraph<'a>(lines: impl IntoIterator<Item = &'a Line>, width: usize) -> String {
    lines.into_iter().map(|line| line.coloured(width) + "\n").collect()
}

/// What `render` generated, as a YAML stream.
pub fn objects(report: &Report) -> Result<String> {
    let mut stream = String::new();
    for generated in &report.objects {
        stream += &format!("---\n# {}: {}\n", visible(&generated.cluster), visible(&generated.role));
        stream += &yaml(&generated.object)?;
    }
    Ok(stream)
}
