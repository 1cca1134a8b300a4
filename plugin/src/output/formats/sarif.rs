//! The report as SARIF 2.1.0: a result for each finding, each crossed gate and each distinct outcome of Clusters.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::Result;
use capi_check::report::{Code, Finding, Report, Severity, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::data::json;
use crate::output::escape::visible;
use crate::output::layout::{ClusterGroup, Detail, cluster_groups, qualified};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Rules for results that are not findings.
const GATE_RULE: (&str, &str) = ("gate-crossed", "A gate of --fail-on or --max-replace is crossed");
const CLUSTER_RULE: (&str, &str) = ("cluster-affected", "A Cluster's Machines or generated objects change");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    rule_id: &'a str,
    level: Severity,
    message: Message,
    /// Always one, since code scanning refuses a result that has none.
    locations: [Location; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<Location>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_column: Option<usize>,
}

pub(in crate::output) fn report(report: &Report, detail: Detail) -> Result<String> {
    let groups = cluster_groups(report, detail);
    let gates = report.gates.iter().filter(|gate| gate.crossed).map(|gate| {
        let location = Location::at_or(groups.iter().find_map(first_cause), "capi-check");
        Entry::new(GATE_RULE.0, Severity::Error, &format!("{}: {}", gate.gate, gate.message), location)
    });
    let results: Vec<_> = gates.chain(report.findings.iter().map(finding)).chain(groups.iter().map(cluster)).collect();
    let rules: BTreeSet<_> = results.iter().map(|result| result.rule_id).collect();
    let rules: Vec<_> = rules.into_iter().map(rule).collect();
    json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "capi-check", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {"capiVersion": report.capi_version, "admitted": report.admitted, "summary": report.summary},
        }],
    }))
}

fn rule(id: &str) -> Value {
    if let Some(code) = Code::find(id) {
        let help = format!("{}\n\nWrong:\n{}\n\nCorrected:\n{}", code.explanation, code.wrong, code.corrected);
        return json!({
            "id": id,
            "shortDescription": {"text": code.title},
            "fullDescription": Message::new(code.explanation),
            "help": Message::new(&help),
            "defaultConfiguration": {"level": code.severity},
        });
    }
    let title = [GATE_RULE, CLUSTER_RULE].into_iter().find(|(name, _)| *name == id).map_or(id, |(_, title)| title);
    json!({"id": id, "shortDescription": {"text": title}})
}

fn finding(finding: &Finding) -> Entry<'_> {
    let object = finding.object.as_ref().map(|it| format!("{}/{}", it.kind, qualified(&it.namespace, &it.name)));
    let subject: Vec<_> = object.iter().chain(&finding.path).map(String::as_str).collect();
    let lines = [Some(finding.message.clone()), Some(subject.join(" ")), finding.help.clone()];
    let lines: Vec<_> = lines.iter().flatten().filter(|line| !line.is_empty()).map(|line| visible(line)).collect();
    let location = Location::at_or(finding.source.as_ref(), object.as_deref().unwrap_or("capi-check"));
    let related = finding.related.iter().enumerate().map(|(id, related)| Location {
        id: Some(id),
        message: Some(Message::new(&visible(&related.message))),
        ..Location::at_or(Some(&related.source), "")
    });
    Entry {
        related_locations: related.collect(),
        ..Entry::new(&finding.code, finding.severity, &lines.join("\n"), location)
    }
}

fn cluster<'a>(group: &ClusterGroup) -> Entry<'a> {
    let location = Location::at_or(first_cause(group), &format!("Cluster/{}", group.members[0]));
    let text = format!("{}\n{}", group.section.heading.text(), group.section.body());
    Entry::new(CLUSTER_RULE.0, Severity::Note, &text, location)
}

fn first_cause<'a>(group: &ClusterGroup<'a>) -> Option<&'a Source> {
    let reasons = group.machines.iter().flat_map(|machine| &machine.reasons).filter(|reason| !reason.preexisting);
    reasons.flat_map(|reason| &reason.changes).find_map(|change| change.cause.as_ref()?.source.as_ref())
}

impl<'a> Entry<'a> {
    fn new(rule_id: &'a str, level: Severity, text: &str, location: Location) -> Self {
        Self { rule_id, level, message: Message::new(text), locations: [location], related_locations: Vec::new() }
    }
}

impl Message {
    /// In SARIF's plain text `{0}` is a placeholder and `[a](b)` a link.
    fn new(text: &str) -> Self {
        Self { text: text.replace('{', "{{").replace('}', "}}").replace("](", "]\\(") }
    }
}

impl Location {
    /// The place in a file, or a name for what no file holds.
    fn at_or(source: Option<&Source>, name: &str) -> Self {
        let (file, line, column) = source.map_or((name, 1, 1), |source| (&source.file, source.line, source.column));
        let end_column = source.and_then(|source| source.snippet.as_ref()).map(|snippet| column + snippet.length);
        let region = Region { start_line: line.max(1), start_column: column.max(1), end_column };
        let physical_location = PhysicalLocation { artifact_location: Artifact { uri: uri(file) }, region };
        Self { physical_location, id: None, message: None }
    }
}

fn uri(file: &str) -> String {
    let encoded = utf8_percent_encode(&file.replace(MAIN_SEPARATOR, "/"), NOT_IN_PATH).to_string();
    if Path::new(file).is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}
