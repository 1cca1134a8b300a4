//! Walks the tree: text, blocks, loops and variables.

mod input;
mod opaque;
mod pipeline;

use std::mem;

use super::error::{Fault, Outcome, TemplateError};
use super::functions::Context;
use super::limits::{Budget, CALL_DEPTH, check_text, within};
use super::outline::{Route, Site};
use super::syntax::{Arm, Node, Pipeline, main_name};
use super::value::Value;
use super::{Rendered, Template, format};
use input::Input;
use opaque::Watch;

pub(super) fn render(
    template: &Template,
    data: &serde_json::Map<String, serde_json::Value>,
    is_opaque: Option<fn(&str) -> bool>,
    route: Option<&mut Route>,
) -> Result<Rendered, TemplateError> {
    let budget = Budget::default();
    let mut machine = Machine {
        template,
        budget: &budget,
        context: Context::new(template, &budget),
        input: Input::new(data, &budget),
        watch: Watch::new(is_opaque),
        variables: Vec::new(),
        output: String::new(),
        depth: 0,
        line: 1,
        route: route.is_some().then(Route::default),
    };
    let outcome = machine.invoke(main_name(template.dialect), machine.input.root());
    if let Some((route, taken)) = route.zip(machine.route.take()) {
        *route = Route { cost: budget.spent(), ..taken };
    }
    outcome.map_err(|fault| fault.at(machine.line))?;
    Ok(Rendered { text: machine.output, reads: machine.input.reads, reliance: machine.watch.reliance })
}

struct Machine<'a> {
    template: &'a Template,
    budget: &'a Budget,
    context: Context<'a>,
    input: Input<'a>,
    watch: Watch,
    variables: Vec<(&'a str, Value)>,
    output: String,
    depth: usize,
    /// Where an error would be reported.
    line: usize,
    /// Kept only when the caller asks for it.
    route: Option<Route>,
}

