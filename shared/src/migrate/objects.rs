//! The v1beta2 form of each object of a file, and the file's text with those in it.

use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::file::{File, is_old};
use super::index::Index;
use super::obstacle::{Obstacle, Place};
use super::{class, edit, placeholders};
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER_CLASS, Kind};
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::Crds;
use crate::load::api::go_types;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Object, documents, syntax_of};
use crate::load::model::TemplateRef;
use crate::load::state::State;
use crate::report::Finding;

pub(super) struct Rewriter<'a> {
    pub index: &'a Index<'a>,
    pub state: &'a State,
    pub crds: &'a Crds,
}

impl Rewriter<'_> {
    /// The new text, with its placeholders hidden. `at` is the file's index.
    pub fn file(&self, at: usize, file: &File) -> (String, Vec<Finding>) {
        let (old, mut findings) = (placeholders::hide(&file.old_text), Vec::new());
        let is_due = |object: &Arc<Object>| is_old(object.api_version(), object.kind()) || object.is(CLUSTER_CLASS);
        if file.has_errors() || !file.old.objects().iter().any(is_due) {
            return (old, findings);
        }
        let eol = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let edit = |document: &str| {
            let is_ended = document.ends_with('\n');
            let text = [document, if is_ended { "" } else { eol }].concat();
            match self.document(at, &text, &mut findings) {
                Some(edited) if is_ended => edited,
                Some(edited) => edited.strip_suffix(eol).unwrap_or(&edited).to_owned(),
                None => document.to_owned(),
            }
        };
        let new = documents(&old).into_iter().map(|range| &old[range]).map(edit).collect();
        (new, findings)
    }

    fn document(&self, at: usize, text: &str, findings: &mut Vec<Finding>) -> Option<String> {
        let root = syntax_of(text)?;
        let mut wanted = root.value.clone();
        self.value(at, &mut wanted, findings);
        if wanted == root.value {
            return None;
        }
        let edited = edit::document(text, &root, &wanted, &|path| origin(&root.value, path));
        if edited.is_none() {
            findings.extend(self.placed(at, &root.value, vec![Obstacle::Layout.at(FieldPath::root())]));
        }
        edited.map(|edited| edited.text)
    }

    fn value(&self, at: usize, value: &mut Value, findings: &mut Vec<Finding>) {
        if is_list(value) {
            let items = value["items"].as_array_mut().into_iter().flatten();
            return items.for_each(|item| self.value(at, item, findings));
        }
        let mut new = value.clone();
        let mut issues = self.object(at, &mut new);
        if new != *value && value.has("sops") {
            issues = vec![Obstacle::Encrypted.at(FieldPath::of("sops"))];
        } else {
            *value = new;
        }
        findings.extend(self.placed(at, value, issues));
    }

    fn object(&self, at: usize, object: &mut Value) -> Vec<FieldError> {
        let (api_version, name) = (object.str_at("apiVersion").to_owned(), object.str_at("kind").to_owned());
        let (kind, mut issues) = (Kind::of(&api_version, &name), Vec::new());
        if is_old(&api_version, &name) {
            let spec = go_types::spec_of(kind).map(Place::of);
            let unknown = spec.and_then(|spec| spec.of_value(&object["spec"], &FieldPath::of("spec")));
            issues.extend(unknown.map(|(path, obstacle)| obstacle.at(path)));
            *object = self.stored(object.take());
            object["apiVersion"] = format!("{}/{}", kind.group, ApiVersion::V1Beta2.as_str()).into();
        }
        if kind == CLUSTER_CLASS && ApiVersion::of(object.str_at("apiVersion")).is_some() {
            let template =
                |it: &TemplateRef| {
                    let namespace = if it.namespace.is_empty() { "default" } else { &it.namespace };
                    let in_files = self.index.find(at, &it.kind, &it.namespace, &it.name).map(|(_, template)| template);
                    Some(self.stored(
                        in_files.or_else(|| self.state.get(it.group_kind(), namespace, &it.name))?.parse_intent(),
                    ))
                };
            let placed = |issue: FieldError| FieldError { path: origin_in(&api_version, kind, &issue.path), ..issue };
            issues.extend(class::rewrite(object, &template, self.crds).into_iter().map(placed));
        }
        issues
    }

    fn stored(&self, object: Value) -> Value {
        go_types::without_empty_spec(convert::to(object, ApiVersion::V1Beta2, self.crds))
    }

    fn placed(&self, at: usize, object: &Value, issues: Vec<FieldError>) -> Vec<Finding> {
        let [kind, namespace, name] = ["kind", "metadata.namespace", "metadata.name"].map(|path| object.str_at(path));
        let read =
            self.index.find(at, kind, namespace, name).map_or_else(|| Object::derive(object, None), |it| it.1.clone());
        issues.into_iter().map(|issue| issue.on(&read)).collect()
    }
}

fn is_list(value: &Value) -> bool {
    value.str_at("kind").ends_with("List") && value["items"].is_array()
}

/// Where the old document has what the new one has at `path`.
fn origin(old: &Value, path: &FieldPath) -> FieldPath {
    match path.steps() {
        [items, Step::Index(index), rest @ ..] if is_list(old) => {
            let item = FieldPath::from_iter([items.clone(), Step::Index(*index)]);
            item.join(&origin(&old["items"][index], &rest.iter().cloned().collect()))
        }
        _ => origin_in(old.str_at("apiVersion"), Kind::of_object(old), path),
    }
}

fn origin_in(api_version: &str, kind: Kind, path: &FieldPath) -> FieldPath {
    if ApiVersion::of(api_version) == Some(ApiVersion::V1Beta1) {
        convert::path_in_v1beta1(kind, path)
    } else {
        path.clone()
    }
}
