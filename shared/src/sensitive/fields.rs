//! The fields that hold secrets by their definition or their name.

use capi_check_schema::syntax::closest;
use serde_json::Value;

use super::names::{is_secret, is_secret_name, refers};
use super::texts::{edit_json, json_in};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::load::model::Topology;
use crate::load::secret::is_valid_key;

/// The fields of a Secret that are not its content, however that is spelt.
const FRAME_OF_SECRET: [&str; 7] = ["apiVersion", "kind", "name", "metadata", "type", "immutable", "status"];

const SAMPLES: [&str; 2] = ["default", "example"];

/// How a field holds its secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A password or a token, which patches and people copy into other fields.
    Credential,
    /// An entry of a Secret. These are often ordinary words, so their copies are not sought.
    Data,
    /// The same, in base64.
    EncodedData,
    /// A text in a variable that no schema at hand describes, and that may be a password for all we know.
    Unsure,
}

/// Gets each string or number that is secret.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&mut Value, Holds);

/// A walk over secret fields. It leaves each Cluster and ClusterClass to `declared`, for what only a schema marks.
pub(crate) struct Fields<'a> {
    pub declared: &'a dyn Fn(&mut Value, Visitor),
}

impl Fields<'_> {
    /// Visits the secrets in the value of the field `name`.
    pub fn visit_under(&self, name: &str, value: &mut Value, visitor: Visitor) {
        match value {
            Value::String(text) if is_secret(name, text) => visitor(value, Holds::Credential),
            Value::Number(_) if is_secret_name(name) => visitor(value, Holds::Credential),
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit_under(name, item, visitor)),
            // Azure encrypts these settings of a VM's extension, whatever their names.
            Value::Object(_) if name == "protectedSettings" => visit_all(value, Holds::Credential, visitor),
            // A label is an identifier, and must stay a valid one.
            Value::Object(_) if !["labels", "matchLabels", "managedFields"].contains(&name) => {
                self.visit_object(name, value, visitor);
            }
            _ => {}
        }
    }

    fn visit_object(&self, name: &str, object: &mut Value, visitor: Visitor) {
        let kind = Kind::of_object(object);
        if kind == kinds::CRD {
            return;
        } else if kind.name.eq_ignore_ascii_case(kinds::SECRET.name) || object.has("stringData") {
            return self.visit_secret(object, visitor);
        }
        let has_variables = kind == kinds::CLUSTER_CLASS || may_be_cluster(kind, object);
        // The class around this schema may be too misspelt to be read as one.
        let is_password_schema = object["format"] == "password";
        // A flag, a variable or a patch operation says in another field what its `value` is.
        let pointer = object["path"].as_str().filter(|_| object["op"].is_string());
        let subject = object.has("value").then(|| pointer.and_then(|it| it.rsplit('/').next()));
        let subject = subject.map(|last| last.unwrap_or(object.str_at("name")).to_owned());
        for (field, content) in object.as_object_mut().into_iter().flatten() {
            match (content, subject.as_deref().filter(|_| field == "value")) {
                (Value::String(text), _) if name == "annotations" && json_in(text).is_some() => {
                    edit_json(text, |it| self.visit_under("", it, visitor));
                }
                (content @ Value::String(_), _) if is_password_schema && SAMPLES.contains(&field.as_str()) => {
                    visitor(content, Holds::Credential);
                }
                (Value::Object(parts), Some(subject)) if is_secret_name(subject) && is_list_of_variables(name) => {
                    let parts = parts.iter_mut().filter(|(part, _)| !refers(part));
                    parts.for_each(|(_, part)| visit_all(part, Holds::Credential, visitor));
                }
                (content, subject) => self.visit_under(subject.unwrap_or(field), content, visitor),
            }
        }
        if has_variables {
            (self.declared)(object, visitor);
        }
    }

    fn visit_secret(&self, secret: &mut Value, visitor: Visitor) {
        // A reference to a Secret has its kind too, and nothing to hide.
        let is_whole = secret.has("metadata") || secret.has("data") || secret.has("stringData");
        for (field, content) in secret.as_object_mut().into_iter().flatten() {
            match field.as_str() {
                "data" => visit_entries(content, Holds::EncodedData, visitor),
                _ if !is_whole || FRAME_OF_SECRET.contains(&field.as_str()) => {
                    self.visit_under(field, content, visitor);
                }
                _ => visit_entries(content, Holds::Data, visitor),
            }
        }
    }
}

/// A Cluster, or one whose kind or API group is misspelt.
fn may_be_cluster(kind: Kind, object: &Value) -> bool {
    let is_near = || kind.group == kinds::CORE_GROUP && closest(kind.name, [kinds::CLUSTER.name]).is_some();
    kind == kinds::CLUSTER || (!kind.name.is_empty() && (Topology::class_key(object).is_some() || is_near()))
}

fn is_list_of_variables(field: &str) -> bool {
    field == "variables" || field == "overrides"
}

pub(crate) fn visit_all(value: &mut Value, holds: Holds, visitor: Visitor) {
    match value {
        Value::String(_) | Value::Number(_) => visitor(value, holds),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_all(item, holds, visitor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| visit_all(field, holds, visitor)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Visits a Secret's values, and the keys that it cannot have: a missing colon makes a value part of its key.
pub(crate) fn visit_entries(entries: &mut Value, holds: Holds, visitor: Visitor) {
    visit_all(entries, holds, visitor);
    visit_keys(entries, |key, _| !is_valid_key(key), Holds::Data, visitor);
}

/// Visits some keys of a map as texts. An entry goes if the visitor erases its key.
pub(crate) fn visit_keys(map: &mut Value, is_secret: fn(&str, &Value) -> bool, holds: Holds, visitor: Visitor) {
    let Some(map) = map.as_object_mut() else { return };
    let keys: Vec<_> = map.iter().filter(|(key, value)| is_secret(key, value)).map(|(key, _)| key.clone()).collect();
    for key in keys {
        let mut visited = Value::from(&*key);
        visitor(&mut visited, holds);
        if visited != *key {
            let value = map.remove(&key);
            map.extend(visited.as_str().map(String::from).zip(value));
        }
    }
}
