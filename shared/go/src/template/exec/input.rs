//! The caller's data. A key is converted when it is first read, so no read can go unrecorded.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::template::error::Outcome;
use crate::template::limits::Budget;
use crate::template::value::{Dict, Value};

/// Reads under this key are recorded with their whole field chain.
const DETAILED_KEY: &str = "builtin";

pub(super) struct Input<'a> {
    data: &'a serde_json::Map<String, serde_json::Value>,
    budget: &'a Budget,
    root: Rc<Dict>,
    /// Once set, the template may have changed the root, which must not be filled again.
    is_complete: bool,
    pub(super) reads: BTreeSet<String>,
}

impl<'a> Input<'a> {
    pub(super) fn new(data: &'a serde_json::Map<String, serde_json::Value>, budget: &'a Budget) -> Self {
        Self { data, budget, root: Rc::new(Dict::empty()), is_complete: false, reads: BTreeSet::new() }
    }

    pub(super) fn root(&self) -> Value {
        Value::Dict(Rc::clone(&self.root))
    }

    fn is_root(&self, value: &Value) -> bool {
        matches!(value, Value::Dict(dict) if Rc::ptr_eq(dict, &self.root))
    }

    /// Call before following `path` from `receiver`.
    pub(super) fn read_path(&mut self, receiver: &Value, path: &[String]) -> Outcome<()> {
        match path.first() {
            Some(key) if self.is_root(receiver) => {
                self.reads.insert(if key == DETAILED_KEY { path.join(".") } else { key.clone() });
                self.load(key)
            }
            _ => Ok(()),
        }
    }

    /// Call before looking at `value` as a whole.
    pub(super) fn read_whole(&mut self, value: &Value) -> Outcome<()> {
        if self.is_root(value) && !self.is_complete {
            self.data.keys().try_for_each(|key| self.load(key))?;
            self.reads.extend(self.data.keys().cloned());
            self.is_complete = true;
        }
        Ok(())
    }

    /// Call before a function runs. Those that only look up a key read no more than a field chain would.
    pub(super) fn read_arguments(&mut self, function: &str, arguments: &[Value]) -> Outcome<()> {
        let (dict, keys, others) = match (function, arguments) {
            ("index" | "get" | "hasKey", [dict, keys @ ..]) => (dict, keys, keys),
            ("dig", [keys @ .., _, dict]) => (dict, keys, &arguments[..=keys.len()]),
            _ => (&Value::Nil, &[][..], arguments),
        };
        if self.is_root(dict) {
            let path: Vec<String> = keys.iter().map_while(as_key).collect();
            if path.is_empty() { self.read_whole(dict)? } else { self.read_path(dict, &path)? }
        }
        others.iter().try_for_each(|argument| self.read_whole(argument))
    }

    fn load(&self, key: &str) -> Outcome<()> {
        if !self.is_complete
            && self.root.get(key).is_none()
            && let Some(json) = self.data.get(key)
        {
            self.root.insert(key.into(), Value::from_json(json, self.budget, 0)?);
        }
        Ok(())
    }
}

fn as_key(value: &Value) -> Option<String> {
    match value {
        Value::Text(key) => Some(key.to_string()),
        _ => None,
    }
}
