//! Tokens to a tree, with the checks that Go makes before it executes anything.

use std::mem;

use super::lexer::{Token, tokenize};
use super::{Arm, Command, Definitions, Literal, Node, Operand, Pipeline, Term, main_name};
use crate::template::error::{Fault, Outcome, TemplateError};
use crate::template::limits::{NESTING, TEMPLATE_BYTES, VARIABLES, within};
use crate::template::{Dialect, Libraries, functions};

pub fn parse(text: &str, dialect: Dialect, libraries: Libraries) -> Result<Definitions, TemplateError> {
    within(text.len(), TEMPLATE_BYTES, || format!("the template is longer than {} KiB", TEMPLATE_BYTES >> 10))
        .map_err(|fault| fault.at(1))?;
    let mut parser = Parser {
        tokens: tokenize(text)?,
        position: 0,
        line: 1,
        dialect,
        libraries,
        definitions: Definitions::new(),
        scope: Scope::default(),
        depth: 0,
    };
    parser.main().map_err(|fault| fault.at(parser.line))?;
    Ok(parser.definitions)
}

struct Parser<'t> {
    tokens: Vec<(Token<'t>, usize)>,
    position: usize,
    /// The line of the token taken last.
    line: usize,
    dialect: Dialect,
    libraries: Libraries,
    definitions: Definitions,
    scope: Scope<'t>,
    depth: usize,
}

/// What a `define` does not inherit.
#[derive(Default)]
struct Scope<'t> {
    variables: Vec<&'t str>,
    loops: usize,
}

/// What ended a run of nodes.
#[derive(PartialEq)]
enum Stop {
    /// `{{ else`, with the rest of its action still to be read.
    Else,
    End,
    EndOfText,
}

