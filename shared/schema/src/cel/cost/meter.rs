//! Counts what the rules of one value spend.

use std::cell::Cell;

use serde_json::Value;

use crate::cel::value::{Fault, Outcome, Val};

pub(in crate::cel) const EXPRESSION_LIMIT: u64 = 1_000_000;
pub(in crate::cel) const VALUE_LIMIT: u64 = 10_000_000;

/// Kubernetes charges next to nothing for some heavy steps, such as doubling a list or comparing nested ones. Our own
/// count of work, in steps of roughly ten nanoseconds or two bytes kept, bounds time and memory for those.
const WORK_LIMIT: u64 = 100_000_000;
const WORK_PER_ITEM: usize = 16;
const BYTES_READ_PER_STEP: usize = 32;
const BYTES_KEPT_PER_STEP: usize = 2;

#[derive(Default)]
pub(in crate::cel) struct Meter {
    expression_cost: Cell<u64>,
    value_cost: Cell<u64>,
    work: Cell<u64>,
}

impl Meter {
    pub fn start_expression(&self) {
        self.expression_cost.set(0);
    }

    pub fn expression_cost(&self) -> u64 {
        self.expression_cost.get()
    }

    /// No further rule can run.
    pub fn is_spent(&self) -> bool {
        self.is_over_budget() || self.work.get() > WORK_LIMIT
    }

    fn is_over_budget(&self) -> bool {
        self.expression_cost.get() > EXPRESSION_LIMIT || self.value_cost.get() > VALUE_LIMIT
    }

    pub fn charge(&self, cost: u64) -> Outcome<()> {
        self.expression_cost.update(|spent| spent.saturating_add(cost));
        self.value_cost.update(|spent| spent.saturating_add(cost));
        if self.is_over_budget() { Err(Fault::TooCostly) } else { Ok(()) }
    }

    pub fn work(&self, steps: usize) -> Outcome<()> {
        capi_check_go::budget::step();
        self.work.update(|done| done.saturating_add(steps as u64));
        if self.work.get() > WORK_LIMIT { Err(Fault::Unsupported("it takes too much time or memory")) } else { Ok(()) }
    }

    pub fn allocate_items(&self, count: usize) -> Outcome<()> {
        self.work(count.saturating_mul(WORK_PER_ITEM))
    }

    pub fn allocate_bytes(&self, count: usize) -> Outcome<()> {
        self.work(count / BYTES_KEPT_PER_STEP)
    }

    /// Counts one pass over a scalar.
    pub fn inspect(&self, value: &Val) -> Outcome<()> {
        match value {
            Val::String(text) => self.read_bytes(text.len()),
            Val::Bytes(bytes) => self.read_bytes(bytes.len()),
            Val::Url(url) => self.read_bytes(url.size()),
            Val::Semver(version) => self.read_bytes(version.pre.len()),
            Val::Optional(Some(content)) => self.inspect(content),
            _ => self.work(1),
        }
    }

    pub fn equal_json(&self, left: &Value, right: &Value) -> Outcome<bool> {
        self.inspect_json(left)?;
        Ok(left == right)
    }

    fn inspect_json(&self, value: &Value) -> Outcome<()> {
        self.read_bytes(value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.inspect_json(item)),
            Value::Object(fields) => fields.values().try_for_each(|field| self.inspect_json(field)),
            _ => Ok(()),
        }
    }

    fn read_bytes(&self, count: usize) -> Outcome<()> {
        self.work(1 + count / BYTES_READ_PER_STEP)
    }
}
