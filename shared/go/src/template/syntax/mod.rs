//! Template text to a tree.

mod lexer;
mod literal;
mod parser;

use std::collections::HashMap;

pub(super) use parser::parse;

use super::Dialect;
use super::functions::Function;

/// The bodies of a template and of its `define`s and `block`s, by name.
pub(super) type Definitions = HashMap<String, Vec<Node>>;

/// The name of the outermost body, which `template` can call and `define` can fill.
pub(super) fn main_name(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Patch => "tpl",
        Dialect::Naming => "template name generator",
    }
}

#[derive(Debug)]
pub(super) enum Node {
    Text {
        text: String,
        line: usize,
    },
    Action(Pipeline),
    /// An `if` or `with`, with its `else if` or `else with` arms.
    Choice {
        sets_dot: bool,
        arms: Vec<Arm>,
        otherwise: Vec<Node>,
    },
    Range {
        arm: Arm,
        otherwise: Vec<Node>,
    },
    Template {
        name: String,
        argument: Option<Pipeline>,
        line: usize,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub(super) struct Arm {
    pub(super) pipeline: Pipeline,
    pub(super) body: Vec<Node>,
}

#[derive(Debug)]
pub(super) struct Pipeline {
    pub(super) line: usize,
    pub(super) variables: Vec<String>,
    /// `=` rather than `:=`.
    pub(super) assigns: bool,
    pub(super) commands: Vec<Command>,
}

#[derive(Debug)]
pub(super) struct Command {
    pub(super) line: usize,
    pub(super) head: Operand,
    pub(super) arguments: Vec<Operand>,
}

/// A term and the fields after it. `.a.b` is the dot with two fields.
#[derive(Debug)]
pub(super) struct Operand {
    pub(super) term: Term,
    pub(super) fields: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Term {
    Dot,
    Variable(String),
    Function(&'static str, &'static Function),
    Group(Pipeline),
    Literal(Literal),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    Nil,
    Bool(bool),
    Text(String),
    /// A string whose escapes spell bytes that are not UTF-8.
    Bytes,
    /// Like a Go constant, a number takes its parameter's type. Failing that, its spelling decides.
    Number {
        integer: Option<i64>,
        float: f64,
        spelled_as_float: bool,
    },
    Complex,
}
