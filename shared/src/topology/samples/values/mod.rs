//! Valid values of one variable, made to order.

mod make;
mod repair;
mod scalars;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use capi_check_schema::path::FieldPath;
use capi_check_schema::{Node, Schema};
pub(super) use make::{ENTRY, Want, child};
use make::{Maker, Size};
pub(super) use scalars::{around, matches_of, versions_around};
use serde_json::Value;

/// A place below the variable, and what is to be there.
pub(super) type Order = (FieldPath, Want);

pub(super) struct Variable<'a> {
    pub schema: &'a Schema,
    pub is_required: bool,
    /// The texts and numbers of its defaults, examples and enums.
    given: HashSet<&'a Value>,
    made: RefCell<HashMap<Vec<Order>, Option<Value>>>,
}

impl<'a> Variable<'a> {
    pub fn new(schema: &'a Schema, is_required: bool) -> Self {
        let (mut given, mut nodes) = (HashSet::new(), vec![schema.root()]);
        while let Some(node) = nodes.pop() {
            given.extend(node.default.iter().chain(&node.example).chain(&node.allowed).flat_map(leaves));
            nodes.extend(node.properties.values().chain(node.values()).chain(node.items.as_deref()));
        }
        Self { schema, is_required, given, made: RefCell::default() }
    }

    /// The smallest value that we find to meet the orders, of which a later one wins. Null stands for absent.
    pub fn value(&self, orders: &[Order], work: &Cell<usize>) -> Option<Value> {
        let known =
            (0..=orders.len()).rev().find_map(|end| Some((end, self.made.borrow().get(&orders[..end])?.clone())));
        let (done, mut value) = known.unwrap_or_else(|| (0, self.remember(&[], self.smallest(work))));
        for end in done + 1..=orders.len() {
            value = self.remember(&orders[..end], value.and_then(|value| self.edited(value, &orders[..end], work)));
        }
        value
    }

    /// As patches see it.
    pub fn defaulted(&self, value: Value) -> Option<Value> {
        let mut value = if value.is_null() { self.schema.root().default.clone()? } else { value };
        self.schema.apply_defaults(&mut value);
        Some(value)
    }

    /// The texts and numbers in the value that we made up.
    pub fn invented<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        leaves(value).into_iter().filter(|leaf| !self.given.contains(leaf)).collect()
    }

    /// The values that one of its nodes allows, the plainest first.
    pub fn scalars<'n>(&self, node: &'n Node) -> impl Iterator<Item = Value> + use<'a, 'n> {
        Maker::new(self.schema).scalars(node)
    }

    fn remember(&self, orders: &[Order], value: Option<Value>) -> Option<Value> {
        self.made.borrow_mut().insert(orders.to_vec(), value.clone());
        value
    }

    fn smallest(&self, work: &Cell<usize>) -> Option<Value> {
        let root = self.schema.root();
        if !self.is_required || root.default.is_some() {
            return Some(Value::Null);
        }
        let made = |size| {
            let maker = Maker::new(self.schema);
            let value = maker.make(root, size);
            maker.charge(work);
            repair::repair(self.schema, value?, &|_| Some(0), work)
        };
        made(Size::Least).or_else(|| made(Size::Filled))
    }

    /// Carries out the last of the orders.
    fn edited(&self, mut value: Value, orders: &[Order], work: &Cell<usize>) -> Option<Value> {
        let ((place, want), root) = (orders.last()?, self.schema.root());
        let maker = Maker::new(self.schema);
        let made = maker.put(root, &mut value, place.steps(), want);
        maker.charge(work);
        made?;
        if value.is_null() {
            return (!self.is_required || root.default.is_some()).then_some(value);
        }
        let met: Vec<_> = orders.iter().filter(|(place, want)| want.is_met_by(place.get(&value))).collect();
        let must_stay = want.is_met_by(place.get(&value));
        let harm = |edited: &Value| {
            let undone = met.iter().filter(|(place, want)| !want.is_met_by(place.get(edited))).count();
            (!must_stay || want.is_met_by(place.get(edited))).then_some(undone)
        };
        repair::repair(self.schema, value, &harm, work)
    }
}

/// The texts and numbers in a value.
pub(super) fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Null | Value::Bool(_) => Vec::new(),
        Value::Number(_) | Value::String(_) => vec![value],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
    }
}
