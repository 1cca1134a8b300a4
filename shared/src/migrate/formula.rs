//! Conditions over the variables of a Cluster: their logic, and their text in a template.

use std::ops::{BitAnd, BitOr, Not};

use regex::regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Formula {
    Fixed(bool),
    /// A pipeline of a template, as `if` takes it.
    Pipeline(String),
    /// The condition of the patch at this index, which cannot be written inside another.
    Sealed(usize),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

/// A formula with more pipelines than this has too many cases to be shortened by them.
const MAX_CASES: usize = 8;

pub(super) const ALWAYS: Formula = Formula::Fixed(true);
pub(super) const NEVER: Formula = Formula::Fixed(false);

impl Formula {
    /// The usual ways to ask whether a variable is empty get one form, so that they are seen to be related.
    pub fn of(pipeline: &str) -> Self {
        let asking = regex!(r#"^(?:(not|empty) +(\.[\w.]+)|not +\(empty +(\.[\w.]+)\)|ne +(\.[\w.]+) +"")$"#);
        let Some(found) = asking.captures(pipeline) else { return Self::Pipeline(pipeline.into()) };
        match (found.get(2), found.get(3)) {
            (Some(variable), _) => !Self::Pipeline(variable.as_str().into()),
            (_, Some(variable)) => Self::Pipeline(variable.as_str().into()),
            _ => !Self::Pipeline(format!(r#"eq {} """#, &found[4])),
        }
    }

    /// A variable that is set is not the empty string.
    fn excludes(&self, other: &Self) -> bool {
        let is_empty = |test: &str, variable: &str| {
            test.strip_prefix("eq ").and_then(|rest| rest.strip_suffix(r#" """#)) == Some(variable)
        };
        matches!((self, other), (Self::Pipeline(a), Self::Pipeline(b)) if is_empty(a, b) || is_empty(b, a))
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::join(parts, false)
    }

    /// `and` if `is_all`, and otherwise `or`.
    fn join(parts: impl IntoIterator<Item = Self>, is_all: bool) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            let operands = match part {
                Self::Fixed(value) if value == is_all => continue,
                Self::Fixed(_) => return part,
                Self::All(operands) if is_all => operands,
                Self::Any(operands) if !is_all => operands,
                other => vec![other],
            };
            for operand in operands {
                if !kept.contains(&operand) {
                    kept.push(operand);
                }
            }
        }
        match kept.len() {
            0 => Self::Fixed(is_all),
            1 => kept.remove(0),
            _ if is_all => Self::All(kept),
            _ => Self::Any(kept),
        }
    }

    /// Whether it can hold, if any other pipelines are taken as unrelated.
    pub fn is_possible(&self) -> bool {
        match self.atoms().first() {
            Some(atom) => [true, false].into_iter().any(|value| self.with(atom, value).is_possible()),
            None => *self == ALWAYS,
        }
    }

    pub fn implies(&self, other: &Self) -> bool {
        !(self.clone() & !other.clone()).is_possible()
    }

    /// A shorter formula that is the same wherever `known` holds.
    pub fn given(&self, known: &Self) -> Self {
        let mut distinct = self.atoms();
        distinct.sort_by_key(|atom| atom.text());
        distinct.dedup();
        let by_cases = (distinct.len() <= MAX_CASES).then(|| self.by_cases());
        let mut short = by_cases.filter(|it| it.atoms().len() < self.atoms().len()).unwrap_or_else(|| self.clone());
        for atom in distinct {
            let is_same = |other: &Self| {
                (known.clone() & short.clone()).implies(other) && (known.clone() & other.clone()).implies(&short)
            };
            if let Some(shorter) = [true, false].map(|value| short.with(atom, value)).into_iter().find(is_same) {
                short = shorter;
            }
        }
        short
    }

    /// The same formula, which asks about one pipeline after another.
    fn by_cases(&self) -> Self {
        let Some(&atom) = self.atoms().first() else { return self.clone() };
        let [on, off] = [true, false].map(|value| self.with(atom, value).by_cases());
        match (off.implies(&on), on.implies(&off)) {
            (true, true) => off,
            (true, false) => (atom.clone() & on) | off,
            (false, true) => (!atom.clone() & off) | on,
            (false, false) => (atom.clone() & on) | (!atom.clone() & off),
        }
    }

    /// Formulas of which one holds exactly when this does, each no longer than `limit` as far as that can be done.
    pub fn alternatives(self, limit: usize) -> Vec<Self> {
        let factors = if let Self::All(factors) = &self { factors.clone() } else { vec![self.clone()] };
        let choices = factors.iter().enumerate().filter_map(|(index, factor)| match factor {
            Self::Any(choices) => Some((index, choices)),
            _ => None,
        });
        let is_long = self.text().is_ok_and(|text| text.len() > limit);
        let Some((index, choices)) = choices.max_by_key(|(_, choices)| choices.len()).filter(|_| is_long) else {
            return vec![self];
        };
        let narrowed = |half: &[Self]| {
            let mut factors = factors.clone();
            factors[index] = Self::any(half.to_vec());
            Self::join(factors, true).given(&ALWAYS)
        };
        let halves = choices.chunks(choices.len().div_ceil(2)).map(narrowed).filter(Self::is_possible);
        halves.flat_map(|half| half.alternatives(limit)).collect()
    }

    fn atoms(&self) -> Vec<&Self> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Pipeline(_) | Self::Sealed(_) => vec![self],
            Self::Not(inner) => inner.atoms(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::atoms).collect(),
        }
    }

    fn with(&self, atom: &Self, value: bool) -> Self {
        match self {
            _ if self == atom => Self::Fixed(value),
            _ if value && self.excludes(atom) => NEVER,
            Self::Not(inner) => !inner.with(atom, value),
            Self::All(parts) | Self::Any(parts) => {
                Self::join(parts.iter().map(|part| part.with(atom, value)), matches!(self, Self::All(_)))
            }
            _ => self.clone(),
        }
    }

    /// As a pipeline. Fails with the index of a patch whose condition cannot be written.
    pub fn text(&self) -> Result<String, usize> {
        let call = |function: &str, operands: &[Self]| -> Result<String, usize> {
            operands.iter().try_fold(function.to_owned(), |call, it| Ok(format!("{call} {}", operand(&it.text()?))))
        };
        match self {
            Self::Fixed(value) => Ok(value.to_string()),
            Self::Pipeline(text) => Ok(text.clone()),
            Self::Sealed(patch) => Err(*patch),
            Self::Not(inner) => call("not", std::slice::from_ref(&**inner)),
            Self::All(parts) => call("and", parts),
            Self::Any(parts) => call("or", parts),
        }
    }
}

/// A pipeline as the argument of a function.
pub(super) fn operand(pipeline: &str) -> String {
    if pipeline.contains([' ', '|', '\n']) { format!("({pipeline})") } else { pipeline.into() }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Fixed(value) => Self::Fixed(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }
}

impl BitAnd for Formula {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::join([self, other], true)
    }
}

impl BitOr for Formula {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::any([self, other])
    }
}
