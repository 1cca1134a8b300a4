//! Several targets as one run, since code scanning takes only a few runs in a file.

use capi_check::report::Severity;
use serde_json::json;

use super::{Draft, OwnRule, Places, document, drafts, entries, properties};
use crate::Result;
use crate::escape::visible;
use crate::several::Several;

pub(super) const FAILURE_RULE: OwnRule = OwnRule {
    id: "target-not-checked",
    title: "A target could not be checked",
    explanation: "Nothing is known of what the change does to this management cluster. The message says why.",
};

pub(crate) fn several<P: Places>(several: &Several, of_repository: P, of_targets: Vec<P>) -> Result<String> {
    let mut results = entries(drafts(&several.repository, several.brief()), of_repository);
    let mut targets = Vec::new();
    for (outcome, places) in several.outcomes.iter().zip(of_targets) {
        let mut drafts = match &outcome.report {
            Ok(report) => drafts(report, outcome.detail),
            Err(error) => vec![failure(error)],
        };
        // Two targets may have the same result at the same place.
        for draft in &mut drafts {
            draft.text = format!("Target {}: {}", outcome.name, draft.text);
            draft.subject = format!("{} {}", outcome.name, draft.subject);
        }
        results.extend(entries(drafts, places));
        let mut target = outcome.report.as_ref().map_or(json!({}), properties);
        (target["name"], target["result"]) = (json!(outcome.name), json!(outcome.verdict()));
        targets.push(target);
    }
    document(results, json!({"summary": several.summary(), "targets": targets}))
}

fn failure(error: &str) -> Draft<'static> {
    let text = error.lines().map(visible).collect::<Vec<_>>().join("\n");
    Draft { rule_id: FAILURE_RULE.id, level: Severity::Error, text, subject: String::new(), source: None, related: &[] }
}
