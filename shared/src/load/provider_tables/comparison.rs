//! The objects that one table reads, before and after a change, with one spelling for each meaning.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Table;
use super::fields::first_at;
use crate::base::json::Json;
use crate::base::labels::TOPOLOGY_OWNED;
use crate::load::diff;
use crate::load::request::providers::{FieldEffect, FieldPattern, FieldTests, Holder};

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
        let converted = self.table.converted(old, new.str_at("apiVersion")).filter(|_| holder == Holder::Itself);
        // Between manifests a topology's names are made up, and providers escape a dot in their own ways.
        let is_generated = new.at("metadata.labels").get(TOPOLOGY_OWNED).is_some();
        let name = new.at("metadata.name").as_str().filter(|name| !is_generated && !name.contains('.'));
        let [old, new] = [converted.as_ref().unwrap_or(old), new].map(|object| {
            let mut spec = if object["spec"].is_object() { object["spec"].clone() } else { json!({}) };
            drop_empty("spec", &mut spec);
            let mut content = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "spec": spec,
                "metadata": {"name": name, "namespace": new.at("metadata.namespace"),
                    "annotations": object.at("metadata.annotations")}});
            if holder == Holder::Itself {
                self.table.settle(&mut content);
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

    /// What came of the edit by which a pool got its version, for the nodes that are still at `had`.
    pub fn effect_of_version(&self, had: &str) -> Option<FieldEffect> {
        let as_it_was = |(holder, pair): (&Holder, &Pair)| {
            let mut old = pair.old.clone();
            if *holder == Holder::MachinePool {
                old.set_at("spec.template.spec.version", had.into());
            }
            (*holder, Pair { old, new: pair.old.clone(), is_seen: pair.is_seen })
        };
        let earlier = Self { table: self.table, objects: self.objects.iter().map(as_it_was).collect() };
        earlier.consequences().first()?.effect
    }
}

pub(super) fn is_among(value: &Value, listed: &[Value]) -> bool {
    listed.iter().any(|it| diff::equal(it, value))
}

/// Providers read an empty text or list as none. An empty object may switch something on, and an entry of a map counts
/// by its key alone, as a tag without a value does.
fn drop_empty(name: &str, value: &mut Value) {
    const MAPS: [&str; 7] = ["tags", "labels", "annotations", "args", "nodeselector", "settings", "env"];
    capi_check_go::budget::step();
    match value {
        Value::Object(fields) => {
            let name = name.to_ascii_lowercase();
            let is_map = MAPS.iter().any(|end| name.ends_with(end));
            let is_entry = |key: &str| is_map || !key.chars().all(|it| it.is_ascii_alphanumeric());
            fields.retain(|key, it| match it {
                Value::Null => false,
                Value::String(text) => !text.is_empty() || is_entry(key),
                Value::Array(items) => !items.is_empty(),
                _ => true,
            });
            fields.iter_mut().for_each(|(key, it)| drop_empty(key, it));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| drop_empty("", it)),
        _ => {}
    }
}
