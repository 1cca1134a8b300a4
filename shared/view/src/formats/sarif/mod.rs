//! The report as SARIF 2.1.0: a result for each finding, crossed gate, distinct outcome of Clusters and OCM Deployment.

mod targets;

use std::collections::{BTreeSet, HashMap};

use capi_check::report::{Code, Deployment, DeploymentAction, Finding, Related, Report, Severity, Source};
use serde::Serialize;
use serde_json::{Value, json};

use super::data::json;
use crate::escape::{cut, visible};
use crate::layout::{ClusterGroup, cluster_groups, deployment_lines, qualified};
use crate::{Detail, Result};
pub(crate) use targets::several;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;
const MAX_DESCRIPTION_LENGTH: usize = 1_000;

/// Finds the files of the repository, which are all that code scanning shows.
pub trait Places {
    /// Where the source of this name is shown.
    fn of(&mut self, name: &str) -> Place;
    /// The URI for a result that has no source. Without any file it is `name`, since each needs a location.
    fn home_or(&self, name: &str) -> String;
}

/// Where a result is shown, as a URI.
#[derive(Clone)]
pub enum Place {
    /// The source's own file, so its line holds.
    Exact(String),
    /// Another file, for what the base, a renderer or a cluster gave.
    StandIn(String),
}

/// A rule for results that are not findings.
struct OwnRule {
    id: &'static str,
    title: &'static str,
    explanation: &'static str,
}

const GATE_RULE: OwnRule = OwnRule {
    id: "gate-crossed",
    title: "A gate of --fail-on, --max-replace or --max-spare-hosts is crossed",
    explanation: "The change does more than the pipeline allows, or the plan could not see all that it does. \
                  The message says what was counted. Make the change smaller, or have its digest approved.",
};
const CLUSTER_RULE: OwnRule = OwnRule {
    id: "cluster-affected",
    title: "A Cluster's Machines or generated objects change",
    explanation: "Applying the change updates, replaces or deletes a part of this Cluster. \
                  The message says which part, and why. Check that this is meant.",
};

const DEPLOYMENT_RULE: OwnRule = OwnRule {
    id: "deployment-affected",
    title: "A Deployment of an OCM hub or agent is created, restarted or deleted",
    explanation: "The operator of Open Cluster Management does this once the change is applied. \
                  The message says which fields change. Check that this is meant.",
};

/// A result that has no location yet.
struct Draft<'a> {
    rule_id: &'a str,
    level: Severity,
    text: String,
    /// What it is about, in words that other edits leave alone.
    subject: String,
    source: Option<&'a Source>,
    related: &'a [Related],
}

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
    partial_fingerprints: Fingerprints,
}

/// GitHub reads no other key. The value is no hash of the file's lines, which may hold a secret.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fingerprints {
    primary_location_line_hash: String,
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
    end_line: usize,
    end_column: usize,
}

/// SARIF 2.1.0, for code scanning.
pub fn report(report: &Report, detail: Detail, places: impl Places) -> Result<String> {
    document(entries(drafts(report, detail), places), properties(report))
}

fn properties(report: &Report) -> Value {
    json!({
        "capiVersion": report.capi_version,
        "admitted": report.admitted,
        "summary": report.summary,
        "digest": report.digest,
        "excluded": report.excluded,
        "onceMended": report.once_mended,
    })
}

fn entries<'a>(mut drafts: Vec<Draft<'a>>, mut places: impl Places) -> Vec<Entry<'a>> {
    drafts.sort_by_key(|draft| draft.level);
    let mut seen = HashMap::new();
    drafts.into_iter().map(|draft| draft.finish(&mut places, &mut seen)).collect()
}

fn document(mut results: Vec<Entry>, mut properties: Value) -> Result<String> {
    properties["resultsLeftOut"] = results.len().saturating_sub(MAX_RESULTS).into();
    results.sort_by_key(|result| result.level);
    results.truncate(MAX_RESULTS);
    let rules: BTreeSet<_> = results.iter().map(|result| result.rule_id).collect();
    let rules: Vec<_> = rules.into_iter().map(rule).collect();
    json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "capi-check", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": properties,
        }],
    }))
}

fn drafts(report: &Report, detail: Detail) -> Vec<Draft<'_>> {
    let groups = cluster_groups(report, detail);
    let blind_spot = || report.findings.iter().filter(|it| it.blind_spot).find_map(|it| it.source.as_ref());
    let gates = report.gates.iter().filter(|gate| gate.crossed).map(|gate| Draft {
        rule_id: GATE_RULE.id,
        level: Severity::Error,
        text: format!("{}: {}", gate.gate, gate.message),
        subject: gate.gate.clone(),
        source: groups.iter().find_map(first_cause).or_else(blind_spot),
        related: &[],
    });
    let deployments = report.deployments.iter().filter(|it| it.action != DeploymentAction::Keep);
    let outcomes = groups.iter().map(cluster).chain(deployments.map(|it| deployment(it, detail)));
    gates.chain(report.findings.iter().map(finding)).chain(outcomes).collect()
}

