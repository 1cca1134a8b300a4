//! The report for a terminal. It is always coloured: the stream drops the colour where it is not wanted.

use anyhow::Result;
use capi_check::report::Report;

use super::data::yaml;
use crate::output::escape::visible;
use crate::output::layout::Layout;
use crate::output::line::{Line, Section};

pub(in crate::output) fn report(layout: &Layout, width: usize) -> String {
    let sections = layout.outcomes.iter().chain(&layout.findings).chain(&layout.assumptions);
    let mut paragraphs = vec![paragraph(&layout.opening, width)];
    paragraphs.extend(sections.map(|Section { heading, lines }| paragraph([heading].into_iter().chain(lines), width)));
    paragraphs.push(paragraph(layout.gates.iter().chain([&layout.closing]), width));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

pub(in crate::output) fn paragraph<'a>(lines: impl IntoIterator<Item = &'a Line>, width: usize) -> String {
    lines.into_iter().map(|line| line.coloured(width) + "\n").collect()
}

/// What `render` generated, as a YAML stream.
pub(in crate::output) fn objects(report: &Report) -> Result<String> {
    let mut stream = String::new();
    for generated in &report.objects {
        stream += &format!("---\n# {}: {}\n", visible(&generated.cluster), visible(&generated.role));
        stream += &yaml(&generated.object)?;
    }
    Ok(stream)
}
