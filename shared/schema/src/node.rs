//! The typed form of an `openAPIV3Schema`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Number, Value};

use super::defaults::{self, MAX_DEFAULTED_VALUES};
use super::keywords::Compiled;

/// Real schemas reach about 25 levels. Every walk over a schema recurses, so this bounds the stack.
pub const MAX_DEPTH: usize = 48;

/// One level of a structural schema. Keywords that Kubernetes does not know are dropped on reading.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    #[serde(rename = "type")]
    pub kind: Option<Type>,
    pub format: Option<String>,
    pub default: Option<Value>,
    pub example: Option<Value>,
    #[serde(rename = "enum")]
    pub allowed: Vec<Value>,
    pub nullable: bool,

    pub properties: BTreeMap<String, Node>,
    pub additional_properties: Option<AdditionalProperties>,
    pub required: Vec<String>,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,

    pub items: Option<Box<Node>>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub unique_items: bool,

    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    pub pattern: Option<String>,

    pub minimum: Option<Number>,
    pub maximum: Option<Number>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub multiple_of: Option<Number>,

    pub all_of: Vec<Node>,
    pub any_of: Vec<Node>,
    pub one_of: Vec<Node>,
    pub not: Option<Box<Node>>,

    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub preserve_unknown_fields: bool,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub int_or_string: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub embedded_resource: bool,
    #[serde(rename = "x-kubernetes-list-type")]
    pub list_type: ListType,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub list_map_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-map-type")]
    pub map_type: MapType,
    #[serde(rename = "x-kubernetes-validations")]
    pub rules: Vec<Rule>,

    #[serde(skip)]
    pub(super) compiled: Compiled,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Object,
    Array,
    String,
    Number,
    Integer,
    Boolean,
    /// Kept so that the check of a definition can name it.
    #[serde(untagged)]
    Unknown(String),
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(untagged)]
pub enum AdditionalProperties {
    Allowed(bool),
    Schema(Box<Node>),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    Map,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum MapType {
    #[default]
    Granular,
    Atomic,
}

/// One entry of `x-kubernetes-validations`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    pub rule: String,
    pub message: String,
    pub message_expression: String,
    pub reason: Option<String>,
    pub field_path: String,
    pub optional_old_self: bool,
}

impl Node {
    /// Reads an `openAPIV3Schema`. The error is a clause that follows "the schema".
    pub fn read(schema: &Value) -> Result<Node, String> {
        if is_deeper_than(schema, MAX_DEPTH) {
            return Err(format!("is nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let mut schema = schema.clone();
        drop_null_keywords(&mut schema);
        let node = Node::deserialize(&schema).map_err(|error| format!("is malformed: {error}"))?;
        if !defaults::are_bounded(&node) {
            return Err(format!("has defaults that grow past the limit of {MAX_DEFAULTED_VALUES} values"));
        }
        Ok(node)
    }

    /// The schema of a map's values.
    pub fn values(&self) -> Option<&Node> {
        match &self.additional_properties {
            Some(AdditionalProperties::Schema(node)) => Some(node),
            _ => None,
        }
    }

    /// The schema of the value under `key`, whether that is a declared property or a map entry.
    pub fn child(&self, key: &str) -> Option<&Node> {
        self.properties.get(key).or_else(|| self.values())
    }
}

/// To the API server a null keyword is an absent one. A null inside a sample value is data.
fn drop_null_keywords(schema: &mut Value) {
    match schema {
        Value::Array(branches) => branches.iter_mut().for_each(drop_null_keywords),
        Value::Object(keywords) => keywords.retain(|keyword, content| {
            match (keyword.as_str(), &mut *content) {
                ("default" | "example" | "enum", _) => {}
                ("properties", Value::Object(children)) => children.values_mut().for_each(drop_null_keywords),
                (_, content) => drop_null_keywords(content),
            }
            !content.is_null()
        }),
        _ => {}
    }
}

fn is_deeper_than(schema: &Value, levels: usize) -> bool {
    let Some(below) = levels.checked_sub(1) else { return true };
    schema.as_object().into_iter().flatten().any(|(keyword, content)| match (keyword.as_str(), content) {
        ("properties", Value::Object(children)) => children.values().any(|child| is_deeper_than(child, below)),
        ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
            branches.iter().any(|child| is_deeper_than(child, below))
        }
        ("items" | "additionalProperties" | "not", child) => is_deeper_than(child, below),
        _ => false,
    })
}
