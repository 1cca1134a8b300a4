//! Gathering the secrets of some objects, so that their copies can be found. Few objects are parsed for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::withheld::is_withheld;
use memchr::memmem;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::classes::Classes;
use super::namesakes::Namesakes;
use crate::admit::variables::{class_passwords, entries_of};
use crate::base::json::Json;
use crate::base::kinds;
use crate::load::ask::Answer;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Inputs;
use crate::sensitive::{Holds, decoded, in_secret_files, is_secret_path, shaped_in, visit_all};

/// The secrets that some objects hold in the clear.
#[derive(Default)]
pub(crate) struct Known {
    pub(super) objects: Vec<Arc<Object>>,
    pub(super) classes: Classes,
    pub(super) credentials: BTreeSet<String>,
    /// The Clusters that have to do with a secret.
    pub(super) clusters: Namesakes<Keeper>,
    /// Texts that no class at hand describes, and that a server has said are no passwords.
    pub(super) cleared: BTreeSet<String>,
}

/// Every version of one Cluster.
#[derive(Default)]
pub(super) struct Keeper {
    pub versions: Vec<Arc<Object>>,
    /// Its passwords, and the texts that may be some.
    pub hidden: BTreeSet<String>,
}

struct Finds<'a> {
    secrets: Vec<(String, Holds)>,
    keeper: Option<&'a Arc<Object>>,
}

impl Known {
    pub fn of(inputs: &Inputs) -> Self {
        let mut known = Self::among(inputs.sets());
        known.credentials.extend(inputs.secrets.iter().filter(|secret| !secret.is_empty()).cloned());
        known.with_discovered(inputs.answers.fetched())
    }

    /// Adds the defaults and examples of the passwords that extensions define, which no class at hand may record.
    pub fn with_discovered<'a>(mut self, answers: impl IntoIterator<Item = &'a Answer>) -> Self {
        for answer in answers {
            let Answer::Given(answer) = answer else { continue };
            let mut class = json!({"spec": {"variables": answer["variables"]}});
            let note = &mut |value: &mut Value, holds| {
                self.credentials.extend(Some(text_of(value, holds)).filter(|text| !text.is_empty()));
            };
            class_passwords(&mut class, &mut |it| visit_all(it, Holds::Credential, note));
        }
        self
    }

    pub fn among<'a>(sets: impl IntoIterator<Item = &'a Manifests>) -> Self {
        let objects: Vec<_> = sets.into_iter().flat_map(Manifests::objects).cloned().collect();
        let mut known = Self { classes: Classes::among(objects.iter()), ..Self::default() };
        let finders = finders();
        let finds: Vec<_> =
            objects.par_iter().filter_map(|object| finds_in(object, &known.classes, &finders)).collect();
        for Finds { mut secrets, keeper } in finds {
            secrets.retain(|(secret, _)| !secret.is_empty() && !is_withheld(secret));
            if let Some(cluster) = keeper {
                let keeper = known.clusters.slot(cluster.namespace(), cluster.name());
                keeper.versions.push(cluster.clone());
                keeper.hidden.extend(secrets.iter().map(|(secret, _)| secret.clone()));
            }
            let credentials = secrets.into_iter().filter(|(_, holds)| *holds == Holds::Credential);
            known.credentials.extend(credentials.map(|(secret, _)| secret));
        }
        Self { clusters: with_possible_versions(&known.clusters, &objects), objects, ..known }
    }

    /// The credentials in more objects, whose classes are among those known.
    pub fn credentials_in(&self, objects: &[Arc<Object>]) -> Vec<String> {
        let finders = finders();
        let secrets = objects.iter().filter_map(|it| finds_in(it, &self.classes, &finders)).flat_map(|it| it.secrets);
        let credentials = secrets.filter(|(secret, holds)| *holds == Holds::Credential && !is_withheld(secret));
        credentials.map(|(secret, _)| secret).collect()
    }

    /// A copy with null in place of each secret field.
    pub(super) fn erased(&self, object: &Value) -> Value {
        let mut erased = object.clone();
        self.classes.visit(&mut erased, &mut |value, holds| {
            if self.hides(value, holds) {
                *value = Value::Null;
            }
        });
        erased
    }

    /// Whether a value that [`Classes::visit`] gives is to be withheld.
    pub(super) fn hides(&self, value: &Value, holds: Holds) -> bool {
        holds != Holds::Unsure || value.as_str().is_none_or(|text| !self.cleared.contains(text))
    }
}

