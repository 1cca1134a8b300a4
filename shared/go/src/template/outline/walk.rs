//! Follows a template's data through its dot, its variables and its calls, without running it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Branch, Handling, Key, Outline, Site, Use, Way};
use crate::template::Template;
use crate::template::limits::CALL_DEPTH;
use crate::template::syntax::{Arm, Command, Literal, Node, Operand, Pipeline, Term, main_name};

/// Templates that call each other can take any number of steps to walk.
const MOST_STEPS: usize = 50_000;
const MOST_CONSTANTS: usize = 32;
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const LOGIC: [&str; 4] = ["and", "or", "not", "empty"];
const SEARCHES: [&str; 7] = ["has", "mustHas", "hasPrefix", "hasSuffix", "contains", "semverCompare", "Compare"];
/// Parts of the names of the functions that take a text apart, or expect it to have some form.
const PARSERS: [&str; 14] = [
    "semver", "split", "regex", "fromjson", "int", "atoi", "float", "parse", "dec", "substr", "slice", "duration",
    "date", "cert",
];

/// What is known of a value.
#[derive(Clone, Default)]
struct Flow {
    /// Where in the data it is, if it is a part of that.
    place: Option<Vec<Key>>,
    /// The uses that it was computed from.
    uses: BTreeSet<usize>,
    constants: Vec<Value>,
}

struct Walk<'a> {
    template: &'a Template,
    outline: Outline,
    variables: Vec<(&'a str, Flow)>,
    inside: Option<Way>,
    depth: usize,
    steps: usize,
}

pub(in crate::template) fn outline_of(template: &Template) -> Outline {
    let outline = Outline::default();
    let mut walk = Walk { template, outline, variables: Vec::new(), inside: None, depth: 0, steps: 0 };
    walk.invoke(main_name(template.dialect), Flow { place: Some(Vec::new()), ..Flow::default() });
    walk.outline
}

impl<'a> Walk<'a> {
    fn invoke(&mut self, name: &str, dot: Flow) {
        let Some(body) = self.template.definitions.get(name) else { return };
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.nodes(body, &dot);
        self.variables = outer;
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Flow) {
        let outer = (self.variables.len(), self.inside);
        self.depth += 1;
        for node in nodes {
            crate::budget::step();
            self.steps += 1;
            if self.depth > CALL_DEPTH || self.steps > MOST_STEPS {
                self.outline.is_partial = true;
                break;
            }
            self.node(node, dot);
            self.inside = outer.1;
        }
        self.depth -= 1;
        self.variables.truncate(outer.0);
    }

    fn node(&mut self, node: &'a Node, dot: &Flow) {
        let outer = self.variables.len();
        match node {
            Node::Text { .. } | Node::Break | Node::Continue => {}
            Node::Action(pipeline) => {
                let flow = self.pipeline(pipeline, dot);
                if pipeline.variables.is_empty() {
                    let uses = self.consume(flow, pipeline.line);
                    self.outline.prints.entry(Site::of(pipeline)).or_default().extend(uses);
                }
            }
            Node::Template { name, argument, .. } => {
                let argument = argument.as_ref().map(|given| self.pipeline(given, dot));
                self.invoke(name, argument.unwrap_or_default());
            }
            Node::Choice { sets_dot, arms, otherwise } => {
                for arm in arms {
                    let flow = self.condition(arm, dot);
                    self.nodes(&arm.body, if *sets_dot { &flow } else { dot });
                    self.inside = Some((Site::of(&arm.pipeline), false));
                }
                self.nodes(otherwise, dot);
                self.variables.truncate(outer);
            }
            Node::Range { arm, otherwise } => {
                let item = self.condition(arm, dot).below([Key::Each]);
                // The last variable takes the item, and one before it the key.
                for (name, flow) in arm.pipeline.variables.iter().rev().zip([item.clone(), Flow::default()]) {
                    self.variables.push((name, flow));
                }
                self.nodes(&arm.body, &item);
                self.inside = Some((Site::of(&arm.pipeline), false));
                self.nodes(otherwise, dot);
                self.variables.truncate(outer);
            }
        }
    }

