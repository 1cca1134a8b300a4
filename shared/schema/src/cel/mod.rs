//! CEL as the API server runs it for `x-kubernetes-validations`.
//!
//! An expression is parsed, type-checked against its schema, priced and folded into a `Program`. `validate` runs
//! programs over a value, and `definition` reports what admission would say about the rules themselves.
//!
//! Only the parser is the `cel` crate's, which has no Kubernetes library. kube-cel has one, but accepts values that the
//! API server refuses: it pairs `oldSelf` in a `map` list by position, and not by key.

mod ast;
mod check;
mod compare;
mod convert;
mod cost;
mod definition;
mod escape;
mod eval;
mod field_path;
mod fold;
mod library;
mod program;
mod shape;
#[cfg(test)]
mod tests;
mod types;
mod validate;
mod value;

pub use definition::{check_rules, expressions};
pub use library::{compare_quantities, same_quantity};
pub use validate::Rules;

const RULES_KEYWORD: &str = "x-kubernetes-validations";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The Kubernetes minor whose CEL libraries are linked in: 33 for 1.33.
    pub libraries: u32,
    /// They are linked with cel-go 0.29, and not with the version that they ask for.
    pub cel_go_29: bool,
    /// The value is a whole custom resource: rules at its root see `apiVersion`, `kind`, `metadata.name` and
    /// `metadata.generateName`, and an unchanged value may go on breaking a rule.
    pub resource_root: bool,
}
