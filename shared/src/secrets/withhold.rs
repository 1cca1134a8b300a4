//! Putting tokens in place of secrets and their copies.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use data_encoding::BASE64;
use rayon::prelude::*;
use serde_json::Value;

use super::fields::{Holds, edit_json, json_in};
use super::former::former_secrets;
use super::known::{Known, decoded, text_of};
use super::search::{Search, Seek};
use super::token::{Salt, is_withheld};
use crate::json::Json;
use crate::kinds::{self, Kind};
use crate::manifest::{Manifests, Object};

/// The parts of `metadata` that say which object it is, and whose.
const IDENTITY: [&str; 4] = ["name", "namespace", "generateName", "ownerReferences"];

/// Rewrites one text, or gives `None` to leave it.
pub(super) type Rewrite<'a> = &'a dyn Fn(&str, Seek) -> Option<String>;

pub(crate) struct Withholder<'a> {
    known: &'a Known,
    pub(super) search: Search,
    salt: Salt,
}

impl<'a> Withholder<'a> {
    /// For objects that are about to leave the process, among which old copies of changed passwords may be.
    pub fn for_objects(known: &'a Known, sets: &[&Manifests], salt: Salt) -> Self {
        let withholder = Self::new(known, &[], salt);
        let former = former_in_clusters(known, sets, &withholder.search);
        if former.is_empty() { withholder } else { Self::new(known, &former, withholder.salt) }
    }

    pub(super) fn new(known: &'a Known, more: &[String], salt: Salt) -> Self {
        Self { known, search: Search::new(known.credentials.iter().chain(more).map(String::as_str)), salt }
    }

    /// The JSON of an object from an API server, which is kept as it came unless it holds a secret.
    /// `None` when it is nested too deeply to be searched.
    pub fn stored_json<'o>(&self, object: &'o Object) -> Option<Cow<'o, str>> {
        let original = object.parse();
        let mut withheld = original.clone();
        self.withhold("", &mut withheld);
        let is_clear = withheld == original && object.fault().is_none();
        let is_clear = is_clear && !self.search.occurs_in(object.managed_fields_json().unwrap_or_default());
        let as_it_came = is_clear.then(|| object.json()).filter(|json| !json.contains('\n'));
        as_it_came.or_else(|| self.json(object).map(Cow::from))
    }

    /// The JSON of any object, written afresh: the text of a file may hold values that later keys override.
    pub(super) fn json(&self, object: &Object) -> Option<String> {
        let mut value = serde_json::from_str(&object.json()).ok()?;
        if object.is(kinds::SECRET) {
            crate::ocm::keep_outline(&mut value);
        }
        self.withhold("", &mut value);
        Some(value.to_string())
    }

    /// `field` is the name under which the value stands, if any.
    pub(super) fn withhold(&self, field: &str, value: &mut Value) {
        self.known.classes.visit_under(field, value, &mut |value, holds| self.withhold_field(value, holds));
        rewrite(field, value, Seek::All, &|text, seek| self.text(text, seek));
    }

    pub(super) fn withhold_field(&self, value: &mut Value, holds: Holds) {
        let plain = text_of(value, holds);
        let is_encoded = holds == Holds::EncodedData && value.as_str().and_then(decoded).is_some();
        *value = match value {
            _ if plain.is_empty() || is_withheld(&plain) => return,
            Value::Number(_) => self.salt.number(&plain).into(),
            _ if is_encoded => BASE64.encode(self.salt.token(&plain).as_bytes()).into(),
            _ => self.salt.token(&plain).into(),
        };
    }

    pub(super) fn text(&self, text: &str, seek: Seek) -> Option<String> {
        self.search
            .substitute(text, seek, &|found| if is_withheld(found) { found.into() } else { self.salt.token(found) })
    }
}

/// Rewrites every string and key in a value, and in the JSON of its annotations. `field` is the name it stands under.
pub(super) fn rewrite(field: &str, value: &mut Value, seek: Seek, edit: Rewrite) {
    let seek = match Kind::of(value.str_at("apiVersion"), value.str_at("kind")) {
        // Schemas and templates are full of words such as `password`.
        kinds::CLUSTER_CLASS | kinds::CRD => Seek::Distinctive,
        _ if field == "labels" || field == "matchLabels" || field == "managedFields" => Seek::Distinctive,
        _ => seek,
    };
    match value {
        Value::String(text) => {
            if let Some(edited) = edit(text, if seek == Seek::All { Seek::for_field(field) } else { seek }) {
                *text = edited;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(field, item, seek, edit)),
        Value::Object(fields) => {
            let renamed = fields.keys().filter_map(|key| Some((key.clone(), edit(key, Seek::Distinctive)?)));
            for (key, new_key) in renamed.collect::<Vec<_>>() {
                let moved = fields.remove(&key).unwrap_or_default();
                fields.insert(new_key, moved);
            }
            for (name, content) in fields {
                match content {
                    _ if field == "metadata" && IDENTITY.contains(&name.as_str()) => {}
                    Value::String(text) if field == "annotations" && json_in(text).is_some() => {
                        edit_json(text, |inner| rewrite("", inner, seek, edit));
                    }
                    _ if field == "annotations" && name.contains("x-k8s.io/") => {
                        rewrite(name, content, Seek::Distinctive, edit)
                    }
                    _ => rewrite(name, content, seek, edit),
                }
            }
        }
        _ => {}
    }
}

/// Compares the objects of each Cluster that has a password with one another.
fn former_in_clusters(known: &Known, sets: &[&Manifests], search: &Search) -> Vec<String> {
    let clusters = known.holders.iter().filter(|object| object.is(kinds::CLUSTER));
    let clusters: BTreeSet<_> = clusters.map(|cluster| (cluster.namespace(), cluster.name())).collect();
    let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for object in sets.iter().flat_map(|set| set.objects()).filter(|it| it.group_kind().group != kinds::CORE_GROUP) {
        let cluster = (object.namespace(), object.cluster());
        if clusters.contains(&cluster) {
            families.entry(cluster).or_default().push(object);
        }
    }
    let former = families.par_iter().flat_map_iter(|(_, family)| {
        let specs: Vec<_> = family.iter().map(|object| object.spec()).collect();
        former_secrets(&Vec::from_iter(&specs), search)
    });
    former.collect()
}
