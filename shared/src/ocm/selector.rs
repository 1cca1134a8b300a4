//! Label selectors in the form that flags take: `a=b,c!=d,e in (f,g),!h`.

use capi_check_schema::syntax::{is_label_value, is_qualified_name};
use serde_json::Value;

use crate::load::model::Requirement;

#[derive(Clone, Debug)]
pub(super) struct Selector {
    pub text: String,
    requirements: Vec<Requirement>,
}

impl Selector {
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self { text: text.into(), requirements: Vec::new() });
        }
        let mut is_in_set = false;
        let terms = text.split(|letter| {
            is_in_set = letter == '(' || (is_in_set && letter != ')');
            letter == ',' && !is_in_set
        });
        let requirements = terms.map(|term| requirement(term.trim())).collect::<Option<_>>()?;
        Some(Self { text: text.into(), requirements })
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.requirements.iter().all(|requirement| requirement.is_met_by(labels))
    }
}

fn requirement(term: &str) -> Option<Requirement> {
    let (key, values, is_negated) = if let Some((start, set)) = term.split_once('(') {
        let (key, operator) = start.trim_end().rsplit_once(' ')?;
        let is_negated = ["in", "notin"].iter().position(|known| *known == operator)? == 1;
        (key, Some(set.strip_suffix(')')?), is_negated)
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, Some(value), true)
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, Some(value), false)
    } else {
        term.strip_prefix('!').map_or((term, None, false), |key| (key, None, true))
    };
    let values = values.map(|list| list.split(',').map(|value| value.trim().to_owned()).collect::<Vec<_>>());
    let is_valid = is_qualified_name(key.trim()) && values.iter().flatten().all(|value| is_label_value(value));
    is_valid.then(|| Requirement { key: key.trim().into(), values, is_negated })
}