    /// Leaves the walk inside the arm.
    fn condition(&mut self, arm: &'a Arm, dot: &Flow) -> Flow {
        let (flow, site) = (self.pipeline(&arm.pipeline, dot), Site::of(&arm.pipeline));
        let uses = self.consume(flow.clone(), arm.pipeline.line);
        self.outline.branches.push(Branch { site, inside: self.inside, uses });
        self.inside = Some((site, true));
        flow
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Flow) -> Flow {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot));
        }
        let flow = piped.unwrap_or_default();
        for name in &pipeline.variables {
            let Some(at) = self.variables.iter().rposition(|(it, _)| it == name).filter(|_| pipeline.assigns) else {
                // The chain is followed, and may fail, even if nothing reads the variable.
                if flow.place.as_ref().is_some_and(|place| !place.is_empty()) {
                    self.consume(flow.clone(), pipeline.line);
                }
                self.variables.push((name, flow.clone()));
                continue;
            };
            // From here on it is either value.
            let uses = self.merge(vec![self.variables[at].1.clone(), flow.clone()], pipeline.line, Handling::Computed);
            self.variables[at].1 = Flow { uses, ..Flow::default() };
        }
        flow
    }

    fn command(&mut self, command: &'a Command, piped: Option<Flow>, dot: &Flow) -> Flow {
        let Command { line, head, arguments } = command;
        let mut given: Vec<_> = arguments.iter().map(|operand| self.operand(operand, dot)).collect();
        given.extend(piped);
        match (&head.term, head.fields.last()) {
            (Term::Function(name, _), None) => self.call(name, given, *line),
            (_, Some(method)) if !given.is_empty() => {
                given.push(self.operand(head, dot));
                self.call(method, given, *line)
            }
            _ => self.operand(head, dot),
        }
    }

    fn operand(&mut self, operand: &'a Operand, dot: &Flow) -> Flow {
        let constant = |value: Value| Flow { constants: vec![value], ..Flow::default() };
        let flow = match &operand.term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => {
                self.variables.iter().rfind(|(it, _)| it == name).map(|(_, flow)| flow.clone()).unwrap_or_default()
            }
            Term::Group(pipeline) => self.pipeline(pipeline, dot),
            Term::Literal(Literal::Bool(flag)) => constant((*flag).into()),
            Term::Literal(Literal::Text(text)) => constant(text.as_str().into()),
            Term::Literal(Literal::Number { integer: Some(whole), .. }) => constant((*whole).into()),
            Term::Literal(Literal::Number { float, .. }) => constant((*float).into()),
            Term::Literal(_) | Term::Function(..) => Flow::default(),
        };
        self.steps += 1 + flow.uses.len() + flow.place.as_ref().map_or(0, Vec::len);
        flow.below(operand.fields.iter().cloned().map(Key::Field))
    }

    fn call(&mut self, name: &str, mut given: Vec<Flow>, line: usize) -> Flow {
        match (name, given.len()) {
            ("index" | "get" | "hasKey", 2..) => {
                let holder = given.remove(0);
                return self.look_up(holder, given, line, name == "index");
            }
            ("dig", 3..) => {
                let last = given.split_off(given.len() - 2);
                let found = self.look_up(last[1].clone(), given, line, false);
                return Flow {
                    uses: self.merge(vec![found, last[0].clone()], line, Handling::Computed),
                    ..Flow::default()
                };
            }
            ("fail", _) => self.outline.failing_lines.extend([line]),
            _ => {}
        }
        let lower = name.to_lowercase();
        self.outline.adds_keys |= name == "set" || lower.contains("merge");
        let is_comparison = COMPARISONS.contains(&name);
        // No few texts stand for all that come before or after another.
        let orders_texts =
            !["eq", "ne"].contains(&name) && given.iter().flat_map(|it| &it.constants).any(Value::is_string);
        let is_with_constants = given.iter().filter(|it| it.constants.is_empty()).count() <= 1 && !orders_texts;
        let handling = match () {
            () if lower.starts_with("semver") => Handling::Version,
            () if !lower.starts_with("print") && PARSERS.iter().any(|it| lower.contains(it)) => Handling::Parsed,
            () if is_comparison && is_with_constants => Handling::Plain,
            () if LOGIC.contains(&name) => Handling::Plain,
            () => Handling::Computed,
        };
        let constants: Vec<_> = given.iter().flat_map(|it| &it.constants).take(MOST_CONSTANTS).cloned().collect();
        let uses = self.merge(given, line, handling);
        for at in &uses {
            let used = &mut self.outline.uses[*at];
            let room = MOST_CONSTANTS.saturating_sub(used.constants.len() + used.patterns.len());
            if is_comparison || SEARCHES.contains(&name) {
                used.constants.extend(constants.iter().take(room).cloned());
                if constants.len() >= room {
                    used.handling = used.handling.max(Handling::Computed);
                }
            } else if lower.ends_with("regexmatch") {
                used.patterns.extend(constants.iter().take(room).filter_map(Value::as_str).map(String::from));
            }
        }
        let keeps_constants = uses.is_empty() && ["list", "tuple", "semver", "float64", "int"].contains(&name);
        Flow { place: None, constants: if keeps_constants { constants } else { Vec::new() }, uses }
    }

    /// Only what `is_as_found` keeps the value's place: `get` makes an empty text of a missing key.
    fn look_up(&mut self, holder: Flow, keys: Vec<Flow>, line: usize, is_as_found: bool) -> Flow {
        let key = |flow: &Flow| match flow.constants.as_slice() {
            [Value::String(name)] => Key::Field(name.clone()),
            [Value::Number(number)] => number.as_u64().map_or(Key::Each, |index| Key::Index(index as usize)),
            _ => Key::Each,
        };
        let mut found = holder.below(keys.iter().map(key));
        found.uses.extend(self.merge(keys, line, Handling::Parsed));
        if is_as_found {
            return found;
        }
        Flow { uses: self.merge(vec![found], line, Handling::Computed), ..Flow::default() }
    }

    fn merge(&mut self, flows: Vec<Flow>, line: usize, handling: Handling) -> BTreeSet<usize> {
        let uses: BTreeSet<_> = flows.into_iter().flat_map(|flow| self.consume(flow, line)).collect();
        for at in &uses {
            let used = &mut self.outline.uses[*at];
            used.handling = used.handling.max(handling);
        }
        uses
    }

    /// Records that the value is looked at, and gives the uses behind it.
    fn consume(&mut self, Flow { place, mut uses, .. }: Flow, line: usize) -> BTreeSet<usize> {
        match place {
            Some(path) if matches!(path.first(), Some(Key::Field(_))) && self.steps <= MOST_STEPS => {
                uses.insert(self.outline.uses.len());
                let (constants, patterns) = Default::default();
                let (inside, handling) = (self.inside, Handling::Plain);
                self.outline.uses.push(Use { path, line, inside, handling, constants, patterns });
            }
            Some(_) => self.outline.is_partial = true,
            None => {}
        }
        uses
    }
}

impl Flow {
    fn below(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        if let Some(place) = &mut self.place {
            place.extend(keys);
        }
        self
    }
}
