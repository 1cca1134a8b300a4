//! What is checked in the rules of a schema when it is defined, as Kubernetes does for a CRD.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::check::Environment;
use super::escape::escape;
use super::library::Libraries;
use super::program::{CompileError, Program};
use super::shape::{Shape, bound};
use super::types::Type;
use super::{Options, RULES_KEYWORD, field_path};
use crate::node::Rule;
use crate::path::FieldPath;
use crate::{Node, Violation, ViolationKind};

const EXPRESSION_ESTIMATE_LIMIT: u64 = 10_000_000;
const SCHEMA_ESTIMATE_LIMIT: u64 = 100_000_000;
const MAX_MESSAGE_BYTES: usize = 2048;
const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];
const COST_ADVICE: &str = "simplify it, or set maxItems, maxProperties and maxLength on what it reads";
const RULE_ON_LIST: &str = "cannot be on a variable that is itself a list: put the rule on `items`, or make the \
    variable an object with the list as a property, and put the rule on that property";

/// The text of every rule and `messageExpression` in the schema.
pub fn expressions(root: &Node) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let own = node.rules.iter().flat_map(|rule| [&rule.rule, &rule.message_expression]);
        texts.extend(own.filter(|text| !text.is_empty()).cloned());
        pending.extend(node.properties.values().chain(node.items.as_deref()).chain(node.values()));
    }
    texts
}

/// An expression in `existing` may use every library of `options`; a new one only those of the minor before.
pub fn check_rules(root: &Node, options: Options, existing: &BTreeSet<String>) -> Vec<Violation> {
    let mut review = Review { options, existing, total_cost: 0, violations: Vec::new() };
    // Here the webhook types a variable as a whole resource, though it never evaluates one so.
    let shape = if root.rules.is_empty() { None } else { Shape::of(root, true) };
    // Adding a resource's fields loses a list's items, without which it has no type.
    if root.kind == Some(crate::Type::Array) && !root.rules.is_empty() {
        review.refuse(FieldPath::root().field(RULES_KEYWORD), RULE_ON_LIST.into());
        return review.violations;
    }
    review.visit(root, &Position { keyword: FieldPath::root(), shape, occurrences: Some(1), is_in_list: false });
    if review.total_cost > SCHEMA_ESTIMATE_LIMIT {
        let excess = excess(review.total_cost, SCHEMA_ESTIMATE_LIMIT);
        review.refuse(FieldPath::root(), format!("has rules that together have {excess}: {COST_ADVICE}"));
    }
    review.violations
}

struct Position {
    keyword: FieldPath,
    /// Handed down from a node with rules, so that no subtree is typed twice.
    shape: Option<Arc<Shape>>,
    /// How often the node can occur in one value, if the schema bounds that.
    occurrences: Option<u64>,
    is_in_list: bool,
}

struct Review<'a> {
    options: Options,
    existing: &'a BTreeSet<String>,
    total_cost: u64,
    violations: Vec<Violation>,
}

