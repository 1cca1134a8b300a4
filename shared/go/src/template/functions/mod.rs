//! The functions that a template can call, with Go's checks on their arguments.

mod builtins;
mod call;
mod comparison;
mod decimal;
mod dicts;
mod durations;
mod encodings;
mod json;
mod lists;
mod math;
mod paths;
mod patterns;
mod semver;
mod strings;
mod unpredictable;
mod url;
mod values;
mod words;

use std::collections::HashMap;
use std::sync::LazyLock;

use call::Call;
pub(super) use call::Context;
pub(super) use patterns::PatternCache;
pub(super) use semver::version_method;

use super::error::{Fault, Outcome};
use super::value::{Dict, Element, Value};
use super::{Dialect, Libraries};

const BUILTINS: &[&[Function]] = &[builtins::FUNCTIONS, comparison::FUNCTIONS];

const SPRIG: &[&[Function]] = &[
    decimal::FUNCTIONS,
    dicts::FUNCTIONS,
    durations::FUNCTIONS,
    encodings::FUNCTIONS,
    json::FUNCTIONS,
    lists::FUNCTIONS,
    math::FUNCTIONS,
    paths::FUNCTIONS,
    patterns::FUNCTIONS,
    semver::FUNCTIONS,
    strings::FUNCTIONS,
    unpredictable::FUNCTIONS,
    url::FUNCTIONS,
    values::FUNCTIONS,
    words::FUNCTIONS,
];

const HELM_ONLY: &str = "include required tpl lookup toYaml mustToYaml toYamlPretty fromYaml fromYamlArray \
    fromJsonArray toToml fromToml";

const NOT_HERMETIC: &str = "now date dateInZone date_in_zone dateModify date_modify htmlDate htmlDateInZone \
    randAlpha randAlphaNum randAscii randNumeric randBytes uuidv4 env expandenv getHostByName";

type Table = HashMap<&'static str, &'static Function>;

/// A later group wins, as Sprig's `slice` does over Go's.
fn table(groups: &[&'static [Function]]) -> Table {
    let functions = groups.iter().copied().flatten();
    functions.flat_map(|function| function.names.split(' ').map(move |name| (name, function))).collect()
}

/// Every function's name and count of required arguments, in a stable order.
#[cfg(any(test, feature = "testing"))]
pub fn names_and_arities() -> Vec<(&'static str, usize)> {
    let all = table(&[BUILTINS, SPRIG].concat());
    let mut names: Vec<_> = all.into_iter().map(|(name, function)| (name, function.required.len())).collect();
    names.sort_unstable();
    names
}

/// The function called `name`, or why there is none.
pub(super) fn find(name: &str, dialect: Dialect, libraries: Libraries) -> Outcome<(&'static str, &'static Function)> {
    static NAMING: LazyLock<Table> = LazyLock::new(|| table(BUILTINS));
    static PATCH: LazyLock<Table> = LazyLock::new(|| table(&[BUILTINS, SPRIG].concat()));
    let available = if dialect == Dialect::Patch { &PATCH } else { &NAMING };
    let is_in = |names: &str| names.split(' ').any(|listed| listed == name);
    let problem = match available.get_key_value(name) {
        Some(_) if name == "sha512sum" && libraries == Libraries::Sprig32 => "does not exist before Sprig 3.3",
        Some((name, function)) => return Ok((name, function)),
        None if is_in(HELM_ONLY) => "is Helm's, and does not exist in ClusterClass templates",
        None if is_in(NOT_HERMETIC) => "is not repeatable, and does not exist in ClusterClass templates",
        None if PATCH.contains_key(name) => "is Sprig's, and does not exist in naming templates",
        None => "does not exist",
    };
    Err(Fault::syntax(format!("the function `{name}` {problem}")))
}

/// A parameter's Go type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parameter {
    Any,
    Bool,
    Int,
    Float,
    Text,
    Map,
    Version,
}

type Implementation = fn(&Call) -> Outcome<Value>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    Eager(Implementation),
    /// `and` and `or`: evaluation stops at the first argument with this truth.
    StopAt(bool),
}

#[derive(Debug)]
pub(super) struct Function {
    /// Synonyms, parted by spaces. A panic is an error in a template, so most `must` forms are synonyms.
    names: &'static str,
    required: &'static [Parameter],
    repeated: Option<Parameter>,
    pub(super) body: Body,
}

const fn fixed(names: &'static str, required: &'static [Parameter], run: Implementation) -> Function {
    Function { names, required, repeated: None, body: Body::Eager(run) }
}

const fn variadic(
    names: &'static str,
    required: &'static [Parameter],
    repeated: Parameter,
    run: Implementation,
) -> Function {
    Function { names, required, repeated: Some(repeated), body: Body::Eager(run) }
}

impl Function {
    pub(super) fn check_count(&self, given: usize) -> Outcome<()> {
        let wanted = self.required.len();
        if given == wanted || (given > wanted && self.repeated.is_some()) {
            return Ok(());
        }
        let at_least = if self.repeated.is_some() { "at least " } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        Err(Fault::execution(format!("takes {at_least}{wanted} argument{plural}, not {given}")))
    }

    pub(super) fn parameter(&self, index: usize) -> Parameter {
        self.required.get(index).copied().or(self.repeated).unwrap_or(Parameter::Any)
    }

    /// Go converts nothing: neither a `float64` nor an `int64` passes for an `int`.
    pub(super) fn accept(&self, index: usize, value: Value) -> Outcome<Value> {
        let wanted = match (self.parameter(index), &value) {
            (Parameter::Any, Value::Missing) => return Ok(Value::Nil),
            (Parameter::Any, _) => return Ok(value),
            (Parameter::Map, Value::Missing) => return Ok(Dict::nil().into()),
            (Parameter::Map, Value::Dict(dict)) if dict.element == Element::Any => return Ok(value),
            (Parameter::Version, Value::Missing) => return Ok(Value::Nil),
            (Parameter::Map, _) => "map[string]interface {}",
            (Parameter::Bool, _) => "bool",
            (Parameter::Int, _) => "int",
            (Parameter::Float, _) => "float64",
            (Parameter::Text, _) => "string",
            (Parameter::Version, _) => "*semver.Version",
        };
        let found = match value.type_name() {
            found if found == wanted => return Ok(value),
            _ if value.is_nil() => "is missing or null".to_owned(),
            found @ ("float64" | "int64") if wanted == "int" => format!("has type {found}: convert it with `int`"),
            found => format!("has type {found}"),
        };
        Err(Fault::execution(format!("argument {} must have type {wanted}, but {found}", index + 1)))
    }

    /// Runs the function on arguments that passed [`Self::check_count`] and [`Self::accept`].
    pub(super) fn apply(&self, arguments: &[Value], context: &Context) -> Outcome<Value> {
        match self.body {
            Body::Eager(run) => context.run(run, arguments),
            Body::StopAt(_) => Ok(arguments.last().cloned().unwrap_or(Value::Missing)),
        }
    }
}
