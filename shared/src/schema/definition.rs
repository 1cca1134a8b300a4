//! The checks of a variable's schema itself: its structure, its rules and the sample values in it.

use serde_json::Value;

use super::keywords::{Enforced, Strictness};
use super::prune::{Leniency, prune};
use super::{Dialect, Node, Violation, structure, walk};
use crate::path::FieldPath;
use crate::release::{Behaviour, Release};

/// What the ClusterClass webhook would refuse in this schema. Every path starts at the root of the schema.
pub(crate) fn check_definition(root: &Node, _old: Option<&Node>, release: Release) -> Vec<Violation> {
    let mut found = structure::faults(root, release.has(Behaviour::VariableSchemaCombinators));
    if found.is_empty() {
        found.extend(Samples { release }.check(root, true));
    }
    found
}

/// Checks each default, example and enum member against the level that holds it.
struct Samples {
    release: Release,
}

impl Samples {
    fn check(&self, node: &Node, checks_defaults: bool) -> Vec<Violation> {
        let mut found = Vec::new();
        let mut report = |at: FieldPath, violations: Vec<Violation>| {
            found.extend(violations.into_iter().map(|violation| violation.under(&at, &FieldPath::root())));
        };
        if let Some(default) = node.default.as_ref().filter(|_| checks_defaults) {
            report(FieldPath::of("default"), self.check_default(node, default));
        }
        if let Some(example) = &node.example {
            report(FieldPath::of("example"), self.check_example(node, example));
        }
        for (index, member) in node.allowed.iter().enumerate().filter(|(_, member)| !member.is_null()) {
            report(FieldPath::of("enum").index(index), self.check_example(node, member));
        }
        for (path, inner) in node.members().chain(node.branches()) {
            // Kubernetes' check of defaults does not look inside maps.
            let checks_defaults = checks_defaults && path != FieldPath::of("additionalProperties");
            found.extend(self.check(inner, checks_defaults).into_iter().map(|violation| violation.under(&path, &path)));
        }
        found
    }

    /// Defaults go through another validator than values do, and are not defaulted first.
    fn check_default(&self, node: &Node, default: &Value) -> Vec<Violation> {
        let strictness = Strictness {
            kubernetes_names: Enforced::when(self.release.has(Behaviour::VariableNameFormatsInDefaults)),
            int_or_string: false,
            ..Dialect::Variable(self.release).strictness()
        };
        let mut found = walk::check(node, default, None, strictness);
        found.extend(prune(node, &mut default.clone(), Leniency::default()));
        found
    }

    fn check_example(&self, node: &Node, example: &Value) -> Vec<Violation> {
        walk::check(node, example, None, Dialect::Variable(self.release).strictness())
    }
}
