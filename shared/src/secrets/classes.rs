//! The classes of the input, in every version, and what they say of their variables.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::mixtures::Mixtures;
use super::namesakes::Namesakes;
use super::script::Script;
use super::slots::{Slots, defaults_of};
use super::strays::{visit_strays, visit_texts};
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
pub(super) struct Classes(Namesakes<Vec<Class>>);

pub(super) struct Class {
    pub object: Arc<Object>,
    passwords: OnceLock<BTreeSet<(String, String)>>,
    /// Whether `format: password` stands anywhere in it.
    has_mark: OnceLock<bool>,
    variables: OnceLock<HashSet<String>>,
    pub script: OnceLock<Script>,
    slots: OnceLock<Slots>,
    mixtures: OnceLock<Option<Mixtures>>,
}

impl Classes {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Arc<Object>>) -> Self {
        let mut classes = Self::default();
        for object in objects.filter(|object| object.is(kinds::CLUSTER_CLASS)) {
            let (passwords, has_mark, variables, script, slots, mixtures) = Default::default();
            let class = Class { object: object.clone(), passwords, has_mark, variables, script, slots, mixtures };
            classes.0.slot(object.namespace(), object.name()).push(class);
        }
        classes
    }

    /// The versions of a Cluster's class that are in the input.
    pub fn of(&self, cluster: &Value) -> Vec<&Class> {
        let Some((namespace, name)) = Topology::class_key(cluster) else { return Vec::new() };
        self.0.possible(namespace, name).into_iter().flatten().collect()
    }

    /// The parts of a Cluster's variables, or of a class's defaults, that a patch puts where a secret goes.
    pub fn placed_as_secrets(&self, object: &Object, value: &mut Value) -> Vec<String> {
        let mut secrets = Vec::new();
        if object.is(kinds::CLUSTER_CLASS) {
            let sets_nothing = json!({"spec": {"topology": {}}});
            for version in self.0.possible(object.namespace(), object.name()).into_iter().flatten() {
                let slots = version.slots();
                let of_definition =
                    |it: &Value| slots.secrets_of(it.str_at("name"), &defaults_of(it.at("schema.openAPIV3Schema")));
                if !slots.is_empty() {
                    secrets.extend(value.items_at("spec.variables").iter().flat_map(of_definition));
                }
                secrets.extend(version.mixtures().into_iter().flat_map(|it| it.secrets_of(&sets_nothing)));
            }
        }
        let classes = self.of(value);
        secrets.extend(classes.iter().filter_map(|class| class.mixtures()).flat_map(|it| it.secrets_of(value)));
        let slots: Vec<_> = classes.into_iter().map(Class::slots).filter(|slots| !slots.is_empty()).collect();
        if slots.is_empty() {
            return secrets;
        }
        entries_of(value, &mut |entry| {
            secrets.extend(slots.iter().flat_map(|it| it.secrets_of(entry.str_at("name"), &entry["value"])));
        });
        secrets
    }

    /// Visits the secrets in any value: an object, a part of one, or one that holds others.
    pub fn visit(&self, value: &mut Value, visitor: Visitor) {
        self.visit_under("", value, visitor);
    }

    /// As [`Self::visit`], for the value of the field `name`.
    pub fn visit_under(&self, name: &str, value: &mut Value, visitor: Visitor) {
        let declared = |object: &mut Value, visitor: Visitor| {
            if object["kind"] == kinds::CLUSTER_CLASS.name {
                class_passwords(object, &mut |it| visit_all(it, Holds::Credential, visitor));
            } else {
                self.visit_variables(object, visitor);
                visit_strays(object, visitor);
            }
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

    /// An extension may define more than the class shows, and a misspelt field may hide a definition.
    pub fn may_have_passwords(&self) -> bool {
        let is_marked = || self.object.value().to_string().contains(r#""format":"password""#);
        self.has_passwords()
            || self.patches().iter().any(|patch| patch.has("external.discoverVariablesExtension"))
            || *self.has_mark.get_or_init(is_marked)
    }

    pub fn defines(&self, variable: &str) -> bool {
        let names = || {
            let lists = ["spec.variables", "status.variables"].map(|list| self.object.value().items_at(list));
            lists.into_iter().flatten().filter_map(|it| it["name"].as_str()).map(String::from).collect()
        };
        self.variables.get_or_init(names).contains(variable)
    }

    fn slots(&self) -> &Slots {
        self.slots.get_or_init(|| Slots::all_in(self.patches()))
    }

    fn mixtures(&self) -> Option<&Mixtures> {
        self.mixtures.get_or_init(|| Mixtures::of(self.object.value())).as_ref()
    }

    pub fn patches(&self) -> &[Value] {
        self.object.value().items_at("spec.patches")
    }
}
