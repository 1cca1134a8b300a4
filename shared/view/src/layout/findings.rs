//! Findings as a compiler shows them, with those that repeat across Clusters told once.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use capi_check::report::{Finding, Names, ObjectRef, Report, Severity, Source};

use super::alike;
use super::qualified;
use crate::Detail;
use crate::detail::list;
use crate::escape::{cut, visible};
use crate::line::{Line, Section, Tone};

const MOST_FINDINGS: usize = 50;
const MOST_PLACES: usize = 3;
/// Most reports have it, so it takes one line.
const ROUTINE_NOTE: &str = "crd-missing";
const LINE_LENGTH: usize = 100;

/// Those that differ only in their Cluster are together.
pub(crate) fn groups(report: &Report, detail: Detail) -> Vec<Vec<&Finding>> {
    let names = Names::of(report.clusters.iter().map(|cluster| (&*cluster.namespace, &*cluster.name)));
    let keyed = report.findings.iter().enumerate().map(|(position, finding)| {
        let kind = finding.object.as_ref().map(|object| &object.kind);
        let words = [Some(&finding.message), finding.help.as_ref(), finding.path.as_ref()];
        let words = words.map(|text| text.map(|text| names.mask(text)));
        (
            (finding.severity, finding.preexisting, &finding.code, kind, words, (detail.is_full).then_some(position)),
            finding,
        )
    });
    alike::group(keyed)
}

pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    let groups = groups(report, detail);
    let (shown, _) = detail.first(MOST_FINDINGS, &groups);
    let hidden = groups[shown.len()..].iter().map(Vec::len).sum();
    let rest = detail.more(0, hidden, "findings").map(|heading| Section { heading, lines: Vec::new() });
    let show = |same: &Vec<&Finding>| match same[0] {
        finding if !detail.is_full && finding.code == ROUTINE_NOTE => one_line(finding),
        finding => section(finding, &same[1..]),
    };
    shown.iter().map(show).chain(rest).collect()
}

fn one_line(Finding { code, message, .. }: &Finding) -> Section {
    let text = format!("note[{code}]: {message}");
    Section { heading: Line::at(0).toned(Tone::Quiet, cut(&text, LINE_LENGTH)), lines: Vec::new() }
}

/// A finding, with a note of the `others` that are like it.
pub(crate) fn section(finding: &Finding, others: &[&Finding]) -> Section {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(visible(&finding.message)).id(visible(&finding.code)));
    if let Some(source) = &finding.source {
        group = group.element(place(source, AnnotationKind::Primary, None));
    }
    for related in &finding.related {
        group = group.element(place(&related.source, AnnotationKind::Context, Some(&related.message)));
        if related.source.snippet.is_none() {
            group = group.element(remark(Level::NOTE, &related.message));
        }
    }
    let subject: Vec<_> =
        finding.object.iter().map(name).chain(finding.path.clone()).filter(|part| !part.is_empty()).collect();
    if !subject.is_empty() {
        group = group.element(remark(Level::NOTE.with_name("in"), &subject.join(", ")));
    }
    if !others.is_empty() {
        let places: Vec<_> = others.iter().map(|other| whereabouts(other)).collect();
        group = group.element(remark(Level::NOTE.with_name("also"), &list(MOST_PLACES, &places)));
    }
    if finding.preexisting {
        group = group.element(remark(Level::NOTE, "already so before this change"));
    }
    if let Some(help) = &finding.help {
        group = group.element(remark(Level::HELP, help));
    }
    let rendered = Renderer::styled().render(&[group]);
    let mut lines = (rendered.lines())
        .filter(|line| finding.source.is_some() || anstream::adapter::strip_str(line).to_string().trim() != "|")
        .map(Line::verbatim);
    Section { heading: lines.next().unwrap_or_default(), lines: lines.collect() }
}

fn remark<'a>(level: Level<'a>, text: &str) -> Element<'a> {
    level.message(visible(text).into_owned()).into()
}

fn place<'a>(source: &'a Source, kind: AnnotationKind, label: Option<&'a str>) -> Element<'a> {
    let Some(snippet) = &source.snippet else {
        return Origin::path(visible(&source.file)).line(source.line).char_column(source.column).into();
    };
    // Escaping lengthens the line, so offsets are measured on escaped text.
    let offset = |characters| visible(&snippet.text.chars().take(characters).collect::<String>()).len();
    let start = source.column.saturating_sub(1);
    let mark = kind.span(offset(start)..offset(start.saturating_add(snippet.length))).label(label.map(visible));
    Snippet::source(visible(&snippet.text)).path(visible(&source.file)).line_start(source.line).annotation(mark).into()
}

fn name(object: &ObjectRef) -> String {
    format!("{} {}", object.kind, qualified(&object.namespace, &object.name))
}

fn whereabouts(finding: &Finding) -> String {
    let object = finding.object.as_ref().map(|object| qualified(&object.namespace, &object.name));
    let place = finding.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
    match (object, place) {
        (Some(object), Some(place)) => format!("{object} ({place})"),
        (object, place) => object.or(place).unwrap_or_else(|| finding.message.clone()),
    }
}
