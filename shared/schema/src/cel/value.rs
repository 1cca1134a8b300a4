//! CEL's run-time values, and the ways an evaluation can fail.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use capi_check_go::Cidr;
use capi_check_go::url::Url;
use regex::Regex;
use serde_json::Value;

use super::escape::{escape, unescape};
use super::library::{NamedFormat, Quantity, Time};
use super::types::{Generic, Type};

/// Why an expression has no value. The texts never hold any of the checked data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// A CEL error, which `&&`, `||`, `all` and `exists` can outvote.
    Error(Cow<'static, str>),
    /// The API server would stop here.
    TooCostly,
    /// The API server has an answer and we do not.
    Unsupported(&'static str),
}

pub(super) type Outcome<T = Val> = Result<T, Fault>;

pub(super) const NO_OVERLOAD: Fault = Fault::error("an operator or function got a value of the wrong type");
pub(super) const WITHHELD: Fault = Fault::Unsupported("it reads a withheld secret");
pub(super) const OVERFLOW: Fault = Fault::error("a number, duration or timestamp is out of range");

impl Fault {
    pub const fn error(reason: &'static str) -> Fault {
        Fault::Error(Cow::Borrowed(reason))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Val {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Arc<str>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Time),
    List(Arc<List>),
    Map(Arc<Map>),
    Optional(Option<Arc<Val>>),
    Type(&'static str),
    Url(Arc<Url>),
    Quantity(Arc<Quantity>),
    Semver(Arc<semver::Version>),
    Format(&'static NamedFormat),
    Ip(IpAddr),
    Cidr(Cidr),
    /// A constant string argument that was compiled ahead.
    Pattern(Arc<(String, Regex)>),
    /// Data whose schema has no type. It can only be compared.
    Untyped(Arc<Value>),
    /// The token that stands for a secret. It can only be compared.
    Withheld(Arc<str>),
    /// Data that does not fit its schema. Reading it is an error.
    Invalid,
}

#[derive(Debug)]
pub(super) struct List {
    pub items: Vec<Val>,
    pub identity: Identity,
    is_input: bool,
    depth: usize,
}

/// What makes two items of a list the same item, after `x-kubernetes-list-type`.
#[derive(Clone, Debug)]
pub(super) enum Identity {
    Position,
    Value,
    Fields(Arc<[Key]>),
}

#[derive(Debug)]
pub(super) struct Map {
    pub entries: BTreeMap<Key, Val>,
    /// For an object, as opposed to a map: the fields that its schema does not declare.
    pub undeclared: Option<serde_json::Map<String, Value>>,
    is_input: bool,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Bool(bool),
    Int(i64),
    Uint(u64),
    DoubleBits(u64),
    String(Arc<str>),
}

impl Val {
    pub fn text(text: impl Into<Arc<str>>) -> Val {
        Val::String(text.into())
    }

    pub fn optional(content: Option<Val>) -> Val {
        Val::Optional(content.map(Arc::new))
    }

    pub fn list(items: impl IntoIterator<Item = Val>) -> Val {
        let items: Vec<_> = items.into_iter().collect();
        Val::List(Arc::new(List { depth: depth_around(&items), items, identity: Identity::Position, is_input: false }))
    }

    pub fn input_list(items: Vec<Val>, identity: Identity) -> Val {
        Val::List(Arc::new(List { depth: depth_around(&items), items, identity, is_input: true }))
    }

    pub fn map(entries: BTreeMap<Key, Val>) -> Val {
        Val::Map(Arc::new(Map { depth: depth_around(entries.values()), entries, undeclared: None, is_input: false }))
    }

    pub fn input_map(entries: BTreeMap<Key, Val>, undeclared: Option<serde_json::Map<String, Value>>) -> Val {
        Val::Map(Arc::new(Map { depth: depth_around(entries.values()), entries, undeclared, is_input: true }))
    }

    /// An empty list or map of the checked value is no zero value to the API server, unlike one that a rule made.
    pub fn is_zero(&self) -> bool {
        match self {
            Val::Null | Val::Bool(false) | Val::Duration(0) => true,
            Val::String(_) | Val::Bytes(_) => self.size() == 0,
            Val::List(list) => list.items.is_empty() && !list.is_input,
            Val::Map(map) => map.entries.is_empty() && !map.is_input,
            Val::Timestamp(time) => time.is_earliest(),
            _ => self.whole_number() == Some(0),
        }
    }

    pub fn read(&self) -> Outcome {
        match self {
            Val::Invalid => Err(Fault::error("a value does not have the type or format of its schema")),
            _ => Ok(self.clone()),
        }
    }

    pub fn in_clear(&self) -> Outcome<&Val> {
        if let Val::Withheld(_) = self { Err(WITHHELD) } else { Ok(self) }
    }

    pub fn truth(&self) -> Outcome<bool> {
        match self {
            Val::Bool(truth) => Ok(*truth),
            _ => Err(NO_OVERLOAD),
        }
    }

    pub fn content(&self) -> Outcome<Option<&Val>> {
        match self {
            Val::Optional(content) => Ok(content.as_deref()),
            _ => Err(NO_OVERLOAD),
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Val::List(list) => list.depth,
            Val::Map(map) => map.depth,
            Val::Optional(Some(content)) => content.depth() + 1,
            _ => 0,
        }
    }

    /// What `size()` answers and costs are reckoned in. It is 1 for what has no size.
    pub fn size(&self) -> u64 {
        let size = match self {
            Val::String(text) => text.chars().count(),
            Val::Pattern(pattern) => pattern.0.chars().count(),
            Val::Bytes(bytes) => bytes.len(),
            Val::List(list) => list.items.len(),
            Val::Map(map) => map.len(),
            Val::Ip(IpAddr::V4(_)) => 4,
            Val::Ip(IpAddr::V6(_)) => 16,
            Val::Cidr(cidr) => usize::from(cidr.prefix.div_ceil(8)),
            Val::Optional(Some(content)) => return content.size(),
            _ => 1,
        };
        size as u64
    }

    pub fn type_name(&self) -> &'static str {
        let ty = match self {
            Val::Null => &Type::Null,
            Val::Bool(_) => &Type::Bool,
            Val::Int(_) => &Type::Int,
            Val::Uint(_) => &Type::Uint,
            Val::Double(_) => &Type::Double,
            Val::String(_) | Val::Pattern(_) => &Type::String,
            Val::Bytes(_) => &Type::Bytes,
            Val::Duration(_) => &Type::Duration,
            Val::Timestamp(_) => &Type::Timestamp,
            Val::Url(_) => &Type::Url,
            Val::Quantity(_) => &Type::Quantity,
            Val::Semver(_) => &Type::Semver,
            Val::Format(_) => &Type::Format,
            Val::Ip(_) => &Type::Ip,
            Val::Cidr(_) => &Type::Cidr,
            Val::Untyped(_) | Val::Withheld(_) | Val::Invalid => &Type::Dyn,
            Val::List(_) => return Generic::List.name(),
            Val::Map(_) => return Generic::Map.name(),
            Val::Optional(_) => return Generic::Optional.name(),
            Val::Type(_) => return Generic::Type.name(),
        };
        ty.name()
    }

    pub fn key(&self) -> Outcome<Key> {
        match self {
            Val::Bool(truth) => Ok(Key::Bool(*truth)),
            Val::Int(number) => Ok(Key::Int(*number)),
            Val::Uint(number) => Ok(Key::Uint(*number)),
            Val::Double(number) => Ok(Key::DoubleBits(number.to_bits())),
            Val::String(text) => Ok(Key::String(text.clone())),
            Val::Withheld(_) => Err(WITHHELD),
            _ => Err(Fault::Unsupported("a map key or set member is not a string, number or boolean")),
        }
    }

    /// The integer that a number of any type is equal to.
    pub fn whole_number(&self) -> Option<i128> {
        match *self {
            Val::Int(number) => Some(number.into()),
            Val::Uint(number) => Some(number.into()),
            Val::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }
}

fn depth_around<'a>(values: impl IntoIterator<Item = &'a Val>) -> usize {
    values.into_iter().map(Val::depth).max().unwrap_or(0) + 1
}

impl Map {
    pub fn len(&self) -> usize {
        self.entries.len() + self.undeclared.as_ref().map_or(0, serde_json::Map::len)
    }

    /// In an object, keys are identifiers and a null field counts as absent. Equal numbers are one key.
    pub fn find(&self, key: &Val) -> Option<&Val> {
        if let (Val::String(identifier), Some(_)) = (key, &self.undeclared) {
            let name = if identifier.contains("__") { unescape(identifier).into() } else { identifier.clone() };
            return self.entries.get(&Key::String(name)).filter(|value| !matches!(value, Val::Null));
        }
        self.entries.get(&key.key().ok()?).or_else(|| {
            let number = key.whole_number()?;
            let spellings = [number.try_into().ok().map(Key::Int), number.try_into().ok().map(Key::Uint)];
            spellings.iter().flatten().find_map(|key| self.entries.get(key))
        })
    }

    /// The entries as a macro sees them.
    pub fn pairs(&self) -> impl Iterator<Item = (Val, &Val)> {
        self.entries.iter().map(|(key, value)| {
            let identifier = match key {
                Key::String(name) if self.undeclared.is_some() => escape(name),
                _ => None,
            };
            (identifier.map_or_else(|| key.value(), Val::text), value)
        })
    }
}

impl Key {
    pub fn value(&self) -> Val {
        match self {
            Key::Bool(truth) => Val::Bool(*truth),
            Key::Int(number) => Val::Int(*number),
            Key::Uint(number) => Val::Uint(*number),
            Key::DoubleBits(bits) => Val::Double(f64::from_bits(*bits)),
            Key::String(text) => Val::String(text.clone()),
        }
    }
}
