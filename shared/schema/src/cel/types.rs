//! CEL's static types.

use std::fmt;
use std::sync::Arc;

use super::shape::Fields;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// Known only at run time.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    Url,
    Quantity,
    Semver,
    Format,
    Ip,
    Cidr,
    Object(Arc<Fields>),
    Generic(Generic, Arc<[Type]>),
    /// A parameter of a signature, or an unknown that the checker is solving for.
    Variable(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generic {
    List,
    Map,
    Optional,
    /// The type of a type, such as `int` in `type(self) == int`.
    Type,
}

impl Type {
    pub fn list(item: Type) -> Type {
        Type::Generic(Generic::List, [item].into())
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Generic(Generic::Map, [key, value].into())
    }

    pub fn optional(content: Type) -> Type {
        Type::Generic(Generic::Optional, [content].into())
    }

    pub fn type_of(instance: Type) -> Type {
        Type::Generic(Generic::Type, [instance].into())
    }

    pub fn is(&self, wanted: Generic) -> bool {
        matches!(self, Type::Generic(generic, _) if *generic == wanted)
    }

    pub fn parameters(&self) -> &[Type] {
        match self {
            Type::Generic(_, parameters) => parameters,
            _ => &[],
        }
    }

    pub fn optional_content(&self) -> Option<&Type> {
        self.parameters().first().filter(|_| self.is(Generic::Optional))
    }

    /// The name that `type(x)` compares by.
    pub fn name(&self) -> &'static str {
        match self {
            Type::Dyn | Type::Variable(_) => "dyn",
            Type::Null => "null_type",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Uint => "uint",
            Type::Double => "double",
            Type::String => "string",
            Type::Bytes => "bytes",
            Type::Duration => "google.protobuf.Duration",
            Type::Timestamp => "google.protobuf.Timestamp",
            Type::Url => "kubernetes.URL",
            Type::Quantity => "kubernetes.Quantity",
            Type::Semver => "kubernetes.Semver",
            Type::Format => "kubernetes.NamedFormat",
            Type::Ip => "net.IP",
            Type::Cidr => "net.CIDR",
            Type::Object(_) => "object",
            Type::Generic(generic, _) => generic.name(),
        }
    }
}

impl Generic {
    pub fn name(self) -> &'static str {
        match self {
            Generic::List => "list",
            Generic::Map => "map",
            Generic::Optional => "optional_type",
            Generic::Type => "type",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Duration => f.write_str("duration"),
            Type::Timestamp => f.write_str("timestamp"),
            Type::Generic(generic, parameters) => write!(f, "{}({})", generic.name(), listed(parameters)),
            _ => f.write_str(self.name()),
        }
    }
}

pub(super) fn listed(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}
