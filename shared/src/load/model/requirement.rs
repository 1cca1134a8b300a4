//! What a label selector asks of one label, in whichever form it was written.

use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub key: String,
    /// `None` asks only that the key be there.
    pub values: Option<Vec<String>>,
    pub is_negated: bool,
}

impl Requirement {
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
