//! What encrypted values leave open: whether one that differs has changed, and what one names or decides.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::admit::Admitted;
use crate::admit::apply::Mode;
use crate::base::kinds::CLUSTER;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Inputs;
use crate::load::sops;
use crate::report::codes::input::ENCRYPTED_VALUE;
use crate::report::{Action, Change, Effect, Finding, Reason, Severity, Source};
use crate::rollout::Outcome;
use crate::topology;

/// Fields that say which objects belong together, or whether anything happens at all.
const STEERING: [&str; 3] = ["clusterName", "class", "paused"];

const DECIDES: &str = "this is encrypted, and decides which Machines a change reaches";
const HELP: &str = "narrow encrypted_regex to what is secret, or decrypt with --render";

/// Makes each Machine unknown that would go only for values that cannot be compared.
pub(super) fn doubt_replacements(outcome: &mut Outcome) {
    let is_open = |change: &Change| match (&change.from, &change.to) {
        (Some(from), Some(to)) => sops::may_be_equal(from, to),
        _ => false,
    };
    let is_uncertain = |reason: &Reason| !reason.changes.is_empty() && reason.changes.iter().all(is_open);
    for machine in outcome.machines.iter_mut().filter(|machine| machine.action == Action::Replace) {
        if !machine.reasons.is_empty() && machine.reasons.iter().all(is_uncertain) {
            let message = "it goes if an encrypted value has changed; decrypt both sides with --render to settle this";
            machine.action = Action::Unknown;
            machine.reasons.insert(0, Reason::new(&ENCRYPTED_VALUE, message));
        }
    }
}

/// The encrypted values without which the rules cannot tell what an object is, or which Machines it reaches.
pub(super) fn blind_spots(admitted: &Admitted, inputs: &Inputs) -> Vec<Finding> {
    let is_nameless = |object: &Object| [object.api_version(), object.kind()].into_iter().any(sops::is_one_value);
    let old = inputs.past().into_iter().flat_map(Manifests::objects);
    let old: HashSet<_> = old.filter(|it| is_nameless(it)).map(|it| it.written_in_full()).collect();
    let mut findings = Vec::new();
    for object in admitted.files.all() {
        if is_nameless(object) && !old.contains(&object.written_in_full()) {
            findings.push(blind_spot(object, FieldPath::of("kind")).causing(&Effect::ALL));
        } else if object.group_kind().is_cluster_api() && sops::is_in(object) {
            findings.extend(hidden_in(object).into_iter().find(steers).map(|path| blind_spot(object, path)));
        }
    }
    findings.extend(under_an_edited_class(admitted));
    if admitted.deletions.iter().any(|deletion| is_nameless(&deletion.manifest)) {
        let message = "an object whose kind is encrypted is deleted, or encrypted anew";
        findings.push(Finding::new(&ENCRYPTED_VALUE, message).into_blind_spot().causing(&Effect::ALL));
    }
    findings
}

/// A Cluster that is not written meets no webhook, and a template would take its encrypted switch for a text.
fn under_an_edited_class(admitted: &Admitted) -> Vec<Finding> {
    let unwritten = admitted.writes.iter().filter(|write| write.manifest.is(CLUSTER) && write.edited().is_none());
    let clusters: Vec<_> = unwritten.map(|write| &write.manifest).filter(|cluster| sops::is_in(cluster)).collect();
    if clusters.is_empty() || !topology::edits_a_class(admitted.states()) {
        return Vec::new();
    }
    let server = admitted.server();
    let unreadable = |cluster: &Arc<Object>| {
        let issues = server.write(&cluster.parse_intent(), None, &Mode::ClientSide).issues;
        let issue = issues.into_iter().find(|issue| issue.is_blind_spot && *issue.code == ENCRYPTED_VALUE)?;
        Some(blind_spot(cluster, issue.path))
    };
    clusters.into_iter().filter_map(unreadable).collect()
}

fn blind_spot(object: &Object, path: FieldPath) -> Finding {
    FieldError::new(&ENCRYPTED_VALUE, path, DECIDES).help(HELP).on(object).into_blind_spot()
}

/// A rule that fails on an encrypted value has found no fault, and has not done its work either.
pub(super) fn excuse(findings: &mut [Finding], inputs: &Inputs) {
    if !findings.iter().any(|finding| finding.severity == Severity::Error) {
        return;
    }
    let place = |source: &Source| (source.file.clone(), source.line, source.column);
    let objects = inputs.files.objects().iter().chain(inputs.base.iter().flat_map(|base| base.objects()));
    let objects = objects.filter(|object| object.group_kind().is_cluster_api() && sops::is_in(object));
    let sources = objects.flat_map(|object| hidden_in(object).into_iter().filter_map(|path| object.locate(&path)));
    let hidden: BTreeSet<_> = sources.map(|source| place(&source)).collect();
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        if finding.source.as_ref().is_some_and(|source| hidden.contains(&place(source))) {
            let Finding { object, path, source, .. } = finding.clone();
            let note = Finding::new(&ENCRYPTED_VALUE, DECIDES).with_help(HELP).into_blind_spot();
            *finding = Finding { object, path, source, ..note };
        }
    }
}

fn hidden_in(object: &Object) -> Vec<FieldPath> {
    fn below(value: &Value, path: FieldPath) -> Vec<FieldPath> {
        match value {
            Value::Object(fields) => fields.iter().flat_map(|(key, value)| below(value, path.field(key))).collect(),
            Value::Array(items) => items.iter().enumerate().flat_map(|(at, it)| below(it, path.index(at))).collect(),
            _ if sops::is_hidden(value) => vec![path],
            _ => Vec::new(),
        }
    }
    below(&object.parse_intent(), FieldPath::root())
}

/// Whether it is a name, a reference or a switch.
fn steers(path: &FieldPath) -> bool {
    match path.steps() {
        [Step::Field(top), Step::Field(_)] if &**top == "metadata" => true,
        [.., Step::Field(last)] if STEERING.contains(&&**last) => true,
        [.., Step::Field(holder), Step::Field(_)] => holder.ends_with("Ref") || &**holder == "ref",
        _ => false,
    }
}
