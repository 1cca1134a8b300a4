//! Slices and maps. As in Go, copies share their content.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Value;
use crate::template::error::{Fault, Outcome};
use crate::template::limits::{Budget, check_list};

/// The declared type of a container's members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Any,
    Text,
    Int,
    List,
}

/// Whether Go would hold a list's items in the order that we do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Known,
    /// The items came out of a map.
    Random,
}

/// A window on a store, which `slice` shares and `sortAlpha` changes in place.
#[derive(Clone)]
pub struct List {
    store: Rc<Store>,
    window: Range<usize>,
}

struct Store {
    items: RefCell<Vec<Value>>,
    element: Element,
    order: Cell<Order>,
    is_nil: bool,
}

impl List {
    pub fn new(element: Element, items: Vec<Value>) -> Self {
        Self::build(element, items, false)
    }

    /// Go's nil slice, which is `null` in JSON.
    pub fn nil(element: Element) -> Self {
        Self::build(element, Vec::new(), true)
    }

    fn build(element: Element, items: Vec<Value>, is_nil: bool) -> Self {
        let window = 0..items.len();
        let store = Store { items: RefCell::new(items), element, order: Cell::new(Order::Known), is_nil };
        Self { store: Rc::new(store), window }
    }

    /// Collects items from a source that may be far too long.
    pub fn collect(element: Element, source: impl Iterator<Item = impl Into<Value>>) -> Outcome<Self> {
        let mut items = Vec::new();
        for item in source {
            items.push(item.into());
            check_list(items.len())?;
        }
        Ok(Self::new(element, items))
    }

    pub fn with_order(self, order: Order) -> Self {
        self.store.order.set(if self.len() > 1 { order } else { Order::Known });
        self
    }

    pub fn len(&self) -> usize {
        self.window.len()
    }

    pub fn element(&self) -> Element {
        self.store.element
    }

    pub fn order(&self) -> Order {
        self.store.order.get()
    }

    pub fn is_nil(&self) -> bool {
        self.store.is_nil
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.store, &other.store) && self.window == other.window
    }

    pub fn is_shared(&self) -> bool {
        Rc::strong_count(&self.store) > 1
    }

    fn require_order(&self) -> Outcome<()> {
        match self.order() {
            Order::Known => Ok(()),
            Order::Random => {
                Err(Fault::unpredictable("`keys` and `values` give a random order, until `sortAlpha` sorts it"))
            }
        }
    }

    pub fn get(&self, index: usize) -> Outcome<Value> {
        if index >= self.len() {
            return Err(Fault::execution("the index is outside the list"));
        }
        self.require_order()?;
        Ok(self.store.items.borrow()[self.window.start + index].clone())
    }

    pub fn items(&self, budget: &Budget) -> Outcome<Vec<Value>> {
        self.require_order()?;
        self.items_in_any_order(budget)
    }

    /// For callers whose result does not depend on the order, or carries [`Self::order`] along.
    pub fn items_in_any_order(&self, budget: &Budget) -> Outcome<Vec<Value>> {
        budget.items(self.len())?;
        Ok(self.store.items.borrow()[self.window.clone()].to_vec())
    }

    /// Go's `list[start..end]`, which may reach past the length into the capacity.
    pub fn slice(&self, start: i64, end: i64) -> Outcome<Self> {
        let stored = self.store.items.borrow().len();
        let offset = self.window.start;
        let greatest_capacity = 2 * stored + 2 - offset;
        if start < 0 || start > end || end > greatest_capacity as i64 {
            return Err(Fault::execution("the range is outside the list"));
        }
        let window = offset + start as usize..offset + end as usize;
        if window.end > stored {
            return Err(Fault::unpredictable("the range ends past the list: Go either fails or pads it"));
        }
        self.require_order()?;
        Ok(Self { store: Rc::clone(&self.store), window })
    }

    /// Replaces the items with the same ones in a known order.
    pub fn rearrange(&self, items: &[Value]) {
        self.store.items.borrow_mut()[self.window.clone()].clone_from_slice(items);
        self.store.order.set(Order::Known);
    }
}

type Entries = BTreeMap<Rc<str>, Value>;

pub struct Dict {
    entries: RefCell<Entries>,
    pub element: Element,
    /// Go's nil map, which a missing value becomes when a function wants a dict.
    pub is_nil: bool,
}

impl Dict {
    pub fn new(element: Element, entries: Entries) -> Self {
        Self { entries: RefCell::new(entries), element, is_nil: false }
    }

    pub fn empty() -> Self {
        Self::new(Element::Any, Entries::new())
    }

    pub fn nil() -> Self {
        Self { entries: RefCell::default(), element: Element::Any, is_nil: true }
    }

    pub fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.entries.borrow().get(key).cloned()
    }

    /// The entries as they are now, in key order.
    pub fn entries(&self, budget: &Budget) -> Outcome<Vec<(Rc<str>, Value)>> {
        let entries = self.entries.borrow();
        budget.items(2 * entries.len())?;
        budget.bytes(entries.keys().map(|key| key.len()).sum())?;
        Ok(entries.iter().map(|(key, value)| (Rc::clone(key), value.clone())).collect())
    }

    pub fn insert(&self, key: Rc<str>, value: Value) {
        self.entries.borrow_mut().insert(key, value);
    }

    pub fn remove(&self, key: &str) {
        self.entries.borrow_mut().remove(key);
    }

    /// Empties the dict and hands over its values.
    pub fn drain(&self) -> Vec<Value> {
        self.entries.take().into_values().collect()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        dismantle(self.items.take());
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        dismantle(self.drain());
    }
}

/// A loop can nest values deeper than a recursive drop could follow.
fn dismantle(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) if !list.is_shared() => pending.append(&mut list.store.items.take()),
            Value::Dict(dict) if Rc::strong_count(&dict) == 1 => pending.append(&mut dict.drain()),
            _ => {}
        }
    }
}
