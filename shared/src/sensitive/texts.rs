//! The texts inside a value, each with the secrets that are to be sought in it.

use std::cell::RefCell;

use serde_json::Value;

use super::names::is_secret_file;
use super::search::{Search, Seek};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};

/// The parts of `metadata` that say which object it is, and whose.
const IDENTITY: [&str; 4] = ["name", "namespace", "generateName", "ownerReferences"];

/// Rewrites one text, or gives `None` to leave it.
pub(crate) type Rewrite<'a> = &'a dyn Fn(&str, Seek) -> Option<String>;

/// Rewrites every string and key in a value, and in the JSON of its annotations. `field` is the name it stands under.
pub(crate) fn rewrite(field: &str, value: &mut Value, seek: Seek, edit: Rewrite) {
    let seek = match Kind::of_object(value) {
        _ if seek == Seek::Tokens => seek,
        kinds::CRD => Seek::Distinctive,
        // Schemas and templates are full of words such as `password`.
        kinds::CLUSTER_CLASS => Seek::Source,
        _ if ["rule", "messageExpression", "pattern"].contains(&field) && seek == Seek::Source => Seek::Distinctive,
        _ if field == "default" && seek == Seek::Source => Seek::All,
        _ if field == "labels" || field == "matchLabels" || field == "managedFields" => Seek::Distinctive,
        _ => seek,
    };
    let may_be_file = matches!(seek, Seek::All | Seek::Source) && value.has("content");
    let is_all_secret = may_be_file && is_secret_file(value.str_at("path"), value.str_at("content"));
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
                    _ if is_all_secret && name == "content" => rewrite(name, content, Seek::Lines, edit),
                    Value::String(text) if field == "annotations" && json_in(text).is_some() => {
                        edit_json(text, |inner| rewrite("", inner, seek, edit));
                    }
                    _ if field == "annotations" && is_cluster_apis(name) => {
                        rewrite(name, content, Seek::Distinctive, edit)
                    }
                    _ => rewrite(name, content, seek, edit),
                }
            }
        }
        _ => {}
    }
}

/// Whether Cluster API or a provider defines this annotation, so that its value is a name or a switch.
fn is_cluster_apis(annotation: &str) -> bool {
    annotation.split_once('/').is_some_and(|(group, _)| Kind::new(group, "").is_cluster_api())
}

/// Edits the JSON object in an annotation, such as the last applied manifest. Other text is left alone.
pub(crate) fn edit_json(text: &mut String, edit: impl FnOnce(&mut Value)) {
    let Some(original) = json_in(text) else { return };
    let mut edited = original.clone();
    edit(&mut edited);
    if edited != original {
        *text = edited.to_string() + &text[text.trim_end().len()..];
    }
}

pub(crate) fn json_in(text: &str) -> Option<Value> {
    if text.trim_start().starts_with('{') { capi_check_go::budget::parse_json(text).ok() } else { None }
}

/// The parts of a value's texts that are secret by their shape, or are withheld already.
pub(crate) fn shaped_in(value: &mut Value) -> Vec<String> {
    found_in(value, |_| true)
}

/// The lines of a value's files whose paths are named like a password.
pub(crate) fn in_secret_files(value: &mut Value) -> Vec<String> {
    found_in(value, |seek| seek == Seek::Lines)
}

fn found_in(value: &mut Value, is_wanted: fn(Seek) -> bool) -> Vec<String> {
    let found = RefCell::new(Vec::new());
    let note = |secret: &str| {
        found.borrow_mut().push(secret.to_owned());
        String::new()
    };
    rewrite("", value, Seek::All, &|text, seek| {
        if is_wanted(seek) {
            Search::default().substitute(text, seek, &note);
        }
        None
    });
    found.into_inner()
}
