//! The fields that hold secrets by their definition.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::json::Json;
use crate::kinds::{self, Kind};
use crate::manifest::Object;
use crate::model::Topology;
use crate::variables::{class_passwords, cluster_passwords};

/// Without its class, only the name of a variable or a field can tell that it is a password.
const PASSWORD_NAMES: [&str; 3] = ["password", "passphrase", "passwd"];

/// How a field holds its secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    /// A password or a token, which patches and people copy into other fields.
    Credential,
    /// An entry of a Secret. These are often ordinary words, so their copies are not sought.
    Data,
    /// The same, in base64.
    EncodedData,
}

/// Gets each string or number that is secret.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&mut Value, Holds);

/// Every version of each class, by name.
#[derive(Default)]
pub(super) struct Classes(HashMap<String, Vec<Version>>);

struct Version {
    class: Arc<Object>,
    has_passwords: bool,
}

/// The part of a Cluster's `spec` that names its class, in either API version.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClassKey {
    topology: Option<Box<Self>>,
    class_ref: Option<Box<Self>>,
    #[serde(alias = "class")]
    name: String,
    #[serde(alias = "classNamespace")]
    namespace: String,
}

impl Classes {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Arc<Object>>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for class in objects.filter(|object| object.is(kinds::CLUSTER_CLASS)) {
            let has_passwords = class.json().contains("\"password\"");
            by_name.entry(class.name().into()).or_default().push(Version { class: class.clone(), has_passwords });
        }
        Self(by_name)
    }

    /// The versions of a Cluster's class that are in the input. `None` when it is sure to have no password, which is
    /// told without building the Cluster's value.
    pub fn unless_harmless(&self, cluster: &Object) -> Option<Vec<Arc<Object>>> {
        let Ok(spec) = crate::budget::parse_json::<ClassKey>(cluster.spec_json()?) else { return Some(Vec::new()) };
        let topology = spec.topology?;
        let key = topology.class_ref.as_ref().unwrap_or(&topology);
        let home = if key.namespace.is_empty() { cluster.namespace() } else { &key.namespace };
        let is_there = |it: &&Version| home.is_empty() || ["", home].contains(&it.class.namespace());
        let versions: Vec<_> = self.0.get(&key.name).into_iter().flatten().filter(is_there).collect();
        let may_have = versions.is_empty() || versions.iter().any(|version| version.has_passwords);
        may_have.then(|| versions.iter().map(|version| version.class.clone()).collect())
    }

    /// The names of the variables that are passwords or have some in them.
    pub fn password_variables(&self) -> BTreeSet<&str> {
        let marking = self.0.values().flatten().filter(|version| version.has_passwords);
        let definitions = marking.flat_map(|version| definitions(&version.class));
        let passwords = definitions.filter(|definition| definition.to_string().contains(r#""format":"password""#));
        passwords.map(|definition| definition.str_at("name")).collect()
    }

    /// Visits the secrets in any value: an object, a part of one, or one that holds others.
    pub fn visit(&self, value: &mut Value, visitor: Visitor) {
        self.visit_under("", value, visitor);
    }

    /// As [`Self::visit`], for the value of the field `name`.
    pub fn visit_under(&self, name: &str, value: &mut Value, visitor: Visitor) {
        if value["kind"].is_string() {
            self.visit_by_kind(value, visitor);
        }
        let patches_secret = value["op"].is_string() && is_secret_path(value.str_at("path").split('/'));
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit_under(name, item, visitor)),
            Value::Object(fields) => {
                for (field, content) in fields {
                    let is_secret = is_secret_path([name, field]) || (patches_secret && field == "value");
                    match content {
                        Value::String(_) | Value::Number(_) if is_secret => visitor(content, Holds::Credential),
                        Value::String(text) if name == "annotations" => edit_json(text, |it| self.visit(it, visitor)),
                        _ => self.visit_under(field, content, visitor),
                    }
                }
            }
            _ => {}
        }
    }

    fn visit_by_kind(&self, object: &mut Value, visitor: Visitor) {
        match Kind::of(object.str_at("apiVersion"), object.str_at("kind")) {
            kinds::SECRET => {
                for (field, holds) in [("data", Holds::EncodedData), ("stringData", Holds::Data)] {
                    object.get_mut(field).into_iter().for_each(|entries| visit_all(entries, holds, visitor));
                }
            }
            kinds::CLUSTER_CLASS => class_passwords(object, &mut |it| visit_all(it, Holds::Credential, visitor)),
            kinds::CLUSTER => match Topology::class_key(object).and_then(|(_, name)| self.0.get(name)) {
                Some(versions) => versions.iter().filter(|it| it.has_passwords).for_each(|version| {
                    cluster_passwords(object, version.class.value(), &mut |it| {
                        visit_all(it, Holds::Credential, visitor)
                    });
                }),
                None => object.at_mut("spec.topology").into_iter().for_each(|it| visit_by_name(it, visitor)),
            },
            _ => {}
        }
    }
}

/// A class's own variables, and those that its extensions have declared.
pub(super) fn definitions(class: &Object) -> impl Iterator<Item = &Value> {
    ["spec.variables", "status.variables"].into_iter().flat_map(|list| class.value().items_at(list))
}

/// Whether the field at the end of these steps is a user's password or a bootstrap token.
pub(super) fn is_secret_path<'a>(steps: impl IntoIterator<Item = &'a str>) -> bool {
    let mut is_in_token = false;
    let is_secret = |step: &str| {
        is_in_token |= step.starts_with("bootstrapToken");
        step == "passwd" || step == "tlsBootstrapToken" || (is_in_token && step == "token")
    };
    steps.into_iter().map(is_secret).last().unwrap_or(false)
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
    text.trim_start().starts_with('{').then(|| crate::budget::parse_json(text).ok())?
}

fn visit_by_name(value: &mut Value, visitor: Visitor) {
    let is_password = |name: &str| PASSWORD_NAMES.iter().any(|end| name.to_ascii_lowercase().ends_with(end));
    let is_password_variable = is_password(value.str_at("name"));
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_by_name(item, visitor)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if (is_password_variable && name == "value") || (is_password(name) && !field.is_object()) {
                    visit_all(field, Holds::Credential, visitor);
                } else {
                    visit_by_name(field, visitor);
                }
            }
        }
        _ => {}
    }
}
