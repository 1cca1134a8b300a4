//! Structural schemas with Kubernetes' meaning: pruning, defaulting, validation and CEL. Knows no Cluster API.

#![allow(missing_docs, reason = "only capi-check calls this crate")]

mod cel;
mod correlation;
mod defaults;
mod definition;
mod engine;
mod formats;
mod keywords;
mod limits;
mod node;
pub mod path;
mod prune;
mod resource;
mod structure;
pub mod syntax;
#[cfg(test)]
mod tests;
mod violation;
mod walk;
pub mod withheld;

pub use cel::{compare_quantities, same_quantity};
pub use definition::check_definition;
pub use engine::{Dialect, Schema, Validator, stops_rules};
pub use node::{AdditionalProperties, ListType, MAX_DEPTH, MapType, Node, Rule, Type};
pub use violation::{Violation, ViolationKind};
