//! What a label selector asks of one label, in whichever form it was written.

use serde_json::Value;

use crate::base::json::Json;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Requirement {
    pub key: String,
    /// `None` asks only that the key be there.
    pub values: Option<Vec<String>>,
    pub is_negated: bool,
}

impl Requirement {
    pub fn equal(key: &str, value: &str) -> Self {
        Self { key: key.into(), values: Some(vec![value.into()]), is_negated: false }
    }

    /// Those of a stored selector, which admission has checked.
    pub fn all_in(selector: &Value) -> Vec<Self> {
        let labels = selector["matchLabels"].as_object().into_iter().flatten();
        let labels = labels.map(|(key, value)| Self::equal(key, value.as_str().unwrap_or_default()));
        let expressions = selector.items_at("matchExpressions").iter().map(|expression| {
            let operator = expression.str_at("operator");
            let values = expression.items_at("values").iter().filter_map(Value::as_str).map(String::from);
            Self {
                key: expression.str_at("key").into(),
                values: matches!(operator, "In" | "NotIn").then(|| values.collect()),
                is_negated: matches!(operator, "NotIn" | "DoesNotExist"),
            }
        });
        labels.chain(expressions).collect()
    }

    pub fn is_met_by(&self, labels: &Value) -> bool {
        let is_listed = |label| self.values.as_ref().is_none_or(|values| values.iter().any(|value| value == label));
        labels[&self.key].as_str().is_some_and(is_listed) != self.is_negated
    }

    /// What the label must be, to follow "must".
    pub fn demand(&self) -> String {
        let verb = if self.is_negated { "not be" } else { "be" };
        let Some(values) = &self.values else { return format!("{verb} set") };
        format!("{verb} {}", values.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(" or "))
    }
}
