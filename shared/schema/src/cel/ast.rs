//! A type-checked expression.

use super::library::Overload;
use super::types::Type;
use super::value::Val;

/// Variables are numbered by scope: `self`, `oldSelf`, then those of each enclosing macro.
pub(super) const OLD_SELF: usize = 1;

pub(super) struct Expr {
    pub kind: Kind,
    pub ty: Type,
}

pub(super) enum Kind {
    Constant(Val),
    Variable(usize),
    Select(Box<Select>),
    Call(Call),
    List(Vec<Element>),
    Map(Vec<(Expr, Element)>),
    Loop(Box<Loop>),
    OptionalMap(Box<OptionalMap>),
}

pub(super) struct Select {
    pub operand: Expr,
    /// As the rule spells it.
    pub field: String,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

pub(super) struct Call {
    /// Never empty. There are several when a `dyn` argument leaves the choice to run time.
    pub overloads: Vec<&'static Overload>,
    /// A method's receiver comes first.
    pub args: Vec<Expr>,
    /// An `in` over a constant list, which the API server answers from a table at no cost.
    pub is_free: bool,
}

/// An item of a list literal or a value of a map literal.
pub(super) struct Element {
    pub value: Expr,
    /// Written with `?`: left out when it is `optional.none()`.
    pub is_optional: bool,
}

/// A macro over a list or map.
pub(super) struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// It binds an index or key and a value, instead of an item or key alone.
    pub binds_pair: bool,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoopKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    ToList,
    TransformMap,
    TransformMapEntry,
    SortBy,
}

/// `optMap`, or `optFlatMap` when the body is itself optional.
pub(super) struct OptionalMap {
    pub source: Expr,
    pub body: Expr,
    pub is_flat: bool,
}

impl Expr {
    pub fn constant(&self) -> Option<&Val> {
        match &self.kind {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Constant(_) | Kind::Variable(_) => Vec::new(),
            Kind::Select(select) => vec![&mut select.operand],
            Kind::Call(call) => call.args.iter_mut().collect(),
            Kind::List(items) => items.iter_mut().map(|item| &mut item.value).collect(),
            Kind::Map(entries) => entries.iter_mut().flat_map(|(key, entry)| [key, &mut entry.value]).collect(),
            Kind::Loop(each) => [&mut each.range, &mut each.body].into_iter().chain(&mut each.filter).collect(),
            Kind::OptionalMap(map) => vec![&mut map.source, &mut map.body],
        }
    }
}

impl Call {
    /// Any of the overloads tells the function's name, and how its arguments are evaluated.
    pub fn function(&self) -> &'static Overload {
        self.overloads[0]
    }
}
