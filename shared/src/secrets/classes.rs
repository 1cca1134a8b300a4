//! The classes of the input, in every version, and what they say of their variables.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::derived::Script;
use crate::admit::variables::{
    class_passwords, cluster_passwords, entries_of, password_fields, undeclared_beside_passwords,
};
use crate::base::json::Json;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::model::Topology;
use crate::sensitive::{Fields, Holds, Visitor, visit_all};

const FRAME_OF_VARIABLE: [&str; 2] = ["name", "definitionFrom"];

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

    /// Visits the secrets in any value: an object, a part of one, or one that holds others.
    pub fn visit(&self, value: &mut Value, visitor: Visitor) {
        self.visit_under("", value, visitor);
    }

    /// As [`Self::visit`], for the value of the field `name`.
    pub fn visit_under(&self, name: &str, value: &mut Value, visitor: Visitor) {
        let declared = |object: &mut Value, visitor: Visitor| match object.str_at("kind") == kinds::CLUSTER.name {
            true => self.visit_variables(object, visitor),
            false => class_passwords(object, &mut |it| visit_all(it, Holds::Credential, visitor)),
        };
        Fields { declared: &declared }.visit_under(name, value, visitor);
    }

    fn visit_variables(&self, cluster: &mut Value, visitor: Visitor) {
        let classes = self.of(cluster);
        for class in classes.iter().filter(|class| class.has_passwords()) {
            cluster_passwords(cluster, class.object.value(), &mut |it| visit_all(it, Holds::Credential, visitor));
        }
        let may_have_passwords = classes.is_empty() || classes.iter().any(|class| class.may_have_passwords());
        entries_of(cluster, &mut |entry| {
            let is_defined = classes.iter().any(|class| class.defines(entry.str_at("name")));
            let is_described = |field: &str| field == "value" && (is_defined || !may_have_passwords);
            for (field, content) in entry.as_object_mut().into_iter().flatten() {
                if !FRAME_OF_VARIABLE.contains(&field.as_str()) && !is_described(field) {
                    visit_texts(content, visitor);
                }
            }
        });
        for class in classes.iter().filter(|class| class.has_passwords()) {
            undeclared_beside_passwords(cluster, class.object.value(), &mut |it| visit_texts(it, visitor));
        }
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

fn visit_texts(value: &mut Value, visitor: Visitor) {
    visit_all(value, Holds::Unsure, &mut |value, holds| {
        if value.is_string() {
            visitor(value, holds);
        }
    });
}