impl Review<'_> {
    fn visit(&mut self, node: &Node, position: &Position) {
        let shape = position.shape.clone().or_else(|| if node.rules.is_empty() { None } else { Shape::nested(node) });
        for (index, rule) in node.rules.iter().enumerate() {
            let keyword = position.keyword.field(RULES_KEYWORD).index(index);
            self.check_fields(rule, node, &keyword);
            match &shape {
                Some(shape) => self.check_expressions(rule, shape, position, &keyword),
                None => self.refuse(keyword, "needs a schema with a type for `self` and for all its items".into()),
            }
        }

        for (name, property) in &node.properties {
            let shape = shape.as_ref().and_then(|shape| shape.field(&escape(name)?).cloned());
            let keyword = position.keyword.field("properties").field(name);
            self.visit(property, &Position { keyword, shape, ..*position });
        }
        let element = |keyword: &str, limit: Option<i64>, is_in_list| Position {
            keyword: position.keyword.field(keyword),
            shape: shape.as_ref().and_then(|shape| shape.element.clone()),
            occurrences: position.occurrences.zip(bound(limit)).map(|(outer, limit)| outer.saturating_mul(limit)),
            is_in_list,
        };
        if let Some(values) = node.values() {
            self.visit(values, &element("additionalProperties", node.max_properties, position.is_in_list));
        }
        if let Some(items) = &node.items {
            self.visit(items, &element("items", node.max_items, true));
        }
    }

    fn check_fields(&mut self, rule: &Rule, node: &Node, keyword: &FieldPath) {
        let is_blank = |text: &str| !text.is_empty() && text.trim().is_empty();
        let has_line_break = |text: &str| text.contains(['\n', '\r']);
        let is_unknown_reason = rule.reason.as_deref().is_some_and(|reason| !REASONS.contains(&reason));
        let faults = [
            (rule.rule.trim().is_empty(), "rule", "must not be blank".into()),
            (is_blank(&rule.message), "message", "must not be blank".into()),
            (rule.message.len() > MAX_MESSAGE_BYTES, "message", format!("must be at most {MAX_MESSAGE_BYTES} bytes")),
            (has_line_break(rule.message.trim()), "message", "must be one line".into()),
            (
                has_line_break(rule.rule.trim()) && rule.message.is_empty(),
                "message",
                "is required when the rule has several lines".into(),
            ),
            (is_blank(&rule.message_expression), "messageExpression", "must not be blank".into()),
            (is_unknown_reason, "reason", format!("must be one of {}", REASONS.join(", "))),
            (has_line_break(&rule.field_path), "fieldPath", "must be one line".into()),
        ];
        for (_, field, message) in faults.into_iter().filter(|(applies, ..)| *applies) {
            self.refuse(keyword.field(field), message);
        }
        if let Err(message) = field_path::parse(&rule.field_path, node) {
            self.refuse(keyword.field("fieldPath"), message);
        }
    }

    fn check_expressions(&mut self, rule: &Rule, shape: &Shape, position: &Position, keyword: &FieldPath) {
        let (options, existing) = (self.options, self.existing);
        let environment = |text: &String| {
            let libraries =
                if existing.contains(text) { Libraries::for_stored(options) } else { Libraries::for_new(options) };
            Environment { shape, optional_old_self: rule.optional_old_self, libraries }
        };

        let at = keyword.field("rule");
        if let Some(program) = self.compile(&rule.rule, &environment(&rule.rule), &Type::Bool, &at) {
            let occurrences = position.occurrences.unwrap_or(shape.max_occurrences());
            self.count_cost(program.estimated_cost.saturating_mul(occurrences), &at);
            if program.uses_old_self && position.is_in_list {
                self.refuse(at, "cannot use oldSelf inside a list, whose items have no earlier self".into());
            }
        }
        let (at, text) = (keyword.field("messageExpression"), &rule.message_expression);
        if let Some(program) = self.compile(text, &environment(text), &Type::String, &at) {
            self.count_cost(program.estimated_cost, &at);
        }
    }

    fn compile(&mut self, text: &str, environment: &Environment, result: &Type, at: &FieldPath) -> Option<Program> {
        if text.trim().is_empty() {
            return None;
        }
        let (kind, message) = match Program::compile(text, environment, result) {
            Ok(program) => return Some(program),
            Err(CompileError::Invalid(reason)) => (ViolationKind::Definition, format!("does not compile: {reason}")),
            Err(CompileError::Unsupported(reason)) => (ViolationKind::NotChecked, format!("was not checked: {reason}")),
        };
        self.report(kind, at.clone(), message);
        None
    }

    fn count_cost(&mut self, cost: u64, at: &FieldPath) {
        if cost > EXPRESSION_ESTIMATE_LIMIT {
            self.refuse(at.clone(), format!("has {}: {COST_ADVICE}", excess(cost, EXPRESSION_ESTIMATE_LIMIT)));
        } else {
            // The total is a finding of its own only when no single expression explains it.
            self.total_cost += cost;
        }
    }

    fn refuse(&mut self, keyword: FieldPath, message: String) {
        self.report(ViolationKind::Definition, keyword, message);
    }

    fn report(&mut self, kind: ViolationKind, keyword: FieldPath, message: String) {
        self.violations.push(Violation {
            kind,
            path: keyword.clone(),
            keyword,
            message,
            computed_bytes: 0,
            suggestion: None,
            wanted: None,
        });
    }
}

fn excess(cost: u64, limit: u64) -> String {
    // Anything this large comes from a size that the estimate does not know at all.
    const UNBOUNDED: u64 = u64::MAX / 100;
    if cost > UNBOUNDED {
        return format!("no bound on the estimated cost, which may be at most {limit}");
    }
    format!("an estimated cost of {cost}, over the limit of {limit}")
}
