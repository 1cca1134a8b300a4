//! A dry run stores nothing, so each object is judged without the rest of its change. Which verdicts hang on that?
//!
//! An excuse turns an error into a warning, so a refusal is excused only if it names what it waits for.

use std::sync::Arc;

use regex::regex;
use serde_json::Value;

use crate::admit::apply::server::ApiServer;
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, CRD, Kind};
use crate::load::diff;
use crate::load::manifest::Object;
use crate::load::model::mention;
use crate::report::ObjectRef;

/// Why those who judge the object today are not those who will.
pub(super) fn other_judge(server: &ApiServer, object: &Value) -> Option<&'static str> {
    let (kind, upgrade) = (Kind::of_object(object), &server.installation.upgrade);
    if kind.is_cluster_api() && (upgrade.former.is_some() || !upgrade.steps.is_empty()) {
        return Some("the webhooks that run now are those before the upgrade");
    }
    let mut crds = server.admission.pending.of_kind(CRD).iter().filter(|crd| kind.is_defined_by(crd.name()));
    let is_changed = |crd: &Arc<Object>| server.admission.state.counterpart(crd).is_none_or(|it| it.is_derived());
    crds.any(is_changed).then_some("the change adds or edits its CRD")
}

/// The class of this Cluster, if the change adds or edits it.
pub(in crate::admit::apply) fn changed_class(server: &ApiServer, object: &Value) -> Option<Arc<Object>> {
    server.admission.class_of(object).filter(|class| Kind::of_object(object) == CLUSTER && class.is_derived())
}

/// The object of the change for want of which `status` refuses `object`, if there is no other reason.
pub(super) fn awaited(server: &ApiServer, object: &Value, siblings: &[ObjectRef], status: &Value) -> Option<String> {
    let message = status.str_at("message");
    let is_of_own_webhook = regex!(r#"^admission webhook "\w+\.cluster\.cluster\.x-k8s\.io" denied"#).is_match(message);
    let class = changed_class(server, object).filter(|_| is_of_own_webhook);
    let of_fault = |fault: &str| {
        // Our own rules have put the Cluster to that webhook, with the new class.
        let class = class.as_ref().filter(|_| fault.contains("spec.topology") || fault.contains("ClusterClass"));
        class.map(|class| class.reference()).or_else(|| named_in(fault, server, object, siblings))
    };
    let causes = status.items_at("details.causes");
    let faults: Vec<_> = match causes {
        [] | [_] => faults_in(message),
        _ => causes.iter().map(|it| format!("{}: {}", it.str_at("field"), it.str_at("message"))).collect(),
    };
    let awaited: Vec<_> = faults.iter().map(|fault| of_fault(fault)).collect::<Option<_>>()?;
    awaited.first().map(|ObjectRef { kind, name, .. }| format!("the change's {kind} {name}"))
}

/// A webhook that gives no causes joins its faults as `[spec.a: …, spec.b: …]`, and Gatekeeper gives each a line.
fn faults_in(message: &str) -> Vec<String> {
    let joint = regex!(r", ((?:spec|metadata)\.[^\s:]+: )|\n(\[[\w.-]+\] )");
    joint.replace_all(message, "\0$1$2").split('\0').map(String::from).collect()
}

fn named_in(fault: &str, server: &ApiServer, object: &Value, siblings: &[ObjectRef]) -> Option<ObjectRef> {
    let words: Vec<_> = regex!(r"[\w./-]*\w").find_iter(fault).map(|word| word.as_str()).collect();
    let mentions = mention::all_in(object);
    let own_name = object.str_at("metadata.name");
    let is_mentioned = |name: &str| mentions.iter().any(|it| it.name == name);
    let is_name = |word: &str, name: &str| word.rsplit('/').next() == Some(name);
    let is_with_kind = |kind: &str, name: &str| {
        let is_itself = object["kind"] == kind && name == own_name;
        !is_itself && words.windows(2).any(|pair| is_name(pair[1], name) && is_kind(pair[0], kind))
    };
    let says_absent =
        regex!(r"(?i)not (?:be )?(?:found|retrieved)|n[o']t exist|no such|(?:not|n't|to) find").is_match(fault);
    let is_missed = |kind: &str, name: &str| {
        let is_named = || name != own_name && is_mentioned(name) && words.iter().any(|word| is_name(word, name));
        says_absent && (is_with_kind(kind, name) || is_named())
    };
    let is_awaited = |manifest: &&Arc<Object>| {
        let (kind, name) = (manifest.kind(), manifest.name());
        let may_be_outdated = !manifest.is(CLUSTER) && is_mentioned(name) && is_with_kind(kind, name);
        // Other kinds may have no namespace, or be referred to across namespaces.
        let is_local = manifest.is(CLUSTER) || manifest.group_kind().is_template();
        let is_elsewhere = is_local && manifest.namespace() != object.str_at("metadata.namespace");
        if !(is_missed(kind, name) || may_be_outdated) || is_elsewhere {
            return false;
        }
        match server.admission.state.counterpart(manifest).filter(|stored| stored.metadata().has("uid")) {
            None => is_missed(kind, name),
            Some(stored) => may_be_outdated && (stored.is_derived() || sets_other_values(manifest, stored)),
        }
    };
    let sibling = siblings.iter().find(|it| is_missed(&it.kind, &it.name)).cloned();
    sibling.or_else(|| Some(server.admission.pending.all().iter().find(is_awaited)?.reference()))
}

/// `word` may be a kind or a resource, with its group.
fn is_kind(word: &str, kind: &str) -> bool {
    let word = word.split('.').next().unwrap_or_default().to_lowercase();
    word == kind.to_lowercase() || Kind::new("", kind).is_defined_by(&format!("{word}."))
}

fn sets_other_values(manifest: &Object, stored: &Object) -> bool {
    diff::between(&stored.spec(), &manifest.spec()).iter().any(|difference| difference.to.is_some())
}
