//! Slices and maps. As in Go, copies share their content.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Value;
use crate::gotemplate::error::{Fault, Outcome};
use crate::gotemplate::limits::{Budget, check_list};

/// The declared type of a container's members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Any,
    Text,
    Int,
    List,
}

/// Whether Go would hold a list's items in the order that we do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    Known,
    /// The items came out of a map.
    Random,
}

/// A window on a store, which `slice` shares and `sortAlpha` changes in place.
#[derive(Clone)]
pub(crate) struct List {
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
    pub(crate) fn new(element: Element, items: Vec<Value>) -> Self {
        Self::build(element, items, false)
    }

    /// Go's nil slice, which is `null` in JSON.
    pub(crate) fn nil(element: Element) -> Self {
        Self::build(element, Vec::new(), true)
    }

    fn build(element: Element, items: Vec<Value>, is_nil: bool) -> Self {
        let window = 0..items.len();
        let store = Store { items: RefCell::new(items), element, order: Cell::new(Order::Known), is_nil };
        Self { store: Rc::new(store), window }
    }

    /// Collects items from a source that may be far too long.
    pub(crate) fn collect(element: Element, source: impl Iterator<Item = impl Into<Value>>) -> Outcome<Self> {
        let mut items = Vec::new();
        for item in source {
            items.push(item.into());
            check_list(items.len())?;
        }
        Ok(Self::new(element, items))
    }

    pub(crate) fn with_order(self, order: Order) -> Self {
        self.store.order.set(if self.len() > 1 { order } else { Order::Known });
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.window.len()
    }

    pub(crate) fn element(&self) -> Element {
        self.store.element
    }

    pub(crate) fn order(&self) -> Order {
        self.store.order.get()
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.store.is_nil
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.store, &other.store) && self.window == other.window
    }

    pub(crate) fn is_shared(&self) -> bool {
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

    pub(crate) fn get(&self, index: usize) -> Outcome<Value> {
        if index >= self.len() {
            return Err(Fault::execution("the index is outside the list"));
        }
        self.require_order()?;
        Ok(self.store.items.borrow()[self.window.start + index].clone())
    }

    pub(crate) fn items(&self, budget: &Budget) -> Outcome<Vec<Value>> {
        self.require_order()?;
        self.items_in_any_order(budget)
    }

    /// For callers whose result does not depend on the order, or carries [`Self::order`] along.
    pub(crate) fn items_in_any_order(&self, budget: &Budget) -> Outcome<Vec<Value>> {
        budget.items(self.len())?;
        Ok(self.store.items.borrow()[self.window.clone()].to_vec())
    }

    /// Go's `list[start..end]`, which may reach past the length into the capacity.
    pub(crate) fn slice(&self, start: i64, end: i64) -> Outcome<Self> {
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
    pub(crate) fn rearrange(&self, items: &[Value]) {
        self.store.items.borrow_mut()[self.window.clone()].clone_from_slice(items);
        self.store.order.set(Order::Known);
    }
}

type Entries = BTreeMap<Rc<str>, Value>;

pub(crate) struct Dict {
    entries: RefCell<Entries>,
    pub(crate) element: Element,
    /// Go's nil map, which a missing value becomes when a function wants a dict.
    pub(crate) is_nil: bool,
}

impl Dict {
    pub(crate) fn new(element: Element, entries: Entries) -> Self {
        Self { entries: RefCell::new(entries), element, is_nil: false }
    }

    pub(crate) fn empty() -> Self {
        Self::new(Element::Any, Entries::new())
    }

    pub(crate) fn nil() -> Self {
        Self { entries: RefCell::default(), element: Element::Any, is_nil: true }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    pub(crate) fn get(&self, key: &str) -> Option<Value> {
        self.entries.borrow().get(key).cloned()
    }

    /// The entries as they are now, in key order.
    pub(crate) fn entries(&self, budget: &Budget) -> Outcome<Vec<(Rc<str>, Value)>> {
        let entries = self.entries.borrow();
        budget.items(2 * entries.len())?;
        budget.bytes(entries.keys().map(|key| key.len()).sum())?;
        Ok(entries.iter().map(|(key, value)| (Rc::clone(key), value.clone())).collect())
    }

    pub(crate) fn insert(&self, key: Rc<str>, value: Value) {
        self.entries.borrow_mut().insert(key, value);
    }

    pub(crate) fn remove(&self, key: &str) {
        self.entries.borrow_mut().remove(key);
    }

    /// Empties the dict and hands over its values.
    pub(crate) fn drain(&self) -> Vec<Value> {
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