fn rule(id: &str) -> Value {
    let described = |title: &str, explanation: &str, help: &str| {
        json!({
            "id": id,
            "shortDescription": {"text": title},
            "fullDescription": Message::new(&cut(explanation, MAX_DESCRIPTION_LENGTH)),
            "help": Message::new(help),
        })
    };
    if let Some(code) = Code::find(id) {
        let help = format!("{}\n\nWrong:\n{}\n\nCorrected:\n{}", code.explanation, code.wrong, code.corrected);
        let mut rule = described(code.title, code.explanation, &help);
        rule["defaultConfiguration"] = json!({"level": code.severity});
        return rule;
    }
    match [GATE_RULE, CLUSTER_RULE, DEPLOYMENT_RULE, targets::FAILURE_RULE].into_iter().find(|rule| rule.id == id) {
        Some(rule) => described(rule.title, rule.explanation, rule.explanation),
        // A newer server may have codes that we lack.
        None => described(id, id, id),
    }
}

fn finding(finding: &Finding) -> Draft<'_> {
    let object = finding.object.as_ref().map(|it| format!("{}/{}", it.kind, qualified(&it.namespace, &it.name)));
    let subject = object.iter().chain(&finding.path).map(String::as_str).collect::<Vec<_>>().join(" ");
    let age = finding.preexisting.then(|| "Already so before this change.".to_owned());
    let lines = [Some(&finding.message), Some(&subject), age.as_ref(), finding.help.as_ref()];
    let lines: Vec<_> = lines.into_iter().flatten().filter(|line| !line.is_empty()).map(|line| visible(line)).collect();
    let text = lines.join("\n");
    let source = finding.source.as_ref();
    Draft { rule_id: &finding.code, level: finding.severity, text, subject, source, related: &finding.related }
}

fn cluster<'a>(group: &ClusterGroup<'a>) -> Draft<'a> {
    Draft {
        rule_id: CLUSTER_RULE.id,
        level: Severity::Note,
        text: format!("{}\n{}", group.section.heading.text(), group.section.body()),
        subject: format!("Cluster/{}", group.members[0]),
        source: first_cause(group),
        related: &[],
    }
}

fn deployment(deployment: &Deployment, detail: Detail) -> Draft<'_> {
    let lines: Vec<_> = deployment_lines(deployment, detail).iter().map(|line| line.text()).collect();
    Draft {
        rule_id: DEPLOYMENT_RULE.id,
        level: Severity::Note,
        text: format!("{} {}\n{}", deployment.owner.kind, visible(&deployment.owner.name), lines.join("\n")),
        subject: format!("Deployment/{}", qualified(&deployment.namespace, &deployment.name)),
        source: None,
        related: &[],
    }
}

fn first_cause<'a>(group: &ClusterGroup<'a>) -> Option<&'a Source> {
    let reasons = group.machines.iter().flat_map(|machine| &machine.reasons).filter(|reason| !reason.preexisting);
    reasons.flat_map(|reason| &reason.changes).find_map(|change| change.cause.as_ref()?.source.as_ref())
}

impl<'a> Draft<'a> {
    /// `seen` counts the results of each checksum, so that no two share a fingerprint.
    fn finish(mut self, places: &mut impl Places, seen: &mut HashMap<u32, usize>) -> Entry<'a> {
        let location = match self.source.map(|source| (source, places.of(&source.file))) {
            Some((source, Place::Exact(uri))) => Location::at(uri, source),
            Some((source, Place::StandIn(uri))) => {
                self.text += &format!("\nAt {}:{}", visible(&source.file), source.line);
                Location::top_of(uri)
            }
            None => {
                Location::top_of(places.home_or(if self.subject.is_empty() { "capi-check" } else { &self.subject }))
            }
        };
        let related = self.related.iter().enumerate().map(|(id, Related { message, source, .. })| {
            let location = match places.of(&source.file) {
                Place::Exact(uri) => Location::at(uri, source),
                Place::StandIn(uri) => Location::top_of(uri),
            };
            Location { id: Some(id), message: Some(Message::new(&visible(message))), ..location }
        });

        let mut checksum = flate2::Crc::new();
        let uri = &location.physical_location.artifact_location.uri;
        checksum.update(format!("{} {uri} {}", self.rule_id, self.subject).as_bytes());
        let number = seen.entry(checksum.sum()).or_default();
        *number += 1;
        Entry {
            rule_id: self.rule_id,
            level: self.level,
            message: Message::new(&self.text),
            locations: [location],
            related_locations: related.collect(),
            partial_fingerprints: Fingerprints { primary_location_line_hash: format!("{:x}:{number}", checksum.sum()) },
        }
    }
}

impl Message {
    /// In SARIF's plain text `{0}` is a placeholder and `[a](b)` a link.
    fn new(text: &str) -> Self {
        Self { text: text.replace('{', "{{").replace('}', "}}").replace("](", "]\\(") }
    }
}

impl Location {
    fn at(uri: String, source: &Source) -> Self {
        let length = source.snippet.as_ref().map_or(1, |snippet| snippet.length);
        Self::new(uri, source.line.max(1), source.column.max(1), length)
    }

    fn top_of(uri: String) -> Self {
        Self::new(uri, 1, 1, 1)
    }

    fn new(uri: String, line: usize, column: usize, length: usize) -> Self {
        let region = Region { start_line: line, start_column: column, end_line: line, end_column: column + length };
        let physical_location = PhysicalLocation { artifact_location: Artifact { uri }, region };
        Self { physical_location, id: None, message: None }
    }
}
