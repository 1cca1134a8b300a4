//! Roughly what a template prints on any data: its own text, with holes where the data goes.
//!
//! Every branch is taken, one after the other, and every loop once.

mod shape;

use shape::{Path, Shape};

use super::Template;
use super::limits::CALL_DEPTH;
use super::syntax::{Command, Literal, Node, Operand, Pipeline, Term, main_name};

/// Templates that call each other can print any amount. This is enough for the largest one that calls none.
const MOST_STEPS: usize = 2_000_000;
const STEPS_OF_HOLE: usize = 32;
/// A value of more parts than this is known only by the data in it.
const MOST_PARTS: usize = 500;

/// What a template may print.
#[derive(Debug, Default)]
pub struct Sketch {
    /// It has one letter for each hole. Texts that are made on the way, and then encoded or set aside, follow it.
    pub text: String,
    /// Where each hole is in `text`, and the fields that lead to what may fill it. Lists and computed keys add no name.
    pub holes: Vec<(usize, Vec<String>)>,
}

struct Walk<'a> {
    template: &'a Template,
    sketch: Sketch,
    asides: Vec<Shape<'a>>,
    variables: Vec<(&'a str, Shape<'a>)>,
    /// The named templates that are in progress.
    calls: Vec<&'a str>,
    depth: usize,
    steps: usize,
}

pub(super) fn sketch_of(template: &Template) -> Sketch {
    let (sketch, asides, variables, calls) = Default::default();
    let mut walk = Walk { template, sketch, asides, variables, calls, depth: 0, steps: 0 };
    walk.invoke(main_name(template.dialect), Shape::Data(vec![Path::new()]));
    for aside in std::mem::take(&mut walk.asides) {
        walk.sketch.text.push('\n');
        walk.print(&aside);
    }
    walk.sketch
}

impl<'a> Walk<'a> {
    fn invoke(&mut self, name: &'a str, dot: Shape<'a>) {
        let Some(body) = self.template.definitions.get(name).filter(|_| !self.calls.contains(&name)) else { return };
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.calls.push(name);
        self.nodes(body, &dot);
        self.calls.pop();
        self.variables = outer;
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Shape<'a>) {
        let outer = self.variables.len();
        self.depth += 1;
        for node in nodes {
            if self.depth > CALL_DEPTH || !self.spend(1) {
                break;
            }
            self.node(node, dot);
        }
        self.depth -= 1;
        self.variables.truncate(outer);
    }

