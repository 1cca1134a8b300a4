//! Runs a schema's rules over a value.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::check::Environment;
use super::convert::to_val;
use super::cost::{EXPRESSION_LIMIT, Meter, VALUE_LIMIT};
use super::library::Libraries;
use super::program::{CompileError, Compiled, Program};
use super::shape::Shape;
use super::types::Type;
use super::value::{Fault, Val};
use super::{Options, RULES_KEYWORD, field_path};
use crate::correlation::{OldItems, Ratchet};
use crate::node::Rule;
use crate::path::{FieldPath, Step};
use crate::withheld::holds_withheld;
use crate::{Node, Violation, ViolationKind};

const MAX_COMPUTED_MESSAGE_BYTES: usize = 5 * 1024;

/// The rules of one schema. Each is compiled when a value first reaches it.
pub struct Rules {
    root: Arc<Node>,
    options: Options,
    sites: OnceLock<Option<Site>>,
}

/// A schema node with rules at or under it.
struct Site {
    shape: OnceLock<Option<Arc<Shape>>>,
    programs: Vec<Programs>,
    properties: BTreeMap<String, Site>,
    items: Option<Box<Site>>,
    values: Option<Box<Site>>,
}

#[derive(Default)]
struct Programs {
    rule: OnceLock<Compiled>,
    message: OnceLock<Compiled>,
}

impl Rules {
    pub fn new(root: Arc<Node>, options: Options) -> Rules {
        Rules { root, options, sites: OnceLock::new() }
    }

    /// `old` is the value before an update. Rules that read `oldSelf` are skipped wherever it has nothing.
    pub fn validate(&self, value: &Value, old: Option<&Value>) -> Vec<Violation> {
        let Some(site) = self.sites.get_or_init(|| Site::of(&self.root)) else { return Vec::new() };
        let mut walk = Walk {
            options: self.options,
            meter: Meter::default(),
            path: Vec::new(),
            keyword: Vec::new(),
            violations: Vec::new(),
        };
        walk.visit(Subject { site, node: &self.root, value, old, ratchet: None });
        walk.violations
    }
}

impl Site {
    /// The API server passes over all that is under a node without a type.
    fn of(node: &Node) -> Option<Site> {
        let nested = |child: Option<&Node>| child.and_then(Site::of).map(Box::new);
        let properties =
            node.properties.iter().filter_map(|(name, child)| Site::of(child).map(|site| (name.clone(), site)));
        let site = Site {
            shape: OnceLock::new(),
            programs: node.rules.iter().map(|_| Programs::default()).collect(),
            properties: properties.collect(),
            items: nested(node.items.as_deref()),
            values: nested(node.values()),
        };
        let has_rules =
            !node.rules.is_empty() || !site.properties.is_empty() || site.items.is_some() || site.values.is_some();
        (has_rules && Shape::exists(node)).then_some(site)
    }
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    site: &'a Site,
    node: &'a Node,
    value: &'a Value,
    old: Option<&'a Value>,
    /// The nearest value, this one or one around it, that has an earlier self.
    ratchet: Option<&'a Ratchet<'a>>,
}

/// `self` and `oldSelf` for the rules of one node.
struct Inputs<'a> {
    shape: &'a Shape,
    value: Val,
    /// Few rules read it.
    old: &'a dyn Fn() -> Option<Val>,
}

struct Walk {
    options: Options,
    meter: Meter,
    path: Vec<Step>,
    keyword: Vec<Step>,
    violations: Vec<Violation>,
}

impl Walk {
    fn visit(&mut self, subject: Subject) {
        let Subject { site, node, value, old, .. } = subject;
        if value.is_null() || self.meter.is_spent() {
            return;
        }
        let own_ratchet = old.filter(|_| self.options.resource_root).map(|old| Ratchet::new(node, value, old));
        let subject = Subject { ratchet: own_ratchet.as_ref().or(subject.ratchet), ..subject };
        self.run_rules(subject);

        if let (Value::Array(items), Some(site), Some(item_node)) = (value, &site.items, &node.items) {
            let old_items = OldItems::new(node, old);
            for (index, value) in items.iter().enumerate() {
                let item = Subject { site, node: item_node, value, old: old_items.find(value), ..subject };
                self.descend(item, Step::Index(index), &["items"]);
            }
        }
        for (name, value) in value.as_object().into_iter().flatten() {
            let field = Subject { value, old: old.and_then(|old| old.get(name)), ..subject };
            if let Some((site, node)) = site.properties.get(name).zip(node.properties.get(name)) {
                self.descend(Subject { site, node, ..field }, Step::Field(name.clone()), &["properties", name]);
            } else if let Some((site, node)) = site.values.as_deref().zip(node.values()) {
                self.descend(Subject { site, node, ..field }, Step::Key(name.clone()), &["additionalProperties"]);
            }
        }
    }

    fn descend(&mut self, subject: Subject, step: Step, keywords: &[&str]) {
        self.path.push(step);
        self.keyword.extend(keywords.iter().map(|&keyword| Step::Field(keyword.into())));
        self.visit(subject);
        self.keyword.truncate(self.keyword.len() - keywords.len());
        self.path.pop();
    }

