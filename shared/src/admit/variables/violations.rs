//! From a violation to an issue that a user can act on.

use capi_check_schema::path::FieldPath;
use capi_check_schema::{Type, Violation, ViolationKind};
use serde_json::Value;

use crate::load::field_error::FieldError;
use crate::load::model::has_placeholder;
use crate::report::codes::variables as codes;

/// Where a checked value and its schema stand in their objects. The default is a whole object.
#[derive(Default)]
pub(crate) struct Places<'a> {
    /// What messages call the value. Empty for a whole object.
    pub name: &'a str,
    pub value: FieldPath,
    pub schema: FieldPath,
}

impl FieldError {
    /// `checked` is the value that the violation's path starts from.
    pub fn from_violation(violation: Violation, checked: &Value, places: &Places) -> FieldError {
        let start = if places.name.is_empty() { FieldPath::root() } else { FieldPath::root().field(places.name) };
        let subject = Some(start.join(&violation.path).to_string()).filter(|subject| !subject.is_empty());
        let message = format!("{} {}", subject.as_deref().unwrap_or("the object"), violation.message);
        let (code, label) = match violation.kind {
            ViolationKind::Keyword => (&codes::INVALID_VALUE, Some("the schema says")),
            ViolationKind::UnknownField => (&codes::UNKNOWN_FIELD, Some("the schema declares")),
            ViolationKind::Rule => (&codes::FAILED_RULE, Some("the rule")),
            ViolationKind::NotChecked => (&codes::NOT_CHECKED, Some("not checked against this")),
            ViolationKind::Definition => (&codes::INVALID_SCHEMA, None),
        };
        let mut issue = FieldError::new(code, places.value.join(&violation.path), message);
        issue.related = label.map(|label| Box::new((places.schema.join(&violation.keyword), label)));
        issue.help = violation.path.get(checked).and_then(|value| hint(&violation, value)).map(String::from);
        issue.did_you_mean(violation.suggestion.as_deref())
    }
}

fn hint(violation: &Violation, value: &Value) -> Option<&'static str> {
    if !matches!(violation.kind, ViolationKind::Keyword | ViolationKind::Rule) {
        return None;
    }
    let wants = |wanted| violation.wanted == Some(wanted);
    match value {
        Value::String(text) if has_placeholder(text) => {
            Some("the value holds an unsubstituted ${VARIABLE}; run clusterctl generate or envsubst first")
        }
        Value::String(text) if wants(Type::Boolean) && text.parse::<bool>().is_ok() => Some("remove the quotes"),
        Value::String(text) if wants(Type::Integer) && text.parse::<i64>().is_ok() => Some("remove the quotes"),
        Value::String(text) if wants(Type::Number) && text.parse::<serde_json::Number>().is_ok() => {
            Some("remove the quotes")
        }
        Value::Bool(_) | Value::Number(_) if wants(Type::String) => Some("put the value in quotes"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use capi_check_schema::{Dialect, Node, Schema};

    use super::*;
    use crate::load::manifest::parse_yaml;

    #[test]
    fn issues_say_what_to_do_and_never_quote_the_value() {
        for (text, value, message, help) in [
            (
                "{type: string, enum: [small, large]}",
                "Small",
                r#"v must be one of "small", "large""#,
                r#"did you mean "small"?"#,
            ),
            (
                "{type: string, format: password, enum: [hunter2]}",
                "hunter3",
                "v must be one of the values in `enum`",
                "",
            ),
            ("{type: integer}", "'3'", "v must be an integer, not a string", "remove the quotes"),
            ("{type: string}", "1.30", "v must be a string, not a number with a fraction", "put the value in quotes"),
            (
                "{type: object, properties: {size: {type: integer}}}",
                "{size: '${SIZE:=3}'}",
                "v.size must be an integer, not a string",
                "the value holds an unsubstituted ${VARIABLE}; run clusterctl generate or envsubst first",
            ),
            (
                "{type: object, anyOf: [{required: [id]}, {minProperties: 2}]}",
                "{}",
                "v fits no alternative: id is required, or it must have at least 2 fields",
                "",
            ),
        ] {
            let value = parse_yaml(value).unwrap();
            let violation = Schema::new(Node::read(&parse_yaml(text).unwrap()).unwrap(), Dialect::Resource)
                .validate(&value, None)
                .remove(0);
            let issue = FieldError::from_violation(violation, &value, &Places { name: "v", ..Places::default() });
            assert_eq!((issue.message.as_str(), issue.help.as_deref().unwrap_or_default()), (message, help));
        }
    }
}
