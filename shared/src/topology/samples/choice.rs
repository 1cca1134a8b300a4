//! One way in which a Cluster differs from the smallest, and the ways to combine several.

use std::fmt;

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::values::Want;

pub(super) const BUILTIN: &str = "builtin";
const MOST_TOLD: usize = 4;
const LONGEST_SHOWN: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    /// From the name of a variable, or from `builtin`.
    pub path: FieldPath,
    pub want: Want,
    /// Whether a report may show the value.
    pub is_shown: bool,
}

/// The choices that a template can tell apart at one place.
pub(super) struct Dimension {
    pub path: FieldPath,
    /// The likeliest to turn something on comes first.
    pub choices: Vec<Choice>,
    /// Whether every valid value acts like one of these.
    pub is_complete: bool,
    /// An empty text or a zero, if the schema allows it. Few people write one, so it only serves to decide a condition.
    pub zero: Option<Choice>,
}

impl Dimension {
    pub fn add_zero(&mut self) {
        let zero = self.zero.take().filter(|zero| !self.choices.contains(zero));
        self.choices.extend(zero);
    }
}

/// A Cluster, as its choices in the order of making.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Draft(pub Vec<Choice>);

impl Choice {
    pub fn variable(&self) -> &str {
        match self.path.steps().first() {
            Some(Step::Field(name)) => name,
            _ => "",
        }
    }

    pub fn below_variable(&self) -> FieldPath {
        self.path.steps().iter().skip(1).cloned().collect()
    }

    fn undoes(&self, earlier: &Self) -> bool {
        let keeps_parts = matches!(self.want, Want::Filled) && earlier.path != self.path;
        let fixes_parts = matches!(earlier.want, Want::Absent | Want::Exactly(_));
        (earlier.path.starts_with(&self.path) && !keeps_parts) || (self.path.starts_with(&earlier.path) && fixes_parts)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ", self.path)?;
        match &self.want {
            Want::Absent => f.write_str("is left out"),
            Want::Full => f.write_str("is set in full"),
            Want::Items(count) => write!(f, "has length {count}"),
            Want::Exactly(value) if self.is_shown && value.to_string().len() <= LONGEST_SHOWN => {
                write!(f, "is {value}")
            }
            Want::Exactly(Value::String(text)) if text.is_empty() => f.write_str("is empty"),
            Want::Filled | Want::Exactly(_) => f.write_str("is set"),
        }
    }
}

impl Draft {
    pub fn with<'c>(&self, choices: impl IntoIterator<Item = &'c Choice>) -> Self {
        let mut draft = self.clone();
        for choice in choices {
            draft.0.retain(|earlier| !choice.undoes(earlier));
            draft.0.push(choice.clone());
        }
        draft
    }

    /// Its choices that `other` lacks.
    pub fn beyond<'d>(&'d self, other: &'d Self) -> impl Iterator<Item = &'d Choice> {
        self.0.iter().filter(|choice| !other.0.contains(choice))
    }

    /// Those that are not about a variable.
    pub fn settings(&self) -> Self {
        Self(self.0.iter().filter(|choice| choice.variable() == BUILTIN).cloned().collect())
    }
}

/// As a clause that follows "when".
pub(super) fn in_words(conditions: &[String]) -> String {
    let told = conditions[..conditions.len().min(MOST_TOLD)].join(" and ");
    match conditions.len().saturating_sub(MOST_TOLD) {
        0 => told,
        more => format!("{told}, among {more} more"),
    }
}

/// At most one choice of each dimension, the fewest first, and whether these are all such combinations.
pub(super) fn combinations(dimensions: &[Dimension], most: usize) -> (Vec<Vec<&Choice>>, bool) {
    // Each with the first dimension that may still be added to it.
    let mut found: Vec<(Vec<&Choice>, usize)> = vec![(Vec::new(), 0)];
    let mut extended = 0;
    while extended < found.len() && found.len() <= most {
        let (chosen, from) = found[extended].clone();
        let rest = dimensions.iter().enumerate().skip(from);
        let choices = rest.flat_map(|(at, it)| it.choices.iter().map(move |choice| (choice, at + 1)));
        found.extend(choices.take(most).map(|(choice, next)| ([&chosen[..], &[choice]].concat(), next)));
        extended += 1;
    }
    let is_all = found.len() <= most;
    let mut found: Vec<_> = found.into_iter().take(most).map(|(chosen, _)| chosen).collect();
    if !is_all {
        // A long `and` holds only with every part on, or all but one.
        let firsts: Vec<_> = dimensions.iter().filter_map(|it| it.choices.first()).take(most).collect();
        found.push(firsts.clone());
        found.extend((0..firsts.len()).map(|at| [&firsts[..at], &firsts[at + 1..]].concat()));
    }
    (found, is_all)
}