    fn run_rules(&mut self, subject: Subject) {
        let Subject { site, node, .. } = subject;
        if node.rules.is_empty() {
            return;
        }
        let is_resource = if self.path.is_empty() { self.options.resource_root } else { node.embedded_resource };
        let Some(shape) = site.shape.get_or_init(|| Shape::of(node, is_resource)) else { return };
        let old = LazyCell::new(|| subject.old.filter(|old| !old.is_null()).map(|old| to_val(old, node, is_resource)));
        let inputs = Inputs { shape, value: to_val(subject.value, node, is_resource), old: &|| Option::clone(&old) };

        for (index, (rule, programs)) in node.rules.iter().zip(&site.programs).enumerate() {
            if rule.rule.trim().is_empty() || self.meter.is_spent() {
                continue;
            }
            if let Some(violation) = self.run_rule(subject, &inputs, rule, programs) {
                let path = FieldPath::from_iter(self.path.iter().cloned());
                let keyword = FieldPath::from_iter(self.keyword.iter().cloned()).field(RULES_KEYWORD).index(index);
                self.violations.push(violation.under(&path, &keyword));
            }
        }
    }

    /// What is wrong, if anything, with the path to it from the rule's node.
    fn run_rule(&self, subject: Subject, inputs: &Inputs, rule: &Rule, programs: &Programs) -> Option<Violation> {
        let quoted = Excerpt(&rule.rule);
        let refused = |message| Some(Violation::of_rule(message, 0));
        let unchecked = |reason: &str| {
            let message = format!("was not checked against {quoted}: {reason}");
            Some(Violation { kind: ViolationKind::NotChecked, ..Violation::of_rule(message, 0) })
        };
        let program = match programs.rule.get_or_init(|| self.compile(&rule.rule, rule, inputs, &Type::Bool)) {
            Ok(program) => program,
            Err(CompileError::Unsupported(reason)) => return unchecked(reason),
            // An API server that serves the CRD has compiled the rule, perhaps with libraries newer than ours.
            Err(CompileError::Invalid(reason)) if self.options.resource_root => return unchecked(reason),
            Err(CompileError::Invalid(reason)) => {
                return refused(format!("cannot pass {quoted}, which does not compile: {reason}"));
            }
        };
        let old = match program.uses_old_self {
            false => Val::Invalid,
            true if rule.optional_old_self => Val::optional((inputs.old)()),
            true => (inputs.old)()?,
        };
        self.meter.start_expression();
        match program.run(&inputs.value, &old, &self.meter) {
            Ok(Val::Bool(true)) => None,
            Ok(_) if !program.uses_old_self && subject.ratchet.is_some_and(Ratchet::excuses) => None,
            Ok(_) => {
                let below = field_path::parse(&rule.field_path, subject.node).unwrap_or_default();
                let computed = self.computed_message(inputs, rule, programs);
                let message = computed.as_deref().unwrap_or(rule.message.trim());
                let message =
                    if message.is_empty() { format!("breaks {quoted}") } else { format!("breaks a rule: {message}") };
                Some(Violation::of_rule(message, computed.map_or(0, |text| text.len())).at(below))
            }
            // A function on lists finds a token where it wants a string.
            Err(Fault::Error(_)) if [subject.value].into_iter().chain(subject.old).any(holds_withheld) => {
                unchecked("it may read a withheld secret")
            }
            Err(Fault::Error(reason)) => {
                Some(Violation::of_rule(format!("makes {quoted} fail: {reason}"), reason.len()))
            }
            Err(Fault::Unsupported(reason)) => unchecked(reason),
            Err(Fault::TooCostly) => {
                let limit = if self.meter.expression_cost() > EXPRESSION_LIMIT {
                    format!("{EXPRESSION_LIMIT} for one rule")
                } else {
                    format!("{VALUE_LIMIT} for all the rules of one value")
                };
                refused(format!("takes {quoted} past the cost limit of {limit}, so no further rule ran"))
            }
        }
    }

    fn computed_message(&self, inputs: &Inputs, rule: &Rule, programs: &Programs) -> Option<String> {
        if rule.message_expression.is_empty() {
            return None;
        }
        let program =
            programs.message.get_or_init(|| self.compile(&rule.message_expression, rule, inputs, &Type::String));
        self.meter.start_expression();
        let old = &(inputs.old)().unwrap_or(Val::Invalid);
        let Ok(Val::String(text)) = program.as_ref().ok()?.run(&inputs.value, old, &self.meter) else { return None };
        let text = text.trim();
        (!text.is_empty() && text.len() <= MAX_COMPUTED_MESSAGE_BYTES && !text.contains('\n')).then(|| text.to_owned())
    }

    fn compile(&self, text: &str, rule: &Rule, inputs: &Inputs, result: &Type) -> Compiled {
        let libraries = Libraries::for_stored(self.options);
        let environment = Environment { shape: inputs.shape, optional_old_self: rule.optional_old_self, libraries };
        Program::compile(text, &environment, result)
    }
}

/// Names a rule by its text, on one line of bounded length.
struct Excerpt<'a>(&'a str);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_BYTES: usize = 200;
        let text = self.0.trim();
        let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
        let line = shown.split_whitespace().collect::<Vec<_>>().join(" ");
        write!(f, "the rule `{line}{}`", if rest.is_empty() { "" } else { "…" })
    }
}
