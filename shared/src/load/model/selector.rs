//! Label selectors in the form that flags take: `a=b,c!=d,e in (f,g),!h,i>1`.

use std::cmp::Ordering;

use capi_check_schema::syntax::{is_label_value, is_qualified_name};
use serde_json::Value;

use super::Requirement;
use crate::base::error::Error;

#[derive(Clone, Debug)]
pub(crate) struct LabelSelector {
    pub text: String,
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
enum Term {
    Requirement(Requirement),
    /// The label is a whole number on this side of the bound.
    Order {
        key: String,
        side: Ordering,
        bound: i64,
    },
}

impl LabelSelector {
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self { text: text.into(), terms: Vec::new() });
        }
        let mut is_in_set = false;
        let terms = text.split(|letter| {
            is_in_set = letter == '(' || (is_in_set && letter != ')');
            letter == ',' && !is_in_set
        });
        let read = |term: &str| order(term).or_else(|| requirement(term.trim()).map(Term::Requirement));
        Some(Self { text: text.into(), terms: terms.map(read).collect::<Option<_>>()? })
    }

    /// For one that a user gives.
    pub fn of_option(text: &str) -> Result<Self, Error> {
        let message = || format!("{text:?} is not a label selector such as env=prod,tier in (a,b),!canary");
        Self::parse(text).ok_or_else(|| Error::BadOption(message()))
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.terms.iter().all(|term| match term {
            Term::Requirement(requirement) => requirement.is_met_by(labels),
            Term::Order { key, side, bound } => {
                let number = labels[key].as_str().and_then(|text| text.parse::<i64>().ok());
                number.is_some_and(|number| number.cmp(bound) == *side)
            }
        })
    }
}

fn order(term: &str) -> Option<Term> {
    let (key, bound) = term.split_once(['<', '>']).map(|(key, bound)| (key.trim(), bound.trim()))?;
    let side = if term.contains('<') { Ordering::Less } else { Ordering::Greater };
    let bound = bound.parse().ok().filter(|_| is_qualified_name(key) && is_label_value(bound))?;
    Some(Term::Order { key: key.into(), side, bound })
}

fn requirement(term: &str) -> Option<Requirement> {
    let (key, values, is_negated) = if let Some((start, set)) = term.split_once('(') {
        let (key, operator) = start.trim_end().rsplit_once(char::is_whitespace)?;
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
