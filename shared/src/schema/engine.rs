//! A schema ready for use, and the order in which its checks run.

use std::sync::Arc;

use serde_json::Value;

use super::keywords::{Enforced, Strictness};
use super::prune::{Leniency, prune};
use super::{Node, Violation, defaults, resource, walk};
use crate::release::{Behaviour, Release};

/// Whose reading of a schema to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// The API server's, for an object and its CRD.
    Resource,
    /// The Cluster webhook's, for a variable and its definition.
    Variable(Release),
}

/// A schema that any number of threads may use. Each part is compiled once, when a value first reaches it.
#[derive(Debug)]
pub(crate) struct Schema {
    root: Arc<Node>,
    dialect: Dialect,
}

impl Dialect {
    pub(super) fn strictness(self) -> Strictness {
        match self {
            Self::Resource => Strictness {
                kubernetes_names: Enforced::ByServersSince(35),
                number_formats: Enforced::ByServersSince(36),
                int_or_string: true,
            },
            Self::Variable(release) => Strictness {
                kubernetes_names: Enforced::when(release.has(Behaviour::VariableNameFormats)),
                number_formats: Enforced::when(release.has(Behaviour::VariableNumberFormats)),
                int_or_string: true,
            },
        }
    }
}

impl Schema {
    pub fn new(node: Node, dialect: Dialect) -> Self {
        Self { root: Arc::new(node), dialect }
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// Fills in defaults at every depth. In a resource, a null that has no default and is not allowed is dropped.
    pub fn apply_defaults(&self, value: &mut Value) {
        if self.dialect == Dialect::Resource {
            defaults::drop_nulls(&self.root, value);
        }
        defaults::apply(&self.root, value);
    }

    /// Removes the fields that the schema does not declare, and reports each.
    pub fn prune(&self, value: &mut Value) -> Vec<Violation> {
        prune(&self.root, value, Leniency { is_resource: self.dialect == Dialect::Resource, keeps_unknown: false })
    }

    /// Checks a value that has been pruned and defaulted. `old` is the stored value, in an update.
    pub fn validate(&self, value: &Value, old: Option<&Value>) -> Vec<Violation> {
        let strictness = self.dialect.strictness();
        let mut found = walk::check(&self.root, value, None, strictness);
        if self.dialect == Dialect::Resource {
            // Pairing old values with new ones is only worth its cost when there is something to forgive.
            if !found.is_empty() && old.is_some() {
                found = walk::check(&self.root, value, old, strictness);
            }
            found.extend(resource::check_each(&self.root, value, resource::embedded_faults));
            found.extend(self.new_repeats(value, old));
        }
        found
    }

    /// One repeated item anywhere in the stored object turns this check off for the whole update.
    fn new_repeats(&self, value: &Value, old: Option<&Value>) -> Vec<Violation> {
        let repeats = |value| resource::check_each(&self.root, value, resource::repeated_items);
        let found = repeats(value);
        if !found.is_empty() && old.is_some_and(|old| !repeats(old).is_empty()) { Vec::new() } else { found }
    }
}
