//! The part of a variable's schema that a release understands.

use capi_check_schema::path::FieldPath;
use capi_check_schema::{MAX_DEPTH, Node};
use serde_json::{Map, Value};

use crate::base::release::{Behaviour, Release};

/// What a keyword holds, in Cluster API's Go types.
#[derive(Clone, Copy)]
enum Content {
    /// Any JSON, where only null means "not set".
    Literal,
    Integer,
    /// A string, boolean, list or struct, whose zero value means "not set".
    Plain,
    Schema,
    SchemaList,
    SchemaMap,
    Rules,
}

const RULE_FIELDS: [&str; 5] = ["rule", "message", "messageExpression", "reason", "fieldPath"];

fn content_of(keyword: &str, release: Release) -> Option<Content> {
    let (content, needs) = match keyword {
        "default" | "example" => (Content::Literal, None),
        "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems" => (Content::Integer, None),
        "type" | "description" | "format" | "pattern" | "enum" | "required" | "uniqueItems" => (Content::Plain, None),
        "exclusiveMinimum" | "exclusiveMaximum" | "x-kubernetes-preserve-unknown-fields" => (Content::Plain, None),
        "items" | "additionalProperties" => (Content::Schema, None),
        "properties" => (Content::SchemaMap, None),
        "minProperties" | "maxProperties" => (Content::Integer, Some(Behaviour::VariableCelRules)),
        "x-metadata" => (Content::Plain, Some(Behaviour::VariableCelRules)),
        "x-kubernetes-validations" => (Content::Rules, Some(Behaviour::VariableCelRules)),
        "x-kubernetes-int-or-string" => (Content::Plain, Some(Behaviour::VariableSchemaCombinators)),
        "allOf" | "anyOf" | "oneOf" => (Content::SchemaList, Some(Behaviour::VariableSchemaCombinators)),
        "not" => (Content::Schema, Some(Behaviour::VariableSchemaCombinators)),
        _ => return None,
    };
    needs.is_none_or(|behaviour| release.has(behaviour)).then_some(content)
}

/// A schema as the webhooks see it once they have decoded it.
pub(super) struct Decoded {
    /// Without unknown keywords and zero values. Two definitions agree when these are equal.
    pub json: Value,
    pub node: Node,
    /// The keywords that decoding dropped.
    pub ignored: Vec<FieldPath>,
}

/// Why a schema cannot be decoded.
#[derive(Clone, Debug)]
pub(super) struct Malformed {
    pub path: FieldPath,
    /// A clause that follows the path.
    pub message: String,
}

pub(super) fn decode(schema: &Value, release: Release) -> Result<Decoded, Malformed> {
    let mut decoder = Decoder { release, ignored: Vec::new() };
    let json = decoder.schema(schema, &FieldPath::root(), MAX_DEPTH)?;
    let node = Node::read(&json).map_err(|message| Malformed { path: FieldPath::root(), message })?;
    Ok(Decoded { json, node, ignored: decoder.ignored })
}

struct Decoder {
    release: Release,
    ignored: Vec<FieldPath>,
}

impl Decoder {
    fn schema(&mut self, schema: &Value, at: &FieldPath, levels: usize) -> Result<Value, Malformed> {
        let Some(below) = levels.checked_sub(1) else {
            return Err(malformed(
                &FieldPath::root(),
                &format!("is nested deeper than the limit of {MAX_DEPTH} levels"),
            ));
        };
        if !schema.is_object() && !schema.is_null() {
            return Err(malformed(at, "must be a schema, such as {type: string}"));
        }
        let mut kept = Map::new();
        for (keyword, written) in schema.as_object().into_iter().flatten().filter(|(_, written)| !written.is_null()) {
            let at = at.field(keyword);
            match content_of(keyword, self.release) {
                None => self.ignored.push(at),
                Some(Content::Plain | Content::SchemaList | Content::SchemaMap | Content::Rules)
                    if is_zero(written) => {}
                Some(content) => {
                    kept.insert(keyword.clone(), self.content(content, written, &at, below)?);
                }
            }
        }
        Ok(Value::Object(kept))
    }

    fn content(
        &mut self,
        content: Content,
        written: &Value,
        at: &FieldPath,
        levels: usize,
    ) -> Result<Value, Malformed> {
        match (content, written) {
            (Content::Literal | Content::Plain, _) => Ok(written.clone()),
            (Content::Integer, _) if written.is_i64() => Ok(written.clone()),
            (Content::Integer, _) => Err(malformed(at, "must be an integer")),
            (Content::Schema, _) => self.schema(written, at, levels),
            (Content::SchemaList, Value::Array(branches)) => branches
                .iter()
                .enumerate()
                .map(|(index, branch)| self.schema(branch, &at.index(index), levels))
                .collect(),
            (Content::SchemaMap, Value::Object(children)) => children
                .iter()
                .map(|(name, child)| Ok((name.clone(), self.schema(child, &at.key(name), levels)?)))
                .collect(),
            (Content::Rules, Value::Array(rules)) => {
                Ok(rules.iter().enumerate().map(|(index, rule)| self.rule(rule, &at.index(index))).collect())
            }
            (Content::SchemaList | Content::Rules, _) => Err(malformed(at, "must be a list")),
            (Content::SchemaMap, _) => Err(malformed(at, "must be a map of schemas")),
        }
    }

    fn rule(&mut self, written: &Value, at: &FieldPath) -> Value {
        let mut rule = written.clone();
        if let Some(fields) = rule.as_object_mut() {
            let unknown = fields.keys().filter(|name| !RULE_FIELDS.contains(&name.as_str()));
            self.ignored.extend(unknown.map(|name| at.field(name)));
            // The CRD fills in this reason, but only in rules at the root of a schema.
            fields.retain(|name, value| {
                RULE_FIELDS.contains(&name.as_str())
                    && !is_zero(value)
                    && (name != "reason" || value != "FieldValueInvalid")
            });
        }
        rule
    }
}

fn malformed(path: &FieldPath, message: &str) -> Malformed {
    Malformed { path: path.clone(), message: message.into() }
}

pub(super) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Bool(true) | Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}
