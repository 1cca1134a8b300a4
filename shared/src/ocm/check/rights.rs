//! Whether RBAC lets the hub's registration controller read a Secret. Its shipped role covers no Cluster's kubeconfig.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::ocm::resource::ClusterManager;
use crate::ocm::types::{Address, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING};
use crate::ocm::view::{Seen, View};

const ACCOUNT: &str = "registration-controller-sa";

pub(super) struct Controller<'a> {
    view: &'a View,
    namespace: String,
    bindings: OnceCell<Bindings<'a>>,
}

/// The bindings that name the controller.
#[derive(Default)]
struct Bindings<'a> {
    /// Those of the whole cluster are under the empty name.
    by_namespace: BTreeMap<&'a str, Vec<&'a Object>>,
    /// Why there may be more.
    gap: Option<String>,
}

pub(super) enum Right {
    Granted,
    Denied,
    /// With the cause.
    Unclear(String),
}

impl<'a> Controller<'a> {
    pub fn of(hub: &ClusterManager, view: &'a View) -> Self {
        Self { view, namespace: hub.pod_namespace().into(), bindings: OnceCell::new() }
    }

    pub fn right_to_get(&self, secret: &Address) -> Right {
        let bindings = self.bindings.get_or_init(|| self.find_bindings());
        let mut right = bindings.gap.clone().map_or(Right::Denied, Right::Unclear);
        for binding in ["", secret.namespace.as_str()].iter().filter_map(|it| bindings.by_namespace.get(*it)).flatten()
        {
            match self.right_through(binding, secret) {
                Right::Granted => return Right::Granted,
                unclear @ Right::Unclear(_) => right = unclear,
                Right::Denied => {}
            }
        }
        right
    }

    fn find_bindings(&self) -> Bindings<'a> {
        let (view, mut found) = (self.view, Bindings::default());
        for of in [CLUSTER_ROLE_BINDING, ROLE_BINDING] {
            let listed = view.list(of);
            if listed.is_err() || !view.covers(of) {
                let cause = listed.as_ref().err().unwrap_or(&"the state has none");
                found.gap = Some(format!("the {}s are not known: {cause}", of.kind));
            }
            for binding in listed.unwrap_or_else(|_| view.manifests(of).iter().collect()) {
                let address = of.at(binding.namespace(), binding.name());
                let binding = view.manifest(&address).unwrap_or(binding);
                let mut subjects = binding.value().items_at("subjects").iter();
                if subjects.any(|subject| self.is(subject, binding.namespace())) && !view.is_deleted(&address) {
                    let namespace = if of.is_namespaced { binding.namespace() } else { "" };
                    found.by_namespace.entry(namespace).or_default().push(binding);
                }
            }
        }
        found
    }

    fn right_through(&self, binding: &Object, secret: &Address) -> Right {
        let value = binding.value();
        let of = if value.at("roleRef.kind") == ROLE.kind { ROLE } else { CLUSTER_ROLE };
        let role = of.at(binding.namespace(), value.str_at("roleRef.name"));
        match self.view.after(&role) {
            Seen::Found(role) if role.value().items_at("rules").iter().any(|it| allows(it, secret)) => Right::Granted,
            Seen::Absent if !self.view.covers(of) => Right::Unclear(format!("the state lacks {role}")),
            Seen::Unreadable(cause) => Right::Unclear(format!("{role} could not be read: {cause}")),
            _ => Right::Denied,
        }
    }

    fn is(&self, subject: &Value, binding_namespace: &str) -> bool {
        let (name, namespace) = (subject.str_at("name"), &self.namespace);
        match subject.str_at("kind") {
            "ServiceAccount" => {
                name == ACCOUNT && subject["namespace"].as_str().unwrap_or(binding_namespace) == namespace
            }
            "User" => name == format!("system:serviceaccount:{namespace}:{ACCOUNT}"),
            _ => ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")]
                .contains(&name),
        }
    }
}

fn allows(rule: &Value, secret: &Address) -> bool {
    let covers = |list, word: &str| rule.items_at(list).iter().any(|it| it == word || it == "*");
    let names = rule.items_at("resourceNames");
    covers("verbs", "get")
        && covers("apiGroups", "")
        && covers("resources", "secrets")
        && (names.is_empty() || names.iter().any(|name| *name == *secret.name))
}
