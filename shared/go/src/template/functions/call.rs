//! What a function sees: its arguments and the execution around it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Implementation;
use super::patterns::Compiled;
use crate::template::error::{Fault, Outcome};
use crate::template::limits::{Budget, check_list, check_text};
use crate::template::value::{Dict, Element, List, Value};
use crate::template::{Libraries, Template, format};

/// The state that functions share during one execution.
pub struct Context<'a> {
    pub(super) template: &'a Template,
    budget: &'a Budget,
    /// The patterns that this execution has paid for.
    pub(super) patterns: RefCell<HashMap<String, Compiled>>,
    /// The dicts that may now contain themselves, by address.
    changed: RefCell<HashMap<*const Dict, Rc<Dict>>>,
}

impl<'a> Context<'a> {
    pub fn new(template: &'a Template, budget: &'a Budget) -> Self {
        Self { template, budget, patterns: RefCell::default(), changed: RefCell::default() }
    }

    /// Pays for the text that goes in and for what is newly built. A function pays for any container that it walks.
    pub(super) fn run(&self, implementation: Implementation, arguments: &[Value]) -> Outcome<Value> {
        for argument in arguments {
            if let Value::Text(text) = argument {
                self.budget.bytes(text.len())?;
            }
        }
        let result = implementation(&Call { arguments, budget: self.budget, context: self })?;
        match &result {
            Value::Text(text) => {
                check_text(text.len())?;
                self.budget.bytes(text.len())?;
            }
            Value::List(list) if !list.is_shared() => {
                check_list(list.len())?;
                self.budget.items(list.len())?;
                self.budget.steps(if list.element() == Element::Text { list.len() } else { 0 })?;
            }
            Value::Dict(dict) if Rc::strong_count(dict) == 1 => self.budget.items(4 * dict.len())?,
            _ => {}
        }
        Ok(result)
    }
}

impl Drop for Context<'_> {
    /// Breaks cycles, which reference counting would leak.
    fn drop(&mut self) {
        for dict in self.changed.get_mut().values() {
            dict.drain();
        }
    }
}

pub struct Call<'a> {
    pub(super) arguments: &'a [Value],
    pub(super) budget: &'a Budget,
    pub(super) context: &'a Context<'a>,
}

impl Call<'_> {
    pub(super) fn libraries(&self) -> Libraries {
        self.context.template.libraries
    }

    pub(super) fn any(&self, index: usize) -> &Value {
        self.arguments.get(index).unwrap_or(&Value::Nil)
    }

    fn mistyped(&self, index: usize, wanted: &str) -> Fault {
        let found = if self.any(index).is_nil() { "missing or null" } else { self.any(index).type_name() };
        Fault::execution(format!("argument {} must be {wanted}, but is {found}", index + 1))
    }

    pub(super) fn text(&self, index: usize) -> Outcome<&str> {
        match self.any(index) {
            Value::Text(text) => Ok(text),
            _ => Err(self.mistyped(index, "a string")),
        }
    }

    pub(super) fn int(&self, index: usize) -> Outcome<i64> {
        match self.any(index) {
            Value::Integer(number, _) => Ok(*number),
            _ => Err(self.mistyped(index, "an integer")),
        }
    }

    pub(super) fn list(&self, index: usize) -> Outcome<&List> {
        match self.any(index) {
            Value::List(list) => Ok(list),
            _ => Err(self.mistyped(index, "a list")),
        }
    }

    pub(super) fn dict(&self, index: usize) -> Outcome<&Rc<Dict>> {
        match self.any(index) {
            Value::Dict(dict) => Ok(dict),
            _ => Err(self.mistyped(index, "a dict")),
        }
    }

    /// `value` as `%v` prints it.
    pub(super) fn plain(&self, value: &Value) -> Outcome<String> {
        format::plain(value, self.budget)
    }

    /// Writes to a dict that other values may already hold.
    pub(super) fn store(&self, dict: &Rc<Dict>, key: Rc<str>, value: Value) {
        self.context.changed.borrow_mut().insert(Rc::as_ptr(dict), Rc::clone(dict));
        dict.insert(key, value);
    }
}
