//! The fields that hold secrets by their definition or their name.

use serde_json::Value;

use super::classes::Classes;
use super::names::{is_secret, is_secret_name, refers};
use crate::admit::variables::{class_passwords, cluster_passwords, entries_of, undeclared_beside_passwords};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};

/// The fields of a Secret that are not its content, however that is spelt.
const FRAME_OF_SECRET: [&str; 7] = ["apiVersion", "kind", "name", "metadata", "type", "immutable", "status"];
const FRAME_OF_VARIABLE: [&str; 2] = ["name", "definitionFrom"];

/// How a field holds its secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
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
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&mut Value, Holds);

impl Classes {
    /// Visits the secrets in any value: an object, a part of one, or one that holds others.
    pub fn visit(&self, value: &mut Value, visitor: Visitor) {
        self.visit_under("", value, visitor);
    }

    /// As [`Self::visit`], for the value of the field `name`.
    pub fn visit_under(&self, name: &str, value: &mut Value, visitor: Visitor) {
        match value {
            Value::String(text) if is_secret(name, text) => visitor(value, Holds::Credential),
            Value::Number(_) if is_secret_name(name) => visitor(value, Holds::Credential),
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit_under(name, item, visitor)),
            // A label is an identifier, and must stay a valid one.
            Value::Object(_) if !["labels", "matchLabels", "managedFields"].contains(&name) => {
                self.visit_object(name, value, visitor);
            }
            _ => {}
        }
    }

    fn visit_object(&self, name: &str, object: &mut Value, visitor: Visitor) {
        let kind = Kind::of(object.str_at("apiVersion"), object.str_at("kind"));
        if kind == kinds::CRD {
            return;
        } else if kind.name.eq_ignore_ascii_case(kinds::SECRET.name) || object.has("stringData") {
            return self.visit_secret(object, visitor);
        }
        let is_cluster = kind == kinds::CLUSTER;
        if kind == kinds::CLUSTER_CLASS {
            class_passwords(object, &mut |it| visit_all(it, Holds::Credential, visitor));
        }
        // A flag, a variable or a patch operation says in another field what its `value` is.
        let pointer = object["path"].as_str().filter(|_| object["op"].is_string());
        let subject = object.has("value").then(|| pointer.and_then(|it| it.rsplit('/').next()));
        let subject = subject.map(|last| last.unwrap_or(object.str_at("name")).to_owned());
        for (field, content) in object.as_object_mut().into_iter().flatten() {
            match (content, subject.as_deref().filter(|_| field == "value")) {
                (Value::String(text), _) if name == "annotations" && json_in(text).is_some() => {
                    edit_json(text, |it| self.visit(it, visitor));
                }
                (Value::Object(parts), Some(subject)) if is_secret_name(subject) && is_list_of_variables(name) => {
                    let parts = parts.iter_mut().filter(|(part, _)| !refers(part));
                    parts.for_each(|(_, part)| visit_all(part, Holds::Credential, visitor));
                }
                (content, subject) => self.visit_under(subject.unwrap_or(field), content, visitor),
            }
        }
        if is_cluster {
            self.visit_variables(object, visitor);
        }
    }

    fn visit_secret(&self, secret: &mut Value, visitor: Visitor) {
        // A reference to a Secret has its kind too, and nothing to hide.
        let is_whole = secret.has("metadata") || secret.has("data") || secret.has("stringData");
        for (field, content) in secret.as_object_mut().into_iter().flatten() {
            match field.as_str() {
                "data" => visit_all(content, Holds::EncodedData, visitor),
                _ if !is_whole || FRAME_OF_SECRET.contains(&field.as_str()) => {
                    self.visit_under(field, content, visitor);
                }
                _ => visit_all(content, Holds::Data, visitor),
            }
        }
    }

    fn visit_variables(&self, cluster: &mut Value, visitor: Visitor) {
        let classes = self.of(cluster);
        for class in classes.iter().filter(|class| class.has_passwords()) {
            cluster_passwords(cluster, class.object.value(), &mut |it| visit_all(it, Holds::Credential, visitor));
        }
        let may_have_passwords = classes.is_empty() || classes.iter().any(|class| class.may_have_passwords());
        entries_of(cluster, &mut |entry| {
            let is_defined = classes.iter().any(|class| class.defines(entry.str_at("name")));
            let is_described = |field: &str| field == "value" && (is_defined || !may_have_passwords);
            for (field, content) in entry.as_object_mut().into_iter().flatten() {
                if !FRAME_OF_VARIABLE.contains(&field.as_str()) && !is_described(field) {
                    visit_texts(content, visitor);
                }
            }
        });
        for class in classes.iter().filter(|class| class.has_passwords()) {
            undeclared_beside_passwords(cluster, class.object.value(), &mut |it| visit_texts(it, visitor));
        }
    }
}

fn is_list_of_variables(field: &str) -> bool {
    field == "variables" || field == "overrides"
}

fn visit_texts(value: &mut Value, visitor: Visitor) {
    visit_all(value, Holds::Unsure, &mut |value, holds| {
        if value.is_string() {
            visitor(value, holds);
        }
    });
}

pub(super) fn visit_all(value: &mut Value, holds: Holds, visitor: Visitor) {
    match value {
        Value::String(_) | Value::Number(_) => visitor(value, holds),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_all(item, holds, visitor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| visit_all(field, holds, visitor)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// Edits the JSON object in an annotation, such as the last applied manifest. Other text is left alone.
pub(super) fn edit_json(text: &mut String, edit: impl FnOnce(&mut Value)) {
    let Some(original) = json_in(text) else { return };
    let mut edited = original.clone();
    edit(&mut edited);
    if edited != original {
        *text = edited.to_string() + &text[text.trim_end().len()..];
    }
}

pub(super) fn json_in(text: &str) -> Option<Value> {
    text.trim_start().starts_with('{').then(|| capi_check_go::budget::parse_json(text).ok())?
}
