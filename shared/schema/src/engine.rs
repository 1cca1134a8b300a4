//! A schema ready for use, and the order in which its checks run.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::cel::{Options, Rules};
use super::keywords::{Enforced, Strictness};
use super::prune::{Leniency, prune};
use super::{Node, Violation, defaults, resource, walk};
use crate::path::Step;

/// Rules count on types, required fields and sizes, so they do not run once one of these is broken.
const KEYWORDS_BEFORE_RULES: [&str; 8] =
    ["type", "x-kubernetes-int-or-string", "format", "enum", "required", "maxLength", "maxItems", "maxProperties"];

/// Whose reading of a schema to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The API server's, for an object and its CRD.
    Resource,
    /// A webhook's, for a value and its definition.
    Variable(Validator),
}

/// What a webhook that validates with Kubernetes' libraries knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Validator {
    /// The minor version of those libraries.
    pub libraries: u32,
    /// They are linked with cel-go 0.29, and not with the version that they ask for.
    pub cel_go_29: bool,
    pub combinators: bool,
    pub name_formats: bool,
    pub name_formats_in_defaults: bool,
    pub number_formats: bool,
}

/// The newest minor version of Kubernetes whose CEL libraries are here.
const NEWEST_LIBRARIES: u32 = 36;

/// A schema that any number of threads may use. Each part is compiled once, when a value first reaches it.
pub struct Schema {
    root: Arc<Node>,
    rules: Rules,
    dialect: Dialect,
}

impl Dialect {
    pub(super) fn rule_options(self) -> Options {
        match self {
            // A server that serves the CRD has every library that its rules use.
            Self::Resource => Options { libraries: NEWEST_LIBRARIES, cel_go_29: false, resource_root: true },
            Self::Variable(Validator { libraries, cel_go_29, .. }) => {
                Options { libraries, cel_go_29, resource_root: false }
            }
        }
    }

    pub(super) fn strictness(self) -> Strictness {
        match self {
            Self::Resource => Strictness {
                kubernetes_names: Enforced::ByServersSince(35),
                number_formats: Enforced::ByServersSince(36),
                int_or_string: true,
            },
            Self::Variable(validator) => Strictness {
                kubernetes_names: Enforced::when(validator.name_formats),
                number_formats: Enforced::when(validator.number_formats),
                int_or_string: true,
            },
        }
    }
}

impl Schema {
    pub fn new(node: Node, dialect: Dialect) -> Self {
        let root = Arc::new(node);
        Self { rules: Rules::new(Arc::clone(&root), dialect.rule_options()), root, dialect }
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
        if !found.iter().any(stops_rules) {
            found.extend(self.rules.validate(value, old));
        }
        found
    }

    /// Whether the keywords of `part`, which is one of this schema's nodes, let the value pass. No rule is run.
    pub fn keywords_allow(&self, part: &Node, value: &Value) -> bool {
        !walk::check(part, value, None, self.dialect.strictness()).iter().any(Violation::is_refusal)
    }

    /// One repeated item anywhere in the stored object turns this check off for the whole update.
    fn new_repeats(&self, value: &Value, old: Option<&Value>) -> Vec<Violation> {
        let repeats = |value| resource::check_each(&self.root, value, resource::repeated_items);
        let found = repeats(value);
        if !found.is_empty() && old.is_some_and(|old| !repeats(old).is_empty()) { Vec::new() } else { found }
    }
}

/// Whether no CEL rule is run on a value with this fault.
pub fn stops_rules(violation: &Violation) -> bool {
    let keyword = violation.keyword.steps().last();
    violation.is_refusal()
        && matches!(keyword, Some(Step::Field(name)) if KEYWORDS_BEFORE_RULES.contains(&name.as_str()))
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").field("dialect", &self.dialect).finish_non_exhaustive()
    }
}
