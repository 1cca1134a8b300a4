//! The keywords that mean in Kubernetes what they mean in JSON Schema draft 4, checked by the jsonschema crate.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Broken;
use jsonschema::{Draft, Validator};
use serde_json::{Map, Number, Value, json};

use super::{Node, Violation};
use crate::path::FieldPath;

/// The validators of one node, one for each type of value that has been met there.
#[derive(Default)]
pub(super) struct Limits([OnceLock<Result<Option<Box<Validator>>, String>>; 5]);

#[derive(Clone, Copy)]
enum Subject {
    Object,
    Array,
    String,
    Integer,
    Float,
}

impl Limits {
    pub fn check(&self, node: &Node, value: &Value) -> Vec<Violation> {
        let subject = match value {
            Value::Object(_) => Subject::Object,
            Value::Array(_) => Subject::Array,
            Value::String(_) => Subject::String,
            Value::Number(number) if number.is_i64() => Subject::Integer,
            Value::Number(_) => Subject::Float,
            Value::Null | Value::Bool(_) => return Vec::new(),
        };
        match self.0[subject as usize].get_or_init(|| compile(node, subject)) {
            Ok(Some(validator)) if !validator.is_valid(value) => {
                validator.iter_errors(value).map(|error| describe(node, error.kind())).collect()
            }
            Ok(_) => Vec::new(),
            Err(error) => vec![Violation::not_checked("", format!("was not checked against its limits: {error}"))],
        }
    }
}

fn compile(node: &Node, subject: Subject) -> Result<Option<Box<Validator>>, String> {
    let keywords = keywords(node, subject);
    if keywords.is_empty() {
        return Ok(None);
    }
    let built = jsonschema::options().with_draft(Draft::Draft4).offline().build(&Value::Object(keywords));
    built.map(|validator| Some(Box::new(validator))).map_err(|error| error.to_string())
}

fn keywords(node: &Node, subject: Subject) -> Map<String, Value> {
    // Go compares an integer with the whole part of a bound.
    let bound = |limit: &Number| match (subject, limit.as_f64()) {
        (Subject::Integer, Some(float)) => json!(float as i64),
        _ => json!(limit),
    };
    let at_least = |limit: Option<i64>| limit.filter(|limit| *limit > 0).map(Value::from);
    let at_most = |limit: Option<i64>| limit.map(|limit| Value::from(limit.max(0)));
    let required: std::collections::BTreeSet<_> = node.required.iter().collect();
    let entries = match subject {
        Subject::Object => vec![
            ("minProperties", at_least(node.min_properties)),
            ("maxProperties", at_most(node.max_properties)),
            ("required", (!required.is_empty()).then(|| json!(required))),
        ],
        Subject::Array => vec![
            ("minItems", at_least(node.min_items)),
            ("maxItems", at_most(node.max_items)),
            ("uniqueItems", node.unique_items.then_some(Value::Bool(true))),
        ],
        Subject::String => vec![("minLength", at_least(node.min_length)), ("maxLength", at_most(node.max_length))],
        Subject::Integer | Subject::Float => vec![
            ("minimum", node.minimum.as_ref().map(bound)),
            ("maximum", node.maximum.as_ref().map(bound)),
            ("exclusiveMinimum", node.minimum.as_ref().map(|_| node.exclusive_minimum.into())),
            ("exclusiveMaximum", node.maximum.as_ref().map(|_| node.exclusive_maximum.into())),
        ],
    };
    entries.into_iter().filter_map(|(keyword, value)| Some((keyword.to_owned(), value?))).collect()
}

fn describe(node: &Node, broken: &Broken) -> Violation {
    let count = |limit: &u64, noun: &str| format!("{limit} {noun}{}", if *limit == 1 { "" } else { "s" });
    let written = |bound: &Option<Number>| bound.as_ref().map(Number::to_string).unwrap_or_default();
    let (keyword, message) = match broken {
        Broken::Required { property } => {
            let path = FieldPath::root().field(property.as_str().unwrap_or_default());
            return Violation::of_keyword("required", "is required").at(path);
        }
        Broken::MinProperties { limit } => ("minProperties", format!("must have at least {}", count(limit, "field"))),
        Broken::MaxProperties { limit } => ("maxProperties", format!("must have at most {}", count(limit, "field"))),
        Broken::MinItems { limit } => ("minItems", format!("must have at least {}", count(limit, "item"))),
        Broken::MaxItems { limit } => ("maxItems", format!("must have at most {}", count(limit, "item"))),
        Broken::UniqueItems => ("uniqueItems", "must not hold the same item twice".to_owned()),
        Broken::MinLength { limit } => ("minLength", format!("must have at least {}", count(limit, "character"))),
        Broken::MaxLength { limit } => ("maxLength", format!("must have at most {}", count(limit, "character"))),
        Broken::Minimum { .. } => ("minimum", format!("must be at least {}", written(&node.minimum))),
        Broken::Maximum { .. } => ("maximum", format!("must be at most {}", written(&node.maximum))),
        Broken::ExclusiveMinimum { .. } => ("minimum", format!("must be more than {}", written(&node.minimum))),
        Broken::ExclusiveMaximum { .. } => ("maximum", format!("must be less than {}", written(&node.maximum))),
        other => (other.keyword(), format!("breaks `{}`", other.keyword())),
    };
    Violation::of_keyword(keyword, message)
}
