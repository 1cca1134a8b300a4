//! Kubernetes label selectors.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{closest, is_label_value, is_qualified_name};
use serde_json::Value;

use super::validation::Validation;
use crate::load::field_error::FieldError;
use crate::load::model::Cursor;
use crate::report::codes::admission::INVALID_LABEL_SELECTOR;

const OPERATORS: [(&str, Operator); 4] = [
    ("In", Operator::In),
    ("NotIn", Operator::NotIn),
    ("Exists", Operator::Exists),
    ("DoesNotExist", Operator::DoesNotExist),
];

#[derive(Clone, Copy)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// One entry of `matchLabels` or `matchExpressions`.
pub(super) struct Requirement<'a> {
    pub key: &'a str,
    operator: Operator,
    values: Vec<&'a str>,
    path: FieldPath,
}

/// The requirements of a selector. `None`, with an issue in the review, when one of them is malformed.
pub(super) fn read<'a>(
    validation: &mut Validation,
    selector: &Cursor<'a>,
) -> Result<Option<Vec<Requirement<'a>>>, FieldError> {
    let issues_before = validation.issues.len();
    let mut requirements = Vec::new();
    for (key, value) in selector.text_map("matchLabels")? {
        let path = selector.path.field("matchLabels").key(key);
        requirements.push(Requirement { key, operator: Operator::In, values: vec![value], path });
    }
    for expression in selector.items("matchExpressions")? {
        let name = expression.text("operator")?;
        match OPERATORS.iter().find(|(known, _)| *known == name) {
            Some(&(_, operator)) => {
                let (key, values) = (expression.text("key")?, expression.texts("values")?);
                requirements.push(Requirement { key, operator, values, path: expression.path });
            }
            None => validation.push(
                (expression.issue(&INVALID_LABEL_SELECTOR, "operator", format!("{name:?} is not an operator")))
                    .help("use In, NotIn, Exists or DoesNotExist")
                    .did_you_mean(closest(name, OPERATORS.map(|(known, _)| known))),
            ),
        }
    }
    validation.issues.extend(requirements.iter().filter_map(Requirement::fault));
    Ok((validation.issues.len() == issues_before).then_some(requirements))
}

impl Requirement<'_> {
    pub fn is_met_by(&self, labels: &Value) -> bool {
        let label = labels[self.key].as_str();
        let is_listed = label.is_some_and(|value| self.values.contains(&value));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
        }
    }

    /// What the label must be, to follow "must".
    pub fn demand(&self) -> String {
        let values = self.values.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(" or ");
        match self.operator {
            Operator::In => format!("be {values}"),
            Operator::NotIn => format!("not be {values}"),
            Operator::Exists => "be set".into(),
            Operator::DoesNotExist => "not be set".into(),
        }
    }

    fn fault(&self) -> Option<FieldError> {
        let takes_values = matches!(self.operator, Operator::In | Operator::NotIn);
        let (message, help) = if !is_qualified_name(self.key) {
            (
                "the key is not a label key",
                "use at most 63 letters, digits and inner `-_.`, after an optional `domain/`",
            )
        } else if takes_values == self.values.is_empty() {
            ("the values do not fit the operator", "In and NotIn take values, and Exists and DoesNotExist take none")
        } else if !self.values.iter().all(|value| is_label_value(value)) {
            ("a value is not a label value", "use at most 63 letters, digits and inner `-_.`")
        } else {
            return None;
        };
        Some(FieldError::new(&INVALID_LABEL_SELECTOR, self.path.clone(), message).help(help))
    }
}
