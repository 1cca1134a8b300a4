//! Whether one object's spec refers to another object. Providers' fields are known only by how they are named.

use serde_json::Value;

use super::Topology;
use crate::base::json::Json;
use crate::base::kinds::{
    BOOTSTRAP_GROUP, CLUSTER, CLUSTER_CLASS, CONFIG_MAP, CORE_GROUP, EXTENSION_CONFIG, K0SMOTRON_CONTROL_PLANE,
    PLANES_WITH_MACHINES, SECRET,
};
use crate::load::manifest::Object;

/// Cluster API finds these Secrets as `CLUSTER-PURPOSE`.
const SECRET_PURPOSES: [&str; 6] = ["-ca", "-etcd", "-sa", "-proxy", "-kubeconfig", "-apiserver-etcd-client"];

/// A text in a spec that may be the name of an object.
pub(crate) struct Mention<'a> {
    pub name: &'a str,
    /// The field that holds the reference, in lower case.
    field: String,
    /// Empty when the reference has none.
    kind: &'a str,
    namespace: &'a str,
}

/// The Cluster that would read a Secret of this name, as its certificates or its kubeconfig.
pub(crate) fn cluster_of_secret(name: &str) -> Option<&str> {
    SECRET_PURPOSES.iter().find_map(|purpose| name.strip_suffix(purpose))
}

/// All that `object`, parsed whole, may refer to.
pub(crate) fn all_in(object: &Value) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    if let Some((namespace, name)) = Topology::class_key(object) {
        found.push(Mention { name, field: String::new(), kind: CLUSTER_CLASS.name, namespace });
    }
    // k0s applies its manifests to the workload cluster, and no Pod or Machine is made from them.
    if object["kind"] == K0SMOTRON_CONTROL_PLANE.name {
        let others = object["spec"].as_object().into_iter().flatten().filter(|(field, _)| *field != "manifests");
        others.for_each(|(field, value)| collect(field, value, &mut found));
    } else {
        collect("", &object["spec"], &mut found);
    }
    found
}

fn collect<'a>(field: &str, value: &'a Value, found: &mut Vec<Mention<'a>>) {
    capi_check_go::budget::step();
    let mention = |name| Mention { name, field: field.to_ascii_lowercase(), kind: "", namespace: "" };
    match value {
        // A class names an extension's handler as `HANDLER.CONFIG`.
        Value::String(handler) if field.ends_with("Extension") => {
            let name = handler.split_once('.').map_or("", |(_, config)| config);
            found.push(Mention { kind: EXTENSION_CONFIG.name, ..mention(name) });
        }
        Value::String(name) => found.push(mention(name)),
        Value::Array(items) => items.iter().for_each(|item| collect(field, item, found)),
        Value::Object(fields) => {
            if let Some(name) = value["name"].as_str() {
                found.push(Mention {
                    kind: value.str_at("kind"),
                    namespace: value.str_at("namespace"),
                    ..mention(name)
                });
            }
            fields.iter().for_each(|(field, value)| collect(field, value, found));
        }
        _ => {}
    }
}

impl Mention<'_> {
    pub fn is_of(&self, kind: &str) -> bool {
        self.kind == kind
    }

    /// `object` has the name that `holder` mentions.
    pub fn means(&self, holder: &Object, object: &Object) -> bool {
        // Bootstrap data is read once, when a Machine is made.
        let holds_bootstrap_data =
            holder.group_kind().group == BOOTSTRAP_GROUP || PLANES_WITH_MACHINES.contains(&holder.group_kind());
        // RKE2 gives its references to content a kind.
        let is_content = holder.kind().starts_with("RKE2") && (object.is(SECRET) || object.is(CONFIG_MAP));
        if holds_bootstrap_data && (self.kind.is_empty() || is_content) {
            return false;
        }
        let is_of_kind = if self.kind.is_empty() { self.suggests(holder, object) } else { self.kind == object.kind() };
        self.is_in_place(holder, object) && is_of_kind
    }

    /// As [`Self::means`], unless the reference rules it out. The object's kind may be in the wrong case.
    pub fn may_mean(&self, holder: &Object, object: &Object) -> bool {
        self.is_in_place(holder, object) && (self.kind.is_empty() || self.kind.eq_ignore_ascii_case(object.kind()))
    }

    fn is_in_place(&self, holder: &Object, object: &Object) -> bool {
        let namespace = if self.namespace.is_empty() { holder.namespace() } else { self.namespace };
        // Most identities have no namespace, though their manifests are given the default one.
        let is_global = |it: &Object| it.namespace().is_empty() || it.kind().ends_with("Identity");
        namespace == object.namespace() || is_global(object) || is_global(holder)
    }

    /// For a reference without a kind, such as `secretName` or `credentialsRef`.
    fn suggests(&self, holder: &Object, object: &Object) -> bool {
        // Cluster API's own references have a kind.
        if holder.group_kind().group == CORE_GROUP || object.is(CLUSTER) {
            return false;
        }
        let kind = object.kind().to_ascii_lowercase();
        let subject = self.field.trim_end_matches('s').trim_end_matches("name").trim_end_matches("ref");
        let names_the_kind = self.field.contains(&kind) || (!subject.is_empty() && kind.ends_with(subject));
        let is_for_secrets = ["credential", "identity", "auth"].iter().any(|word| self.field.contains(word));
        names_the_kind || (is_for_secrets && kind == "secret")
    }
}
