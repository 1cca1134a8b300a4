//! The functions and operators that rules can call: for each overload its signature, price, age and code.

mod availability;
mod conversions;
mod formats;
pub(super) mod interpolation;
mod lists;
mod network;
mod operators;
mod optionals;
mod quantity;
mod semver;
mod strings;
mod time;
mod url;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use self::availability::{Libraries, Since};
pub(super) use self::formats::NamedFormat;
pub(super) use self::lists::sort_by_keys;
pub(super) use self::quantity::Quantity;
pub use self::quantity::{compare_quantities, same_quantity};
pub(super) use self::time::Time;
use super::ast::Access;
use super::cost::{Meter, Price};
use super::types::Type;
use super::value::{List, NO_OVERLOAD, Outcome, Val};

/// The parameters of generic signatures.
const A: Type = Type::Variable(0);
const B: Type = Type::Variable(1);

/// The types whose values can be sorted.
pub(super) const ORDERED: [Type; 8] =
    [Type::Int, Type::Uint, Type::Double, Type::Bool, Type::Duration, Type::Timestamp, Type::String, Type::Bytes];

pub(super) struct Overload {
    pub name: String,
    /// Called as `a.name(b)`, with `a` as the first parameter.
    pub is_method: bool,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub body: Body,
    pub price: Price,
    pub since: Since,
    /// What takes it away. An overload that a fix replaces stands before its replacement, and so is chosen while it lasts.
    pub until: Option<Since>,
    pub role: Role,
}

type Function = fn(&Args) -> Outcome;

/// All but the first are for the evaluator, because they do not simply evaluate each argument.
#[derive(Clone, Copy)]
pub(super) enum Body {
    Strict(Function),
    /// `&&` and `||`, with the value that decides alone.
    Logical {
        decisive: bool,
    },
    Conditional,
    Index(Access),
    /// `or` and `orValue`.
    Fallback {
        unwraps: bool,
    },
}

/// What sets a function apart, mostly for what can be done ahead of time when arguments are constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Ordinary,
    Conversion,
    /// The second argument is a regular expression.
    TakesPattern,
    Membership,
    /// `==` and `!=`, which alone can take a withheld secret.
    Equality,
}

pub(super) fn overloads(name: &str) -> &'static [Overload] {
    static BY_NAME: LazyLock<HashMap<String, Vec<Overload>>> = LazyLock::new(|| {
        let libraries = [
            operators::declare,
            conversions::declare,
            strings::declare,
            interpolation::declare,
            lists::declare,
            optionals::declare,
            time::declare,
            url::declare,
            quantity::declare,
            network::declare,
            formats::declare,
            semver::declare,
        ];
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for overload in libraries.into_iter().flat_map(|declare| declare()) {
            by_name.entry(overload.name.clone()).or_default().push(overload);
        }
        by_name
    });
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}

fn special(name: &str, parameters: &[Type], result: Type, body: Body) -> Overload {
    Overload {
        name: name.to_owned(),
        is_method: false,
        parameters: parameters.to_vec(),
        result,
        body,
        price: Price::Unit,
        since: Since::Always,
        until: None,
        role: Role::Ordinary,
    }
}

fn function(name: &str, parameters: &[Type], result: Type, code: Function) -> Overload {
    special(name, parameters, result, Body::Strict(code))
}

fn method(name: &str, parameters: &[Type], result: Type, code: Function) -> Overload {
    function(name, parameters, result, code).on_receiver()
}

/// Marks a library that came with a later Kubernetes.
fn introduced(since: Since, overloads: impl IntoIterator<Item = Overload>) -> Vec<Overload> {
    overloads.into_iter().map(|overload| Overload { since, ..overload }).collect()
}

impl Overload {
    /// Tells overloads apart at run time, by the outermost type of each argument.
    pub fn takes(&self, values: &[Val]) -> bool {
        let fits =
            |(ty, value): (&Type, &Val)| matches!(ty, Type::Dyn | Type::Variable(_)) || ty.name() == value.type_name();
        self.parameters.iter().zip(values).all(fits)
    }

    fn on_receiver(self) -> Overload {
        Overload { is_method: true, ..self }
    }

    fn priced(self, price: Price) -> Overload {
        Overload { price, ..self }
    }

    fn until(self, change: Since) -> Overload {
        Overload { until: Some(change), ..self }
    }

    fn in_role(self, role: Role) -> Overload {
        Overload { role, ..self }
    }
}

pub(super) struct Args<'a> {
    pub values: &'a [Val],
    pub meter: &'a Meter,
}

impl Args<'_> {
    fn text(&self, index: usize) -> Outcome<&str> {
        match self.values.get(index) {
            Some(Val::String(text)) => Ok(text),
            _ => Err(NO_OVERLOAD),
        }
    }

    fn int(&self, index: usize) -> Outcome<i64> {
        self.optional_int(index).ok_or(NO_OVERLOAD)
    }

    /// A last argument that only some overloads have.
    fn optional_int(&self, index: usize) -> Option<i64> {
        match self.values.get(index)? {
            Val::Int(number) => Some(*number),
            _ => None,
        }
    }

    fn list(&self, index: usize) -> Outcome<&List> {
        match self.values.get(index) {
            Some(Val::List(list)) => Ok(list),
            _ => Err(NO_OVERLOAD),
        }
    }

    fn items(&self, index: usize) -> Outcome<&[Val]> {
        Ok(&self.list(index)?.items)
    }

    fn new_text(&self, text: &str) -> Outcome {
        self.meter.allocate_bytes(text.len())?;
        Ok(Val::text(text))
    }

    fn new_list(&self, items: impl Iterator<Item = Outcome>) -> Outcome {
        let counted = items.map(|item| self.meter.allocate_items(1).and(item));
        Ok(Val::list(counted.collect::<Outcome<Vec<_>>>()?))
    }
}

/// `isGreaterThan`, `isLessThan` and `compareTo`, for a type that `<` does not take.
fn comparisons(ty: &Type) -> [Overload; 3] {
    fn order(args: &Args) -> Outcome<std::cmp::Ordering> {
        match args.values {
            [Val::Quantity(left), Val::Quantity(right)] => Ok(left.order(right)),
            [Val::Semver(left), Val::Semver(right)] => Ok(left.cmp_precedence(right)),
            _ => Err(NO_OVERLOAD),
        }
    }
    let pair = &[ty.clone(), ty.clone()];
    [
        method("isGreaterThan", pair, Type::Bool, |args| Ok(Val::Bool(order(args)?.is_gt()))),
        method("isLessThan", pair, Type::Bool, |args| Ok(Val::Bool(order(args)?.is_lt()))),
        method("compareTo", pair, Type::Int, |args| Ok(Val::Int(order(args)? as i64))),
    ]
}
