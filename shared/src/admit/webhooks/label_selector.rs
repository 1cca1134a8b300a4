//! Kubernetes label selectors.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{closest, is_label_value, is_qualified_name};

use super::validation::Validation;
use crate::load::field_error::FieldError;
use crate::load::model::{Cursor, Requirement};
use crate::report::codes::admission::INVALID_LABEL_SELECTOR;

/// Each operator, whether it takes values, and whether it is negated.
const OPERATORS: [(&str, bool, bool); 4] =
    [("In", true, false), ("NotIn", true, true), ("Exists", false, false), ("DoesNotExist", false, true)];

/// The requirements of a selector. `None`, with an issue in the review, when one of them is malformed.
pub(super) fn read(validation: &mut Validation, selector: &Cursor) -> Result<Option<Vec<Requirement>>, FieldError> {
    let issues_before = validation.issues.len();
    let (mut requirements, mut faults) = (Vec::new(), Vec::new());
    let mut add = |path, key: &str, values: &[&str], takes_values: bool, is_negated| {
        faults.extend(fault(path, key, values, takes_values));
        let values = takes_values.then(|| values.iter().map(|value| value.to_string()).collect());
        requirements.push(Requirement { key: key.into(), values, is_negated });
    };
    for (key, value) in selector.text_map("matchLabels")? {
        add(selector.path.field("matchLabels").key(key), key, &[value], true, false);
    }
    for expression in selector.items("matchExpressions")? {
        let name = expression.text("operator")?;
        match OPERATORS.into_iter().find(|(known, ..)| *known == name) {
            Some((_, takes_values, is_negated)) => {
                let (key, values) = (expression.text("key")?, expression.texts("values")?);
                add(expression.path, key, &values, takes_values, is_negated);
            }
            None => validation.push(
                (expression.issue(&INVALID_LABEL_SELECTOR, "operator", format!("{name:?} is not an operator")))
                    .help("use In, NotIn, Exists or DoesNotExist")
                    .did_you_mean(closest(name, OPERATORS.map(|(known, ..)| known))),
            ),
        }
    }
    validation.issues.extend(faults);
    Ok((validation.issues.len() == issues_before).then_some(requirements))
}

fn fault(path: FieldPath, key: &str, values: &[&str], takes_values: bool) -> Option<FieldError> {
    let (message, help) = if !is_qualified_name(key) {
        ("the key is not a label key", "use at most 63 letters, digits and inner `-_.`, after an optional `domain/`")
    } else if takes_values == values.is_empty() {
        ("the values do not fit the operator", "In and NotIn take values, and Exists and DoesNotExist take none")
    } else if !values.iter().all(|value| is_label_value(value)) {
        ("a value is not a label value", "use at most 63 letters, digits and inner `-_.`")
    } else {
        return None;
    };
    Some(FieldError::new(&INVALID_LABEL_SELECTOR, path, message).help(help))
}
