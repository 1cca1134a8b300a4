//! What the API server asks of a field beyond its type, as the tables write it in brackets.
//!
//! Bounds apply in the order written, so a later one overrides an earlier one.

use capi_check_schema::{Node, Rule, Type};
use serde_json::Value;

use super::Versions;
use crate::base::release::{Behaviour, Release};
use crate::load::api::version::ApiVersion;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    demand: Demand,
    versions: Versions,
    releases: Releases,
    is_per_item: bool,
}

#[derive(Clone, Copy, Debug)]
enum Demand {
    Required,
    MayBeEmpty(bool),
    Length(i64),
    Items(i64),
    Range(i64, Option<i64>),
    OneOf(&'static [&'static str]),
    Pattern(&'static str),
    Format(&'static str),
    Rule { rule: &'static str, message: &'static str },
    Default(fn() -> Value),
}

#[derive(Clone, Copy, Debug)]
enum Releases {
    All,
    With(Behaviour),
    Without(Behaviour),
}

macro_rules! label {
    () => {
        "[a-z0-9]([a-z0-9-]*[a-z0-9])?"
    };
}

macro_rules! subdomain {
    () => {
        concat!(label!(), r"(\.", label!(), ")*")
    };
}

macro_rules! label_value {
    () => {
        "[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?"
    };
}

macro_rules! decimal {
    () => {
        r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
    };
}

pub(super) const REQUIRED: Bound = Bound::new(Demand::Required);
/// The text, list or struct may be empty, although others of its sort may not.
pub(super) const EMPTY: Bound = Bound::new(Demand::MayBeEmpty(true));
pub(super) const NOT_EMPTY: Bound = Bound::new(Demand::MayBeEmpty(false));
pub(super) const INT64: Bound = Bound::new(Demand::Format("int64"));
pub(super) const BASE64: Bound = Bound::new(Demand::Format("byte"));

pub(super) const DNS_LABEL: Bound = pattern(concat!("^", label!(), "$"));
pub(super) const SUBDOMAIN: Bound = pattern(concat!("^", subdomain!(), "$"));
pub(super) const GROUP_VERSION: Bound = pattern(concat!("^", subdomain!(), "/[a-z]([a-z0-9-]*[a-z0-9])?$"));
pub(super) const KIND: Bound = pattern("^[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?$");
pub(super) const QUALIFIED_NAME: Bound = pattern(concat!("^(", subdomain!(), "/)?", label_value!(), "$"));
pub(super) const LABEL_VALUE: Bound = pattern(concat!("^(", label_value!(), ")?$"));
pub(super) const QUANTITY: Bound = pattern(concat!("^", decimal!(), "([KMGTPE]i|[numkMGTPE]|[eE]", decimal!(), ")?$"));

/// A text, or each text of a list, has from one to this many characters.
pub(super) const fn length(max: i64) -> Bound {
    Bound::new(Demand::Length(max)).when(Behaviour::HasSizeBounds)
}

/// A list has at most this many items and, in v1beta2, at least one.
pub(super) const fn items(max: i64) -> Bound {
    Bound::new(Demand::Items(max)).when(Behaviour::HasSizeBounds)
}

pub(super) const fn at_least(min: i64) -> Bound {
    Bound::new(Demand::Range(min, None))
}

pub(super) const fn between(min: i64, max: i64) -> Bound {
    Bound::new(Demand::Range(min, Some(max)))
}

pub(super) const fn one_of(members: &'static [&'static str]) -> Bound {
    Bound::new(Demand::OneOf(members))
}

pub(super) const fn pattern(pattern: &'static str) -> Bound {
    Bound::new(Demand::Pattern(pattern))
}

/// What no keyword can say, in CEL.
pub(super) const fn rule(rule: &'static str, message: &'static str) -> Bound {
    Bound::new(Demand::Rule { rule, message })
}

pub(super) const fn default(value: fn() -> Value) -> Bound {
    Bound::new(Demand::Default(value))
}

impl Bound {
    const fn new(demand: Demand) -> Self {
        Self { demand, versions: Versions::Both, releases: Releases::All, is_per_item: false }
    }

    pub const fn only(self, version: ApiVersion) -> Self {
        Self { versions: Versions::Only(version), ..self }
    }

    pub const fn when(self, behaviour: Behaviour) -> Self {
        Self { releases: Releases::With(behaviour), ..self }
    }

    pub const fn unless(self, behaviour: Behaviour) -> Self {
        Self { releases: Releases::Without(behaviour), ..self }
    }

    /// The field had this size before [`Behaviour::HasSizeBounds`] gave one to the rest.
    pub const fn early(self) -> Self {
        Self { releases: Releases::All, ..self }
    }

    pub const fn per_item(self) -> Self {
        Self { is_per_item: true, ..self }
    }

    pub fn holds(&self, version: ApiVersion, release: Release) -> bool {
        let holds_in_release = match self.releases {
            Releases::All => true,
            Releases::With(behaviour) => release.has(behaviour),
            Releases::Without(behaviour) => !release.has(behaviour),
        };
        holds_in_release && self.versions.include(version)
    }

    pub fn requires_field(&self) -> bool {
        matches!(self.demand, Demand::Required)
    }

    pub fn apply(&self, field: &mut Node, version: ApiVersion) {
        if self.is_per_item
            && let Some(item) = &mut field.items
        {
            return self.demand.apply(item, version);
        }
        self.demand.apply(field, version);
    }
}

impl Demand {
    fn apply(self, node: &mut Node, version: ApiVersion) {
        match self {
            // The parent's schema lists it.
            Self::Required => {}
            Self::MayBeEmpty(may) => {
                let least = if may { None } else { Some(1) };
                match node.kind {
                    Some(Type::Array) => node.min_items = least,
                    Some(Type::Object) => node.min_properties = least,
                    _ => node.min_length = least,
                }
            }
            Self::Length(max) => match &mut node.items {
                Some(item) => self.apply(item, version),
                None => (node.min_length, node.max_length) = (Some(1), Some(max)),
            },
            Self::Items(max) => {
                node.max_items = Some(max);
                if version == ApiVersion::V1Beta2 {
                    node.min_items = Some(1);
                }
            }
            Self::Range(min, max) => (node.minimum, node.maximum) = (Some(min.into()), max.map(Into::into)),
            Self::OneOf(members) => node.allowed = members.iter().map(|member| Value::from(*member)).collect(),
            Self::Pattern(pattern) => node.pattern = Some(pattern.into()),
            Self::Format(format) => node.format = Some(format.into()),
            Self::Rule { rule, message } => {
                node.rules.push(Rule { rule: rule.into(), message: message.into(), ..Rule::default() });
            }
            Self::Default(value) => node.default = Some(value()),
        }
    }
}