    fn node(&mut self, node: &'a Node, dot: &Shape<'a>) {
        let outer = self.variables.len();
        match node {
            Node::Break | Node::Continue => {}
            Node::Text { text, .. } => self.print(&Shape::Text(text)),
            Node::Action(pipeline) => {
                let shape = self.pipeline(pipeline, dot);
                if pipeline.variables.is_empty() {
                    self.print(&shape);
                }
            }
            Node::Template { name, argument, .. } => {
                let argument = argument.as_ref().map(|given| self.pipeline(given, dot));
                self.invoke(name, argument.unwrap_or_default());
            }
            Node::Choice { sets_dot, arms, otherwise } => {
                for arm in arms {
                    let shape = self.pipeline(&arm.pipeline, dot);
                    self.nodes(&arm.body, if *sets_dot { &shape } else { dot });
                }
                self.nodes(otherwise, dot);
                self.variables.truncate(outer);
            }
            Node::Range { arm, otherwise } => {
                let item = self.pipeline(&arm.pipeline, dot).item(&mut self.asides);
                // The last variable takes the item, and one before it the key.
                let names = arm.pipeline.variables.iter().rev().map(String::as_str);
                self.variables.extend(names.zip([item.clone(), Shape::default()]));
                self.nodes(&arm.body, &item);
                self.nodes(otherwise, dot);
                self.variables.truncate(outer);
            }
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Shape<'a>) -> Shape<'a> {
        let piped = pipeline.commands.iter().fold(None, |piped, command| Some(self.command(command, piped, dot)));
        let shape = piped.unwrap_or_default();
        for name in &pipeline.variables {
            match self.variables.iter().rposition(|(it, _)| it == name).filter(|_| pipeline.assigns) {
                Some(at) => {
                    let both = vec![std::mem::take(&mut self.variables[at].1), shape.clone()];
                    let either = Shape::either(both, &mut self.asides);
                    self.variables[at].1 = self.bounded(either);
                }
                None => self.variables.push((name, shape.clone())),
            }
        }
        shape
    }

    fn command(&mut self, command: &'a Command, piped: Option<Shape<'a>>, dot: &Shape<'a>) -> Shape<'a> {
        let Term::Function(name, _) = command.head.term else { return self.operand(&command.head, dot) };
        let arguments = command.arguments.iter().map(|operand| self.operand(operand, dot));
        let given = arguments.chain(piped).collect();
        let result = Shape::of_call(name, given, &mut self.asides);
        self.bounded(result)
    }

    fn operand(&mut self, operand: &'a Operand, dot: &Shape<'a>) -> Shape<'a> {
        if !self.spend(1) {
            return Shape::default();
        }
        let shape = match &operand.term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => {
                self.variables.iter().rfind(|(it, _)| it == name).map(|(_, shape)| shape.clone()).unwrap_or_default()
            }
            Term::Group(pipeline) => self.pipeline(pipeline, dot),
            Term::Literal(Literal::Text(text)) => Shape::Text(text),
            Term::Literal(_) | Term::Function(..) => Shape::default(),
        };
        let shape = self.bounded(shape);
        operand.fields.iter().fold(shape, |shape, name| shape.field(name))
    }

    fn bounded(&mut self, shape: Shape<'a>) -> Shape<'a> {
        let parts = shape.parts();
        if self.spend(parts) && parts <= MOST_PARTS { shape } else { shape.blurred() }
    }

    /// Says whether there are steps left.
    fn spend(&mut self, steps: usize) -> bool {
        crate::budget::step();
        self.steps += steps;
        self.steps <= MOST_STEPS
    }

    fn print(&mut self, shape: &Shape) {
        match shape {
            Shape::Text(text) if self.spend(text.len()) => self.sketch.text += text,
            Shape::Data(paths) if self.spend(STEPS_OF_HOLE * paths.len()) => {
                let at = self.sketch.text.len();
                let owned = |path: &Path| (at, path.iter().map(ToString::to_string).collect());
                self.sketch.holes.extend(paths.iter().map(owned));
                self.sketch.text.push('x');
            }
            Shape::Text(_) | Shape::Data(_) => {}
            Shape::Joined(parts) => parts.iter().for_each(|part| self.print(part)),
            Shape::List(items) => self.print(&Shape::joined(items.clone(), &Shape::Text(" "))),
            Shape::Dict(entries) => {
                for (key, value) in entries {
                    for part in [&Shape::Text(key), &Shape::Text(": "), value, &Shape::Text("\n")] {
                        self.print(part);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::template::{Dialect, Template};

    /// With each hole's paths in angle brackets.
    fn drawn(template: &str) -> String {
        let mut sketch = Template::parse(template, Dialect::Patch).unwrap().sketch();
        for (at, path) in sketch.holes.iter().rev() {
            sketch.text.insert_str(at + 1, &format!("<{}>", path.join(".")));
        }
        sketch.text
    }

    #[test]
    fn data_is_followed_through_functions_variables_and_named_templates() {
        for (template, expected) in [
            ("a {{- .b.c | quote }} d", "ax<b.c> d"),
            ("{{ if .a }}b{{ else }}{{ .c | default .d }}{{ end }}", "bx<d><c>"),
            ("{{ range $k, $v := .a }}{{ $k }}={{ $v.b }}{{ end }}", "x=x<a.b>"),
            (r#"{{ printf "%5s 100%% %[1]q %v" .a .b }}"#, "x<a> 100% x<a> x<b>"),
            (r#"{{ $a := list "u" }}{{ $a = append $a .b }}{{ join ":" $a }}"#, "u:x<b>"),
            (r#"{{ "a B c" | replace "B" (index . "d-e") }}"#, "a x<d-e> c"),
            (r#"k {{ print "a:" .b | b64enc }}"#, "k x<b>\na:x<b>"),
            (r#"{{ define "t" }}-u {{ .p }}{{ end }}{{ template "t" (dict "p" .a "q" .b) }}"#, "-u x<a>"),
            (r#"{{ define "t" }}{{ . }}{{ template "t" . }}{{ end }}{{ template "t" .a }}"#, "x<a>"),
        ] {
            assert_eq!(drawn(template), expected, "{template}");
        }
    }

    #[test]
    fn a_value_that_keeps_doubling_is_known_by_its_data() {
        let sketch = drawn(&format!("{{{{ $a := .b }}}}{}{{{{ $a }}}}", "{{ $a := print $a $a }}".repeat(100)));
        assert!(sketch.starts_with("x<b>") && sketch.len() < 10_000, "{sketch}");
    }
}
