//! What the operator derives from each Klusterlet and ClusterManager.

use capi_check::report::{Deployment, DeploymentAction, Import, ImportOutcome, ObjectRef, OperatorResource, Report};
use serde_json::Value;

use super::{entry, heading};
use crate::Detail;
use crate::layout::{alike, changes, qualified};
use crate::line::{Line, Section, Tone, count};

const MOST_IMPORTS: usize = 10;
const MOST_NAMES: usize = 3;

pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    let mut sections = Vec::new();
    for resource in &report.operator_resources {
        let (kind, name) = (&resource.object.kind, &resource.object.name);
        sections.push(Section { heading: heading(format_args!("{kind} {name}")), lines: values(resource, detail) });
        let lines = deployment_lines(&resource.object, report, detail);
        sections.extend(
            (!lines.is_empty()).then(|| Section { heading: heading(format_args!("Deployments of {name}")), lines }),
        );
    }
    sections.extend((!report.imports.is_empty()).then(|| imports(&report.imports, detail)));
    sections
}

pub(super) fn deployment_lines(owner: &ObjectRef, report: &Report, detail: Detail) -> Vec<Line> {
    let own = report.deployments.iter().filter(|it| it.owner.kind == owner.kind && it.owner.name == owner.name);
    own.flat_map(|it| deployment(it, detail)).collect()
}

fn values(resource: &OperatorResource, detail: Detail) -> Vec<Line> {
    let width = resource.values.iter().map(|value| value.name.len()).max().unwrap_or_default();
    let mut lines: Vec<_> =
        resource.values.iter().map(|it| entry(&it.name, width, words(&it.value), &it.origin)).collect();
    for gate in resource.feature_gates.iter().filter(|gate| detail.is_full || gate.enabled || gate.listed) {
        let origin = match &gate.flags[..] {
            [] if gate.listed => "listed, and gives no flag".into(),
            [] => "the default".into(),
            flags => flags.join(" "),
        };
        let state = format!("{}/{} {}", gate.component, gate.name, if gate.enabled { "on" } else { "off" });
        lines.push(entry("featureGate", width, state, &origin));
    }
    lines
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| format!("{key}={}", words(it))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

pub(crate) fn deployment(deployment: &Deployment, detail: Detail) -> Vec<Line> {
    let (word, tone) = match deployment.action {
        DeploymentAction::Create => ("create ", Tone::Added),
        DeploymentAction::Restart => ("restart", Tone::Changed),
        DeploymentAction::Delete => ("delete ", Tone::Removed),
        DeploymentAction::Keep => ("keep   ", Tone::Quiet),
    };
    let name = qualified(&deployment.namespace, &deployment.name);
    let before = deployment.previous_replicas.map(|count| format!("{count} → ")).unwrap_or_default();
    let line = Line::at(2)
        .toned(tone, word)
        .plain(format_args!(" {name}, {before}{}", count(deployment.replicas as usize, "replica")));
    let mut lines = vec![line];
    lines.extend(deployment.reason.iter().map(|reason| Line::at(4).toned(Tone::Quiet, reason)));
    lines.extend(changes::lines(&deployment.changes, 4, detail));
    lines
}

fn imports(imports: &[Import], detail: Detail) -> Section {
    let mut groups = alike::group(imports.iter().map(|import| ((import.outcome, &import.reason), import)));
    groups.sort_by_key(|same| same[0].outcome);
    let (shown, hidden) = detail.first(MOST_IMPORTS, &groups);
    let lines = shown.iter().map(|same| {
        let (word, tone) = match same[0].outcome {
            ImportOutcome::Blocked => ("blocked", Tone::Removed),
            ImportOutcome::Import => ("import", Tone::Added),
            ImportOutcome::Waiting => ("waiting", Tone::Waiting),
            ImportOutcome::Ignored => ("ignored", Tone::Quiet),
            ImportOutcome::Imported => ("imported", Tone::Quiet),
            ImportOutcome::Unknown => ("unknown", Tone::Unsure),
        };
        let names: Vec<_> = same.iter().map(|import| qualified(&import.namespace, &import.name)).collect();
        let line = Line::at(2).toned(tone, word).plain(format_args!(" {}", detail.list(MOST_NAMES, &names)));
        line.toned(Tone::Quiet, format_args!(": {}", same[0].reason))
    });
    Section { heading: heading("Import of Clusters"), lines: lines.chain(detail.more(2, hidden, "results")).collect() }
}