/// A manifest without a namespace may be a version of each namesake, or belong to any of them.
fn with_possible_versions(keepers: &Namesakes<Keeper>, objects: &[Arc<Object>]) -> Namesakes<Keeper> {
    let unplaced = objects.iter().filter(|object| object.namespace().is_empty());
    let unplaced =
        unplaced.map(|object| ("", if object.is(kinds::CLUSTER) { object.name() } else { object.cluster() }));
    let keys: BTreeSet<_> = keepers.iter().map(|(namespace, name, _)| (namespace, name)).chain(unplaced).collect();
    let mut joined = Namesakes::<Keeper>::default();
    for (namespace, name) in keys {
        for Keeper { versions, hidden } in keepers.possible(namespace, name) {
            let keeper = joined.slot(namespace, name);
            keeper.versions.extend_from_slice(versions);
            keeper.hidden.extend(hidden.iter().cloned());
        }
    }
    joined
}

/// The text of a secret field. An entry that is not text in base64 is taken as it is written.
pub(super) fn text_of(value: &Value, holds: Holds) -> String {
    let written = value.as_str().map_or_else(|| value.to_string(), Into::into);
    if holds == Holds::EncodedData { decoded(&written).unwrap_or(written) } else { written }
}

/// A fleet is mostly these. They are copies of templates, plus a token that its shape gives away.
pub(super) fn is_machinery(object: &Object) -> bool {
    [kinds::CRD, kinds::MACHINE, kinds::MACHINE_SET, kinds::MACHINE_DEPLOYMENT].contains(&object.group_kind())
        || object.controller().is_some_and(|(kind, _)| kind == kinds::MACHINE.name)
}

fn finders() -> [memmem::Finder<'static>; 3] {
    ["\"passwd\"", "oken\"", "\"path\""].map(memmem::Finder::new)
}

fn finds_in<'a>(object: &'a Arc<Object>, classes: &Classes, finders: &[memmem::Finder; 3]) -> Option<Finds<'a>> {
    if is_machinery(object) {
        return None;
    }
    let ([passwd, token, path], spec) = (finders, object.spec_json()?);
    let mut finds = Finds { secrets: Vec::new(), keeper: None };
    let is_cluster = object.is(kinds::CLUSTER);
    if is_cluster || object.is(kinds::CLUSTER_CLASS) || token.find(spec.as_bytes()).is_some() {
        let mut value = if is_cluster { object.parse_intent() } else { object.parse() };
        classes.visit(&mut value, &mut |value, holds| finds.secrets.push((text_of(value, holds), holds)));
        let mut shaped = classes.placed_as_secrets(object, &mut value);
        entries_of(&mut value, &mut |entry| shaped.extend(shaped_in(entry)));
        finds.secrets.extend(shaped.into_iter().map(|secret| (secret, Holds::Credential)));
        let has_secrets = || !finds.secrets.is_empty() || classes.of(&value).iter().any(|it| it.has_passwords());
        finds.keeper = (is_cluster && value.has("spec.topology") && has_secrets()).then_some(object);
    } else {
        // A whole fleet may have users, so their passwords are picked out of the text.
        let values = values_of(passwd, spec);
        finds.secrets.extend(values.map(|value| (text_of(&value, Holds::Credential), Holds::Credential)));
    }
    // A change to a file does not always say which file it is.
    if values_of(path, spec).any(|path| path.as_str().is_some_and(is_secret_path)) {
        finds.secrets.extend(in_secret_files(&mut object.spec()).into_iter().map(|line| (line, Holds::Credential)));
    }
    Some(finds).filter(|finds| !finds.secrets.is_empty() || finds.keeper.is_some())
}

fn values_of(key: &memmem::Finder, json: &str) -> impl Iterator<Item = Value> {
    key.find_iter(json.as_bytes()).filter_map(|at| value_after_key(&json[at + key.needle().len()..]))
}

fn value_after_key(json: &str) -> Option<Value> {
    let json = json.trim_start().strip_prefix(':')?.trim_start();
    let is_scalar = json.starts_with(|c: char| c == '"' || c.is_ascii_digit());
    if is_scalar { Value::deserialize(&mut serde_json::Deserializer::from_str(json)).ok() } else { None }
}