/// How a run of nodes ended.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Machine<'a> {
    fn descend(&mut self) -> Outcome<()> {
        self.depth += 1;
        within(self.depth, CALL_DEPTH, || format!("templates and blocks recurse more than {CALL_DEPTH} deep"))
    }

    fn invoke(&mut self, name: &str, dot: Value) -> Outcome<()> {
        self.budget.bytes(name.len())?;
        let body = self.template.definitions.get(name);
        let body = body.ok_or_else(|| Fault::execution(format!("the template {name:?} is not defined")))?;
        let outer = mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.nodes(body, &dot)?;
        self.variables = outer;
        Ok(())
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Value) -> Outcome<Flow> {
        self.descend()?;
        let outer = self.variables.len();
        let mut flow = Flow::Next;
        for node in nodes {
            flow = self.node(node, dot)?;
            if flow != Flow::Next {
                break;
            }
        }
        self.variables.truncate(outer);
        self.depth -= 1;
        Ok(flow)
    }

    fn node(&mut self, node: &'a Node, dot: &Value) -> Outcome<Flow> {
        self.budget.steps(1)?;
        match node {
            Node::Text { text, line } => {
                self.line = *line;
                self.output.push_str(text);
                check_text(self.output.len())?;
            }
            Node::Action(pipeline) => self.action(pipeline, dot)?,
            Node::Template { name, argument, line } => {
                let argument = argument.as_ref().map_or(Ok(Value::Missing), |given| self.pipeline(given, dot))?;
                self.line = *line;
                self.invoke(name, argument)?;
            }
            Node::Choice { sets_dot, arms, otherwise } => return self.choice(*sets_dot, arms, otherwise, dot),
            Node::Range { arm, otherwise } => return self.range(arm, otherwise, dot),
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn action(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Outcome<()> {
        let value = self.pipeline(pipeline, dot)?;
        if !pipeline.variables.is_empty() {
            return Ok(());
        }
        self.input.read_whole(&value)?;
        self.watch.printed(&value);
        if let (Some(route), Value::Missing) = (&mut self.route, &value) {
            route.blanks.insert(Site::of(pipeline), pipeline.line);
        }
        format::write_plain(&mut self.output, &format::printable(value), self.budget)
    }

    fn is_true(&mut self, value: &Value) -> Outcome<bool> {
        self.input.read_whole(value)?;
        Ok(value.is_true())
    }

    fn note_way(&mut self, arm: &Arm, holds: bool) {
        if let Some(route) = &mut self.route {
            route.ways.insert((Site::of(&arm.pipeline), holds));
        }
    }

    fn choice(&mut self, sets_dot: bool, arms: &'a [Arm], otherwise: &'a [Node], dot: &Value) -> Outcome<Flow> {
        let outer = self.variables.len();
        let mut chosen = (otherwise, dot.clone());
        for arm in arms {
            let value = self.pipeline(&arm.pipeline, dot)?;
            let holds = self.is_true(&value)?;
            self.note_way(arm, holds);
            if holds {
                chosen = (&arm.body, if sets_dot { value } else { dot.clone() });
                break;
            }
        }
        let flow = self.nodes(chosen.0, &chosen.1)?;
        self.variables.truncate(outer);
        Ok(flow)
    }

    fn range(&mut self, arm: &'a Arm, otherwise: &'a [Node], dot: &Value) -> Outcome<Flow> {
        let outer = self.variables.len();
        let subject = self.pipeline(&arm.pipeline, dot)?;
        self.input.read_whole(&subject)?;
        let mut is_empty = true;
        for turn in turns(subject, arm.pipeline.variables.len(), self.budget)? {
            is_empty = false;
            self.note_way(arm, true);
            self.line = arm.pipeline.line;
            self.budget.steps(1)?;
            let (key, item) = turn?;
            // The last variable takes the item, and one before it the key.
            let values = [key, item.clone()].into_iter().skip(2 - arm.pipeline.variables.len());
            for (name, value) in arm.pipeline.variables.iter().zip(values) {
                *self.variable(name)? = value;
            }
            if self.nodes(&arm.body, &item)? == Flow::Break {
                break;
            }
        }
        self.note_way(arm, !is_empty);
        let flow = if is_empty { self.nodes(otherwise, dot)? } else { Flow::Next };
        self.variables.truncate(outer);
        // In Go, a `break` in the `else` of a range stops at that range, while a `continue` passes it.
        Ok(if flow == Flow::Break { Flow::Next } else { flow })
    }

    fn variable(&mut self, name: &str) -> Outcome<&mut Value> {
        let found = self.variables.iter().rposition(|(candidate, _)| *candidate == name);
        let index = found.ok_or_else(|| Fault::execution(format!("the variable {name} is not declared")))?;
        self.budget.bytes((self.variables.len() - index) * name.len())?;
        Ok(&mut self.variables[index].1)
    }
}

type Turns = Box<dyn Iterator<Item = Outcome<(Value, Value)>>>;

/// The key and item of each turn of a `range`.
fn turns(subject: Value, variables: usize, budget: &Budget) -> Outcome<Turns> {
    Ok(match subject {
        Value::Missing => Box::new(std::iter::empty()),
        Value::Integer(..) if variables > 1 => {
            return Err(Fault::execution("a range over an integer sets only one variable"));
        }
        Value::Integer(count, kind) => {
            Box::new((0..count).map(move |at| Ok((Value::Missing, Value::Integer(at, kind)))))
        }
        Value::List(list) => Box::new((0..list.len()).map(move |at| Ok((Value::int(at as i64), list.get(at)?)))),
        Value::Dict(dict) => {
            Box::new(dict.entries(budget)?.into_iter().map(|(key, item)| Ok((Value::Text(key), item))))
        }
        other => return Err(Fault::execution(format!("cannot range over a value of type {}", other.type_name()))),
    })
}
