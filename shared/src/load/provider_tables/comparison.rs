//! The objects that one table reads, before and after a change, with one spelling for each meaning.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Table;
use super::fields::{each_at, first_at};
use crate::base::json::Json;
use crate::load::diff;
use crate::load::request::providers::{FieldPattern, FieldTests, Holder};

pub(crate) struct Comparison<'a> {
    pub table: Table<'a>,
    pub(super) objects: BTreeMap<Holder, Pair>,
}

pub(super) struct Pair {
    pub old: Value,
    pub new: Value,
    /// False for an object that the input lacks, of which only the kind is known.
    pub is_seen: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Old,
    New,
}

impl<'a> Comparison<'a> {
    pub fn new(table: Table<'a>) -> Self {
        Self { table, objects: BTreeMap::new() }
    }

    pub fn add(&mut self, holder: Holder, old: &Value, new: &Value) {
        let [old, new] = [old, new].map(|object| {
            let mut spec = if object["spec"].is_object() { object["spec"].clone() } else { json!({}) };
            drop_empty(&mut spec);
            let mut content = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "spec": spec,
                "metadata": {"annotations": object.at("metadata.annotations")}});
            if holder == Holder::Itself {
                self.settle(&mut content);
            }
            content
        });
        self.objects.insert(holder, Pair { old, new, is_seen: true });
    }

    pub fn add_unseen(&mut self, holder: Holder, kind: &str) {
        let known = json!({"kind": kind});
        self.objects.insert(holder, Pair { old: known.clone(), new: known, is_seen: false });
    }

    /// Null for a field that is absent, and `None` when its object is not in the input.
    pub fn get(&self, side: Side, field: &FieldPattern) -> Option<&Value> {
        let (holder, steps) = field.split();
        let pair = self.objects.get(&holder)?;
        let object = match side {
            Side::Old => &pair.old,
            Side::New => &pair.new,
        };
        first_at(object, &steps.collect::<Vec<_>>()).or(pair.is_seen.then_some(&Value::Null))
    }

    /// `None` when it hinges on an object that is not in the input.
    pub fn holds(&self, side: Side, tests: &FieldTests) -> Option<bool> {
        let has = tests.has.iter().map(|field| Some(!self.get(side, field)?.is_null()));
        let lacks = tests.lacks.iter().map(|field| Some(self.get(side, field)?.is_null()));
        let is = tests.is.iter().map(|(field, values)| Some(is_among(self.get(side, field)?, values)));
        let results: Vec<_> = has.chain(lacks).chain(is).collect();
        if results.contains(&Some(false)) { Some(false) } else { results.iter().all(Option::is_some).then_some(true) }
    }

    /// Fills in the defaults, parents first, and sorts the lists that are sets.
    fn settle(&self, object: &mut Value) {
        for (field, default) in &self.table.rules.defaults {
            let steps: Vec<_> = field.split().1.collect();
            let Some((name, parent)) = steps.split_last() else { continue };
            each_at(object, parent, &|parent: &mut Value| {
                if let Some(fields) = parent.as_object_mut() {
                    fields.entry(*name).or_insert_with(|| default.clone());
                }
            });
        }
        for field in &self.table.rules.unordered {
            each_at(object, &field.split().1.collect::<Vec<_>>(), &|list: &mut Value| {
                list.as_array_mut().into_iter().for_each(|items| items.sort_by_cached_key(Value::to_string));
            });
        }
    }
}

pub(super) fn is_among(value: &Value, listed: &[Value]) -> bool {
    listed.iter().any(|it| diff::equal(it, value))
}

/// Providers read an empty text or list as none. An empty object may switch something on.
fn drop_empty(value: &mut Value) {
    capi_check_go::budget::step();
    match value {
        Value::Object(fields) => {
            fields.retain(|_, it| {
                !it.is_null() && it.as_str() != Some("") && it.as_array().is_none_or(|it| !it.is_empty())
            });
            fields.values_mut().for_each(drop_empty);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        _ => {}
    }
}