impl<'t> Parser<'t> {
    fn peek(&self) -> &Token<'t> {
        self.tokens.get(self.position).map_or(&Token::End, |(token, _)| token)
    }

    fn next(&mut self) -> Token<'t> {
        let token = self.peek().clone();
        self.line = self.tokens.get(self.position).map_or(self.line, |&(_, line)| line);
        self.position += 1;
        token
    }

    fn skip_spaces(&mut self) {
        while self.peek() == &Token::Space {
            self.position += 1;
        }
    }

    /// Skips spaces, then takes `wanted` if it comes next.
    fn accept(&mut self, wanted: &Token) -> bool {
        self.skip_spaces();
        let found = self.peek() == wanted;
        if found {
            self.next();
        }
        found
    }

    fn expect_close(&mut self) -> Outcome<()> {
        if self.accept(&Token::Close) { Ok(()) } else { Err(unexpected(&self.next())) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.depth += 1;
        within(self.depth, NESTING, || format!("blocks and parentheses are nested more than {NESTING} deep"))?;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    fn main(&mut self) -> Outcome<()> {
        match self.nodes()? {
            (body, Stop::EndOfText) => self.define(main_name(self.dialect), body),
            (_, Stop::Else) => Err(Fault::syntax("`else` has no `if`, `with` or `range`")),
            (_, Stop::End) => Err(Fault::syntax("`end` has nothing to close")),
        }
    }

    /// A blank body neither conflicts with another of its name nor replaces it.
    fn define(&mut self, name: &str, body: Vec<Node>) -> Outcome<()> {
        let is_blank =
            |nodes: &[Node]| nodes.iter().all(|node| matches!(node, Node::Text { text, .. } if text.trim().is_empty()));
        if self.definitions.get(name).is_none_or(|earlier| is_blank(earlier)) {
            self.definitions.insert(name.to_owned(), body);
        } else if !is_blank(&body) {
            return Err(Fault::syntax(format!("the template {name:?} is defined twice")));
        }
        Ok(())
    }

    fn nodes(&mut self) -> Outcome<(Vec<Node>, Stop)> {
        let mut nodes = Vec::new();
        loop {
            match self.next() {
                Token::End => return Ok((nodes, Stop::EndOfText)),
                Token::Text(text) => nodes.push(Node::Text { text: text.to_owned(), line: self.line }),
                _ if self.accept(&Token::Word("else")) => return Ok((nodes, Stop::Else)),
                _ if self.accept(&Token::Word("end")) => return self.expect_close().map(|()| (nodes, Stop::End)),
                _ if self.depth == 0 && self.accept(&Token::Word("define")) => {
                    let name = self.template_name()?;
                    self.expect_close()?;
                    self.definition(&name)?;
                }
                _ => nodes.push(self.action()?),
            }
        }
    }

    /// The nodes up to `else` or `end`.
    fn body(&mut self) -> Outcome<(Vec<Node>, Stop)> {
        let opened = self.line;
        let (nodes, stop) = self.nested(Self::nodes)?;
        if stop == Stop::EndOfText {
            self.line = opened;
            return Err(Fault::syntax("this block has no `end`"));
        }
        Ok((nodes, stop))
    }

    fn last_body(&mut self) -> Outcome<Vec<Node>> {
        match self.body()? {
            (_, Stop::Else) => Err(Fault::syntax("unexpected `else`: `end` is due")),
            (nodes, _) => Ok(nodes),
        }
    }

    fn otherwise(&mut self, stop: Stop) -> Outcome<Vec<Node>> {
        if stop == Stop::End {
            return Ok(Vec::new());
        }
        self.expect_close()?;
        self.last_body()
    }

    fn definition(&mut self, name: &str) -> Outcome<()> {
        let outer = mem::take(&mut self.scope);
        let body = self.last_body()?;
        self.scope = outer;
        self.define(name, body)
    }

    fn template_name(&mut self) -> Outcome<String> {
        self.skip_spaces();
        match self.next() {
            Token::Literal(Literal::Text(name)) => Ok(name),
            _ => Err(Fault::syntax("a template's name must be a quoted string")),
        }
    }

    fn action(&mut self) -> Outcome<Node> {
        let start = self.position;
        match self.next() {
            Token::Word(keyword @ ("if" | "with")) => self.choice(keyword),
            Token::Word("range") => self.range(),
            Token::Word(keyword @ ("template" | "block")) => self.invocation(keyword == "block"),
            Token::Word(keyword @ ("break" | "continue")) if self.scope.loops == 0 => {
                Err(Fault::syntax(format!("`{keyword}` is outside any `range`")))
            }
            Token::Word("break") => self.expect_close().map(|()| Node::Break),
            Token::Word("continue") => self.expect_close().map(|()| Node::Continue),
            _ => {
                self.position = start;
                self.pipeline(&Token::Close, 1).map(Node::Action)
            }
        }
    }

    fn choice(&mut self, keyword: &str) -> Outcome<Node> {
        let outer = self.scope.variables.len();
        let mut arms = Vec::new();
        let otherwise = loop {
            let pipeline = self.pipeline(&Token::Close, 1)?;
            let (body, stop) = self.body()?;
            arms.push(Arm { pipeline, body });
            if stop == Stop::End || !self.accept(&Token::Word(keyword)) {
                break self.otherwise(stop)?;
            }
        };
        self.scope.variables.truncate(outer);
        Ok(Node::Choice { sets_dot: keyword == "with", arms, otherwise })
    }

    fn range(&mut self) -> Outcome<Node> {
        let outer = self.scope.variables.len();
        let pipeline = self.pipeline(&Token::Close, 2)?;
        self.scope.loops += 1;
        let (body, stop) = self.body()?;
        self.scope.loops -= 1;
        let otherwise = self.otherwise(stop)?;
        self.scope.variables.truncate(outer);
        Ok(Node::Range { arm: Arm { pipeline, body }, otherwise })
    }

    fn invocation(&mut self, has_body: bool) -> Outcome<Node> {
        let line = self.line;
        let name = self.template_name()?;
        let is_bare = !has_body && self.accept(&Token::Close);
        let argument = if is_bare { None } else { Some(self.pipeline(&Token::Close, 1)?) };
        if has_body {
            self.definition(&name)?;
        }
        Ok(Node::Template { name, argument, line })
    }

    fn pipeline(&mut self, closer: &Token, most_variables: usize) -> Outcome<Pipeline> {
        let mut pipeline = Pipeline { line: self.line, variables: Vec::new(), assigns: false, commands: Vec::new() };
        self.declarations(&mut pipeline, most_variables)?;
        while !self.accept(closer) {
            let command = self.command()?;
            let is_constant =
                matches!(command.head.term, Term::Dot | Term::Literal(_)) && command.head.fields.is_empty();
            if is_constant && !pipeline.commands.is_empty() {
                return Err(Fault::syntax("a function must follow `|`"));
            }
            pipeline.commands.push(command);
        }
        if pipeline.commands.is_empty() { Err(Fault::syntax("a value is missing")) } else { Ok(pipeline) }
    }

    fn declarations(&mut self, pipeline: &mut Pipeline, most: usize) -> Outcome<()> {
        loop {
            self.skip_spaces();
            let start = self.position;
            let &Token::Variable(name) = self.peek() else { break };
            self.next();
            self.skip_spaces();
            let operator = self.next();
            if !matches!(operator, Token::Declare | Token::Mark('=' | ',')) {
                self.position = start;
                break;
            }
            pipeline.variables.push(name.to_owned());
            if !self.scope.variables.contains(&name) {
                self.scope.variables.push(name);
            }
            if operator != Token::Mark(',') {
                pipeline.assigns = operator == Token::Mark('=');
                break;
            }
            self.skip_spaces();
            if pipeline.variables.len() == most || !matches!(self.peek(), Token::Variable(_)) {
                return Err(Fault::syntax("a comma belongs only between the two variables of a `range`"));
            }
        }
        within(self.scope.variables.len(), VARIABLES, || format!("more than {VARIABLES} variables are in scope"))
    }

    /// Also takes the `|` after the command.
    fn command(&mut self) -> Outcome<Command> {
        let line = self.tokens.get(self.position).map_or(self.line, |&(_, line)| line);
        let mut command = Command { line, head: self.operand()?, arguments: Vec::new() };
        loop {
            let is_separated = self.peek() == &Token::Space;
            if self.accept(&Token::Mark('|')) || matches!(self.peek(), Token::Close | Token::Mark(')')) {
                return Ok(command);
            }
            if !is_separated {
                return Err(unexpected(&self.next()));
            }
            command.arguments.push(self.operand()?);
        }
    }

    fn operand(&mut self) -> Outcome<Operand> {
        let mut fields = Vec::new();
        let term = match self.next() {
            Token::Dot => return Ok(Operand { term: Term::Dot, fields }),
            Token::Literal(literal) => return Ok(Operand { term: Term::Literal(literal), fields }),
            Token::Field(name) => {
                fields.push(name.to_owned());
                Term::Dot
            }
            Token::Variable(name) if name == "$" || self.scope.variables.contains(&name) => {
                Term::Variable(name.to_owned())
            }
            Token::Variable(name) => return Err(Fault::syntax(format!("the variable {name} is not declared"))),
            Token::Word(name) if !KEYWORDS.contains(&name) => {
                let (name, function) = functions::find(name, self.dialect, self.libraries)?;
                Term::Function(name, function)
            }
            Token::Mark('(') => Term::Group(self.nested(|parser| parser.pipeline(&Token::Mark(')'), 1))?),
            Token::Close => return Err(Fault::syntax("`(` is never closed")),
            other => return Err(unexpected(&other)),
        };
        while let &Token::Field(name) = self.peek() {
            fields.push(name.to_owned());
            self.next();
        }
        Ok(Operand { term, fields })
    }
}

const KEYWORDS: [&str; 10] = ["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

fn unexpected(token: &Token) -> Fault {
    Fault::syntax(match token {
        Token::Mark(mark) => format!("unexpected `{mark}`"),
        Token::Word(name) | Token::Variable(name) => format!("unexpected `{name}`"),
        Token::Field(name) => format!("unexpected `.{name}`"),
        Token::Declare => "unexpected `:=`".to_owned(),
        _ => "unexpected operand".to_owned(),
    })
}
