//! Evaluates pipelines: operands, fields and calls.

use super::Machine;
use crate::template::Dialect;
use crate::template::error::{Fault, Outcome};
use crate::template::functions::{self, Body, Function, Parameter};
use crate::template::syntax::{Literal, Operand, Pipeline, Term};
use crate::template::unicode::not_text;
use crate::template::value::Value;

/// What a command's head is given: its written arguments, then the value from the left of the `|`.
#[derive(Default)]
struct Given<'a> {
    written: &'a [Operand],
    piped: Option<Value>,
}

impl Given<'_> {
    fn count(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }

    fn expect_none(&self) -> Outcome<()> {
        if self.count() == 0 { Ok(()) } else { Err(Fault::execution("only a function can take arguments")) }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Outcome<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            self.line = command.line;
            let value = self.operand(&command.head, Given { written: &command.arguments, piped }, dot)?;
            piped = Some(if value.is_nil() { Value::Missing } else { value });
        }
        let value = piped.unwrap_or(Value::Missing);
        for name in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(name)? = value.clone();
            } else {
                self.variables.push((name, value.clone()));
            }
        }
        Ok(value)
    }

    fn operand(&mut self, operand: &'a Operand, given: Given<'a>, dot: &Value) -> Outcome<Value> {
        self.budget.steps(1 + operand.fields.len())?;
        let Some((last, leading)) = operand.fields.split_last() else { return self.term(&operand.term, given, dot) };
        let mut receiver = self.term(&operand.term, Given::default(), dot)?;
        self.input.read_path(&receiver, &operand.fields)?;
        for name in leading {
            receiver = self.field(receiver, name, Given::default(), dot)?;
        }
        self.field(receiver, last, given, dot)
    }

    fn term(&mut self, term: &'a Term, given: Given<'a>, dot: &Value) -> Outcome<Value> {
        if !matches!(term, Term::Function(..)) {
            given.expect_none()?;
        }
        match term {
            Term::Function(name, function) => self.call(name, function, None, given, dot),
            Term::Dot => Ok(dot.clone()),
            Term::Variable(name) => self.variable(name).cloned(),
            Term::Literal(Literal::Nil) => Err(Fault::execution("`nil` can only be an argument")),
            Term::Literal(literal) => self.constant(literal, Parameter::Any),
            Term::Group(pipeline) => {
                self.descend()?;
                let value = self.pipeline(pipeline, dot)?;
                self.depth -= 1;
                Ok(value)
            }
        }
    }

    fn field(&mut self, receiver: Value, name: &str, given: Given<'a>, dot: &Value) -> Outcome<Value> {
        self.budget.bytes(name.len())?;
        let found = match &receiver {
            Value::Missing => None,
            Value::Dict(dict) => given.expect_none().map(|()| dict.get(name))?,
            Value::Version(version) => {
                let method = functions::version_method(version, name)?;
                return self.call(name, method, Some(receiver), given, dot);
            }
            other => {
                return Err(Fault::execution(format!("a value of type {} has no field .{name}", other.type_name())));
            }
        };
        match (found, self.template.dialect) {
            (Some(value), _) => Ok(value),
            (None, Dialect::Patch) => Ok(Value::Missing),
            (None, Dialect::Naming) => Err(Fault::execution(format!("there is no key .{name}"))),
        }
    }

    fn call(
        &mut self,
        name: &str,
        function: &Function,
        receiver: Option<Value>,
        given: Given<'a>,
        dot: &Value,
    ) -> Outcome<Value> {
        let line = self.line;
        function.check_count(given.count()).map_err(|fault| fault.within(name))?;
        let mut arguments = Vec::from_iter(receiver);
        for (index, operand) in given.written.iter().enumerate() {
            let parameter = function.parameter(index);
            let value = match &operand.term {
                Term::Literal(literal) => self.constant(literal, parameter)?,
                _ => self.operand(operand, Given::default(), dot)?,
            };
            if let Body::StopAt(truth) = function.body
                && self.is_true(&value)? == truth
            {
                return Ok(value);
            }
            arguments.push(function.accept(index, value).map_err(|fault| fault.within(name))?);
        }
        self.line = line;
        if let Some(piped) = given.piped {
            arguments.push(function.accept(given.written.len(), piped).map_err(|fault| fault.within(name))?);
        }
        self.input.read_arguments(name, &arguments)?;
        let result = function.apply(&arguments, &self.context).map_err(|fault| fault.within(name))?;
        self.watch.called(name, &arguments, &result);
        Ok(result)
    }

    fn constant(&self, literal: &Literal, parameter: Parameter) -> Outcome<Value> {
        self.budget.steps(1)?;
        match *literal {
            Literal::Nil => Ok(Value::Missing),
            Literal::Bool(flag) => Ok(flag.into()),
            Literal::Text(ref text) => self.budget.bytes(text.len()).map(|()| text.as_str().into()),
            Literal::Bytes => Err(not_text()),
            Literal::Complex => Err(Fault::unpredictable("we do not compute with complex numbers")),
            Literal::Number { integer: Some(integer), .. } if parameter == Parameter::Int => Ok(Value::int(integer)),
            Literal::Number { float, spelled_as_float, .. } if spelled_as_float || parameter == Parameter::Float => {
                Ok(float.into())
            }
            Literal::Number { integer, .. } => {
                integer.map(Value::int).ok_or_else(|| Fault::execution("the number is too large for an int"))
            }
        }
    }
}
