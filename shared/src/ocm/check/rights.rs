//! Whether RBAC lets the hub's registration controller read a Secret. Its shipped role covers no Cluster's kubeconfig.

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
    shipped_binding: Address,
}

pub(super) enum Right {
    Granted,
    Denied,
    /// With the cause.
    Unclear(String),
    /// The input shows no RBAC of the hub's, as before its first install.
    NotShown,
}

impl<'a> Controller<'a> {
    pub fn of(hub: &ClusterManager, view: &'a View) -> Self {
        let name = format!("open-cluster-management:{}-registration:controller", hub.name());
        Self { view, namespace: hub.pod_namespace().into(), shipped_binding: CLUSTER_ROLE_BINDING.at("", &name) }
    }

    pub fn right_to_get(&self, secret: &Address) -> Right {
        if self.view.after(&self.shipped_binding).found().is_none() {
            return Right::NotShown;
        }
        let mut right = Right::Denied;
        for of in [CLUSTER_ROLE_BINDING, ROLE_BINDING] {
            let bindings = match self.view.list(of) {
                Ok(bindings) if self.view.covers(of) || !bindings.is_empty() => bindings,
                unseen => {
                    let cause = unseen.err().unwrap_or("the state has none");
                    right = Right::Unclear(format!("the {}s are not known: {cause}", of.kind));
                    continue;
                }
            };
            for binding in bindings.iter().filter(|it| !of.is_namespaced || it.namespace() == secret.namespace) {
                let binding = self.view.manifest(&of.at(binding.namespace(), binding.name())).unwrap_or(binding);
                match self.right_through(binding, secret) {
                    Right::Granted => return Right::Granted,
                    unclear @ Right::Unclear(_) => right = unclear,
                    _ => {}
                }
            }
        }
        right
    }

    fn right_through(&self, binding: &Object, secret: &Address) -> Right {
        let value = binding.value();
        if !value.items_at("subjects").iter().any(|subject| self.is(subject, binding.namespace())) {
            return Right::Denied;
        }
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
