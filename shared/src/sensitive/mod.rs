//! What is secret by its name or its shape. Rules ask before they quote a value, and `secrets` withholds it.

mod embedded;
mod fields;
mod names;
mod search;
mod shapes;
pub(crate) mod status_messages;
mod texts;

pub(crate) use fields::{Fields, Holds, Visitor, visit_all, visit_entries, visit_keys};
pub(crate) use names::{is_secret_name, is_secret_path};
pub(crate) use search::{MIN_WORD_BYTES, Search, Seek, automaton_of, decoded, findable, forms_of, is_distinctive};
use serde_json::Value;
pub(crate) use texts::{edit_json, in_secret_files, rewrite, shaped_in};

/// Whether anything in a variable is secret by its name or its shape.
pub(crate) fn looks_secret(name: &str, value: &Value) -> bool {
    let mut variable = serde_json::json!([{"name": name, "value": value}]);
    let mut is_named = false;
    // No schema is at hand for a whole Cluster or class inside a variable, so any part of it may be a password.
    let declared =
        |object: &mut Value, visitor: Visitor| visit_all(&mut object["spec"].clone(), Holds::Unsure, visitor);
    Fields { declared: &declared }.visit_under("variables", &mut variable, &mut |_, _| is_named = true);
    is_named || !shaped_in(&mut variable).is_empty()
}
