//! The value that an operation writes: a constant, a variable or a template's output.

use std::collections::BTreeSet;

use capi_check_go::template::{ErrorKind, Reliance, Rendered, TemplateError};
use capi_check_schema::withheld::{has_token, is_withheld};
use serde_json::{Map, Value};

use super::Scope;
use crate::load::manifest::parse_yaml;
use crate::load::model::Operation;

pub(super) struct Computed {
    pub value: Value,
    /// Variables by name, and builtins by their dotted path.
    pub reads: BTreeSet<String>,
    /// What the value owes to a secret that was withheld.
    pub reliance: Reliance,
}

impl Computed {
    pub fn constant(value: Value) -> Self {
        Self { value, reads: BTreeSet::new(), reliance: Reliance::None }
    }
}

pub(super) enum Fault {
    Template(TemplateError),
    NotYaml(String),
    NoSuchVariable(String),
}

impl Fault {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Template(error) => error.kind,
            Self::NotYaml(_) | Self::NoSuchVariable(_) => ErrorKind::Execution,
        }
    }
}

impl Scope<'_> {
    pub(super) fn value_of(&self, operation: &Operation) -> Result<Computed, Fault> {
        match (&operation.variable, &operation.template) {
            (Some(path), _) if !path.is_empty() => {
                let value = look_up(&self.data, path).ok_or_else(|| Fault::NoSuchVariable(path.clone()))?.clone();
                let name = if path.starts_with("builtin.") { path } else { variable_name(path) };
                Ok(Computed { reads: [name.to_owned()].into(), ..Computed::constant(value) })
            }
            (_, Some(text)) => self.render(text),
            _ => Ok(Computed::constant(operation.value.clone().unwrap_or_default())),
        }
    }

    pub(super) fn render(&self, text: &str) -> Result<Computed, Fault> {
        let template =
            self.inputs.blueprint.go_template(text).as_ref().map_err(|error| Fault::Template(error.clone()))?;
        let rendered = if self.has_withheld || is_withheld(text) {
            template.render_watching(&self.data, has_token)
        } else {
            template.render(&self.data)
        };
        let Rendered { text, reads, reliance } = rendered.map_err(Fault::Template)?;
        Ok(Computed { value: parse_yaml(&text).map_err(Fault::NotYaml)?, reads, reliance })
    }
}

pub(super) fn variable_name(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// Follows a path such as `disks[1].tags[0]`. Whatever follows a segment's first index is ignored.
pub(crate) fn look_up<'v>(variables: &'v Map<String, Value>, path: &str) -> Option<&'v Value> {
    let mut found: Option<&Value> = None;
    for segment in path.split('.') {
        let (name, index) = match segment.split_once('[') {
            Some((name, rest)) => (name, Some(rest.split_once(']')?.0.parse::<usize>().ok()?)),
            None => (segment, None),
        };
        let value = match found {
            None => variables.get(name),
            Some(Value::Array(items)) => items.get(name.parse::<usize>().ok()?),
            Some(parent) => parent.get(name),
        }?;
        found = index.map_or(Some(value), |index| value.as_array()?.get(index));
        found?;
    }
    found
}
