//! The checks of a variable's schema itself: its structure, its rules and the sample values in it.

use std::sync::Arc;

use serde_json::Value;

use super::cel::{self, Rules};
use super::keywords::{Enforced, Strictness};
use super::prune::{Leniency, prune};
use super::{Dialect, Node, Validator, Violation, structure, walk};
use crate::path::FieldPath;

/// What the webhook would refuse in this schema. Every path starts at the root of the schema.
pub fn check_definition(root: &Node, old: Option<&Node>, validator: Validator) -> Vec<Violation> {
    let faults = structure::faults(root, validator.combinators);
    if !faults.is_empty() {
        return faults;
    }
    let existing = old.map(cel::expressions).unwrap_or_default();
    let mut found = cel::check_rules(root, Dialect::Variable(validator).rule_options(), &existing);
    let runs_rules = !found.iter().any(Violation::is_refusal);
    found.extend(Samples { validator, runs_rules }.check(root, true));
    found
}

/// Checks each default, example and enum member against the level that holds it.
struct Samples {
    validator: Validator,
    runs_rules: bool,
}

impl Samples {
    fn check(&self, node: &Node, checks_defaults: bool) -> Vec<Violation> {
        let default = node.default.as_ref().filter(|_| checks_defaults);
        let rules = (self.runs_rules && (default.is_some() || !node.rules.is_empty()))
            .then(|| Rules::new(Arc::new(node.clone()), Dialect::Variable(self.validator).rule_options()));
        let mut found = Vec::new();
        let mut report = |at: FieldPath, violations: Vec<Violation>| {
            found.extend(violations.into_iter().map(|violation| violation.under(&at, &FieldPath::root())));
        };
        if let Some(default) = default {
            report(FieldPath::of("default"), self.check_default(node, default, rules.as_ref()));
        }
        // Examples and enum members meet the rules below them only where their own level has one.
        let rules = rules.filter(|_| !node.rules.is_empty());
        if let Some(example) = &node.example {
            report(FieldPath::of("example"), self.check_example(node, example, rules.as_ref()));
        }
        for (index, member) in node.allowed.iter().enumerate().filter(|(_, member)| !member.is_null()) {
            report(FieldPath::of("enum").index(index), self.check_example(node, member, rules.as_ref()));
        }
        for (path, inner) in node.members().chain(node.branches()) {
            // Kubernetes' check of defaults does not look inside maps.
            let checks_defaults = checks_defaults && path != FieldPath::of("additionalProperties");
            found.extend(self.check(inner, checks_defaults).into_iter().map(|violation| violation.under(&path, &path)));
        }
        found
    }

    /// A default goes through another validator than values do, is not defaulted first, and is its own `oldSelf`.
    fn check_default(&self, node: &Node, default: &Value, rules: Option<&Rules>) -> Vec<Violation> {
        let strictness = Strictness {
            kubernetes_names: Enforced::when(self.validator.name_formats_in_defaults),
            int_or_string: false,
            ..Dialect::Variable(self.validator).strictness()
        };
        let mut found = walk::check(node, default, None, strictness);
        found.extend(prune(node, &mut default.clone(), Leniency::default()));
        then_rules(found, rules, default, Some(default))
    }

    fn check_example(&self, node: &Node, example: &Value, rules: Option<&Rules>) -> Vec<Violation> {
        let found = walk::check(node, example, None, Dialect::Variable(self.validator).strictness());
        then_rules(found, rules, example, None)
    }
}

fn then_rules(mut found: Vec<Violation>, rules: Option<&Rules>, sample: &Value, old: Option<&Value>) -> Vec<Violation> {
    if let Some(rules) = rules.filter(|_| !found.iter().any(Violation::is_refusal)) {
        found.extend(rules.validate(sample, old));
    }
    found
}
