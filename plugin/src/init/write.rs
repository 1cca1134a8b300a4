//! The text of a new `capi-check.yaml`.

use regex::regex;

use super::group::Draft;
use crate::config::Release;

const OPENING: &str = "\
# What `kubectl capi-check plan` checks. Paths start at this file's folder.
# The base's copy of this file decides, so an edit counts once it is merged. Try one with --trust-config.
";

const NOT_APPLIED: &str = "
# A change to Cluster API's manifests that no target reads is an error, unless it is listed here.
# notApplied: [docs, examples]

# One target a management cluster.
targets:
";

const MORE_KEYS: &str = "    # maxReplace: 10%
    # selector: env=prod  # gate only the Clusters with these labels
    # capiVersion: v1.12  # the release that runs there, if the manifests do not show it
    # context: management  # plan against the cluster, and not against the base's manifests
    # exclude: [HelmRelease/cert-manager]  # vouch that it makes nothing for Cluster API
";

pub(super) fn file(base_ref: Option<&str>, drafts: &[Draft], doubts: &[String]) -> String {
    let mut text = String::from(OPENING);
    if !doubts.is_empty() {
        text += "#\n# What init could not tell:\n";
        text.extend(doubts.iter().map(|doubt| format!("# - {}\n", comment(doubt))));
    }
    text += "\n# What is applied now. With three dots, the commit at which a branch left it.\n";
    text += &base_ref.map_or("# baseRef: origin/main...\n".into(), |it| format!("baseRef: {}\n", scalar(it)));
    text += NOT_APPLIED;
    for (position, draft) in drafts.iter().enumerate() {
        text += &target(draft);
        if position == 0 {
            text += MORE_KEYS;
        }
    }
    text
}

fn target(Draft { name, description, sources }: &Draft) -> String {
    let mut text = format!("  # {}\n  - name: {}\n    sources:\n", comment(description), scalar(name));
    let lists = [
        ("flux", &sources.flux),
        ("argocd", &sources.argocd),
        ("kustomize", &sources.kustomize),
        ("files", &sources.files),
        ("varsFrom", &sources.vars_from),
    ];
    text.extend(lists.map(|(key, values)| list(6, key, values)));
    if !sources.charts.is_empty() {
        text += "      charts:\n";
    }
    for Release { chart, release_name, values, .. } in &sources.charts {
        text += &format!("        - chart: {}\n          releaseName: {}\n", scalar(chart), scalar(release_name));
        text += &list(10, "values", values);
    }
    if sources.hides_its_applier() {
        text += "    # applier: kubectl  # or flux, argocd, helm\n";
        text += "    # prune: true  # whether objects that leave the files are deleted\n";
    }
    text + "    failOn: [replace]\n"
}

fn list(indent: usize, key: &str, values: &[String]) -> String {
    let items: String = values.iter().map(|value| format!("{:indent$}  - {}\n", "", scalar(value))).collect();
    if items.is_empty() { items } else { format!("{:indent$}{key}:\n{items}", "") }
}

/// In quotes, unless every reader of YAML takes it for this text.
fn scalar(text: &str) -> String {
    let is_plain = regex!(r"^[[:alpha:]][[:word:]./-]*$").is_match(text)
        && !regex!(r"(?i)^(y|n|yes|no|on|off|true|false|null)$").is_match(text);
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

/// A file's name may hold a line break.
fn comment(text: &str) -> String {
    text.replace(|character: char| character.is_control() || character.is_whitespace(), " ")
}
