//! The classes of the input, in every version, and what they say of their variables.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::derived::Script;
use crate::admit::variables::password_fields;
use crate::base::json::Json;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::model::Topology;

#[derive(Default)]
pub(super) struct Classes(HashMap<String, Vec<Class>>);

pub(super) struct Class {
    pub object: Arc<Object>,
    passwords: OnceLock<BTreeSet<(String, String)>>,
    pub script: OnceLock<Script>,
}

impl Classes {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Arc<Object>>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for object in objects.filter(|object| object.is(kinds::CLUSTER_CLASS)) {
            let class = Class { object: object.clone(), passwords: OnceLock::new(), script: OnceLock::new() };
            by_name.entry(object.name().into()).or_default().push(class);
        }
        Self(by_name)
    }

    /// The versions of a Cluster's class that are in the input.
    pub fn of(&self, cluster: &Value) -> Vec<&Class> {
        let Some((namespace, name)) = Topology::class_key(cluster) else { return Vec::new() };
        self.0.get(name).into_iter().flatten().filter(|class| may_be_in(&class.object, namespace)).collect()
    }
}

impl Class {
    /// Each variable that has a password, with the name of the field that holds it: its own, if it is one itself.
    pub fn passwords(&self) -> &BTreeSet<(String, String)> {
        self.passwords.get_or_init(|| password_fields(self.object.value()))
    }

    pub fn has_passwords(&self) -> bool {
        !self.passwords().is_empty()
    }

    /// An extension may define more than the class shows.
    pub fn may_have_passwords(&self) -> bool {
        self.has_passwords() || self.patches().iter().any(|patch| patch.has("external.discoverVariablesExtension"))
    }

    pub fn defines(&self, variable: &str) -> bool {
        let lists = ["spec.variables", "status.variables"].map(|list| self.object.value().items_at(list));
        lists.into_iter().flatten().any(|definition| definition["name"] == variable)
    }

    pub fn patches(&self) -> &[Value] {
        self.object.value().items_at("spec.patches")
    }
}

/// A manifest may leave its namespace to the check.
pub(super) fn may_be_in(object: &Object, namespace: &str) -> bool {
    namespace.is_empty() || ["", namespace].contains(&object.namespace())
}
