//! One object before its mutating webhook, and the edits that defaulting is made of.
//!
//! No edit overwrites a value of the wrong type, so that validation still finds it.

use serde_json::{Map, Value};

use super::Context;
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::{Behaviour, Release};
use crate::load::field_error::FieldError;

pub(super) struct Mutation<'a> {
    pub context: &'a Context<'a>,
    pub release: Release,
    pub object: &'a mut Value,
    /// The stored object, on an update.
    pub old: Option<&'a Value>,
    pub issues: Vec<FieldError>,
}

impl<'a> Mutation<'a> {
    pub fn new(context: &'a Context<'a>, release: Release, object: &'a mut Value, old: Option<&'a Value>) -> Self {
        Self { context, release, object, old, issues: Vec::new() }
    }

    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.release.has(behaviour)
    }

    pub fn is_v1beta2(&self) -> bool {
        self.has(Behaviour::StoresV1Beta2)
    }

    pub fn fill(&mut self, dotted: &str, default: impl Into<Value>) {
        fill(self.object, dotted, default);
    }

    /// Sets one entry of the map at `dotted`.
    pub fn set_label(&mut self, dotted: &str, key: &str, value: &str) {
        if let Some(labels) = object_at(self.object, dotted.split('.')) {
            labels.insert(key.into(), value.into());
        }
    }

    /// Labels the map at `dotted` with `spec.clusterName`.
    pub fn label_with_cluster(&mut self, dotted: &str) {
        let cluster = self.object.str_at("spec.clusterName").to_owned();
        self.set_label(dotted, labels::CLUSTER_NAME, &cluster);
    }

    /// Gives the references at `dotted` the object's namespace. A `*` stands for every item of a list.
    pub fn fill_namespace(&mut self, dotted: &str) {
        let namespace = self.object.str_at("metadata.namespace").to_owned();
        if !namespace.is_empty() {
            let steps: Vec<_> = dotted.split('.').collect();
            fill_namespaces(self.object, &steps, &namespace);
        }
    }

    /// Gives the Machine's spec at `dotted` ten seconds to delete its Node.
    pub fn fill_node_deletion_timeout(&mut self, dotted: &str) {
        if self.is_v1beta2() {
            self.fill(&format!("{dotted}.deletion.nodeDeletionTimeoutSeconds"), 10);
        } else {
            self.fill(&format!("{dotted}.nodeDeletionTimeout"), "10s");
        }
    }

    pub fn prefix_version(&mut self, dotted: &str) {
        if let Some(Value::String(version)) = self.object.at_mut(dotted)
            && !version.is_empty()
            && !version.starts_with('v')
        {
            version.insert(0, 'v');
        }
    }
}

/// Writes `default` where there is no value, or an empty string in place of a default that is text.
pub(super) fn fill(object: &mut Value, dotted: &str, default: impl Into<Value>) {
    let default = default.into();
    let current = object.at(dotted);
    let is_unset = current.is_null() || (current == "" && default.is_string());
    let mut steps = dotted.split('.');
    if is_unset
        && let Some(name) = steps.next_back()
        && let Some(parent) = object_at(object, steps)
    {
        parent.insert(name.into(), default);
    }
}

/// The object at the end of `steps`, made where nothing stands in its way.
fn object_at<'v, 's>(
    value: &'v mut Value,
    mut steps: impl Iterator<Item = &'s str>,
) -> Option<&'v mut Map<String, Value>> {
    steps.try_fold(value.as_object_mut()?, |parent, name| {
        let child = parent.entry(name).or_insert(Value::Null);
        if child.is_null() {
            *child = Map::new().into();
        }
        child.as_object_mut()
    })
}

fn fill_namespaces(value: &mut Value, steps: &[&str], namespace: &str) {
    match (steps, value) {
        ([], reference) => fill(reference, "namespace", namespace),
        (["*", rest @ ..], Value::Array(items)) => {
            items.iter_mut().for_each(|item| fill_namespaces(item, rest, namespace));
        }
        ([name, rest @ ..], value) => {
            if let Some(child) = value.get_mut(name) {
                fill_namespaces(child, rest, namespace);
            }
        }
    }
}
