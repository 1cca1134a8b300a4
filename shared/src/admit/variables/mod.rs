//! ClusterClass variables: their definitions, and the defaulting and validation of a Cluster's values.

mod admit;
mod class;
mod definitions;
mod keywords;
mod lists;
mod numbers;
mod passwords;
#[cfg(test)]
mod tests;
mod violations;

pub(crate) use admit::check_definition_from;
pub(crate) use class::check_class_variables;
pub(crate) use definitions::{Definitions, INLINE};
pub(crate) use passwords::{
    class_passwords, cluster_passwords, entries_of, password_fields, undeclared_beside_passwords,
};
pub(crate) use violations::Places;
