//! The Go values that a template can hold, with the type distinctions that a template can observe.

mod containers;
mod version;

use std::rc::Rc;

pub(super) use containers::{Dict, Element, List, Order};
pub(super) use version::Version;

use super::error::Outcome;
use super::limits::Budget;

#[derive(Clone, derive_more::From)]
pub(super) enum Value {
    /// No value at all: a missing key, or a nil that has passed through a pipeline. Its fields are missing too.
    Missing,
    /// A nil held by a list or dict. Asking for a field of it is an error.
    Nil,
    #[from]
    Bool(bool),
    Integer(i64, IntegerType),
    #[from]
    Float(f64),
    #[from(&str, String)]
    Text(Rc<str>),
    #[from]
    List(List),
    #[from(Dict)]
    Dict(Rc<Dict>),
    #[from(Version)]
    Version(Rc<Version>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IntegerType {
    Int,
    Int64,
    Uint8,
    Uint64,
}

impl Value {
    pub(super) fn int(number: i64) -> Self {
        Self::Integer(number, IntegerType::Int)
    }

    pub(super) fn int64(number: i64) -> Self {
        Self::Integer(number, IntegerType::Int64)
    }

    /// What Go's `json.Unmarshal` makes of `json`.
    pub(super) fn from_json(json: &serde_json::Value, budget: &Budget, depth: usize) -> Outcome<Self> {
        use serde_json::Value as Json;
        budget.visit(depth)?;
        let convert = |inner| Self::from_json(inner, budget, depth + 1);
        Ok(match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => number.as_f64().map_or(Self::Nil, Self::Float),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => List::new(Element::Any, items.iter().map(convert).collect::<Outcome<_>>()?).into(),
            Json::Object(members) => {
                let entries = members.iter().map(|(key, member)| Ok((key.as_str().into(), convert(member)?)));
                Dict::new(Element::Any, entries.collect::<Outcome<_>>()?).into()
            }
        })
    }

    pub(super) fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    /// True for `if`, and not empty for Sprig.
    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Integer(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => list.len() > 0,
            Self::Dict(dict) => dict.len() > 0,
            Self::Version(_) => true,
        }
    }

    /// The type as `%T` prints it.
    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Integer(_, IntegerType::Int) => "int",
            Self::Integer(_, IntegerType::Int64) => "int64",
            Self::Integer(_, IntegerType::Uint8) => "uint8",
            Self::Integer(_, IntegerType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(list) => match list.element() {
                Element::Any => "[]interface {}",
                Element::Text => "[]string",
                Element::Int => "[]int",
                Element::List => "[][]interface {}",
            },
            Self::Dict(dict) if dict.element == Element::Text => "map[string]string",
            Self::Dict(_) => "map[string]interface {}",
            Self::Version(version) if version.is_pointer => "*semver.Version",
            Self::Version(_) => "semver.Version",
        }
    }

    /// Go's `reflect.DeepEqual`, under which `1`, `1.0` and an `int64` 1 all differ.
    pub(super) fn deep_equal(&self, other: &Self, budget: &Budget, depth: usize) -> Outcome<bool> {
        budget.visit(depth)?;
        if self.type_name() != other.type_name() {
            return Ok(false);
        }
        let (left, right) = match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => return Ok(a == b),
            (Self::Integer(a, _), Self::Integer(b, _)) => return Ok(a == b),
            (Self::Float(a), Self::Float(b)) => return Ok(a == b),
            (Self::Text(a), Self::Text(b)) => return budget.bytes(a.len().min(b.len())).map(|()| a == b),
            (Self::Version(a), Self::Version(b)) => return Ok(a.original == b.original),
            (Self::List(a), Self::List(b)) if a.len() != b.len() || a.is_nil() != b.is_nil() => return Ok(false),
            (Self::List(a), Self::List(b)) if a.is_same(b) => return Ok(true),
            (Self::List(a), Self::List(b)) => (a.items(budget)?, b.items(budget)?),
            (Self::Dict(a), Self::Dict(b)) if Rc::ptr_eq(a, b) => return Ok(true),
            (Self::Dict(a), Self::Dict(b)) if a.len() != b.len() || a.is_nil != b.is_nil => return Ok(false),
            (Self::Dict(a), Self::Dict(b)) => (keys_and_values(a, budget)?, keys_and_values(b, budget)?),
            _ => return Ok(self.is_nil()),
        };
        for (a, b) in left.iter().zip(&right) {
            if !a.deep_equal(b, budget, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn keys_and_values(dict: &Dict, budget: &Budget) -> Outcome<Vec<Value>> {
    Ok(dict.entries(budget)?.into_iter().flat_map(|(key, value)| [Value::Text(key), value]).collect())
}
