//! The Secrets without which a bootstrap provider makes no data for a Machine, and the keys that it reads.

use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::syntax::is_dns_subdomain;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds;
use crate::load::manifest::Object;
use crate::load::secret::is_valid_key;

/// Sets of keys, of which any one will do. With none, the Secret only has to exist.
type KeySets = &'static [&'static [&'static str]];

/// The references that name their key, by their field and the one above it. Several providers share each.
const WITH_KEY: [(&str, &str); 5] = [
    ("contentFrom", "secret"),
    ("passwdFrom", "secret"),
    ("contentFrom", "secretRef"),
    ("customUserDataRef", "secretRef"),
    ("controlPlane", "datastoreServersSecretRef"),
];

/// RKE2's other references may name a namespace, and its provider knows the keys.
const OF_RKE2: [(&str, KeySets); 7] = [
    ("auditPolicySecret", &[&["audit-policy.yaml"]]),
    ("s3CredentialSecret", &[&["aws_access_key_id", "aws_secret_access_key"]]),
    ("endpointCAsecret", &[&["ca.pem"]]),
    ("encryptionKeySecret", &[&["encryptionKey"]]),
    ("externalDatastoreSecret", &[&["endpoint"]]),
    ("authSecret", &[&["username", "password"], &["identity-token"]]),
    ("tlsConfigSecret", &[]),
];

pub(crate) struct SecretNeed {
    /// Of the reference.
    pub path: FieldPath,
    pub namespace: String,
    pub name: String,
    key_sets: Vec<Vec<String>>,
}

impl SecretNeed {
    /// Those anywhere in `configuration`, which is part of an object of this kind and namespace.
    pub fn all_in(configuration: &Value, kind: &str, namespace: &str) -> Vec<Self> {
        let mut search = Search { is_rke2: kind.starts_with("RKE2"), namespace, trail: Vec::new(), found: Vec::new() };
        search.visit(configuration);
        search.found
    }

    /// Those of a configuration that new Machines are made from. A Machine's own copy has none.
    pub fn of_object(object: &Object) -> Vec<Self> {
        let may_name_one = [kinds::BOOTSTRAP_GROUP, kinds::CONTROL_PLANE_GROUP].contains(&object.group_kind().group)
            && object.controller().is_none_or(|(kind, _)| kind != kinds::MACHINE.name)
            && object.spec_json().is_some_and(|spec| spec.contains("ecret"));
        if may_name_one { Self::all_in(&object.spec(), object.kind(), object.namespace()) } else { Vec::new() }
    }

    /// For a Machine that names its bootstrap data itself.
    pub fn of_data(path: FieldPath, namespace: &str, name: &str) -> Self {
        Self { path, namespace: namespace.into(), name: name.into(), key_sets: vec![vec!["value".into()]] }
    }

    /// A key that it lacks, if it has only these.
    pub fn lacking(&self, keys: &[String]) -> Option<&str> {
        let mut lacking = self.key_sets.iter().map(|set| set.iter().find(|key| !keys.contains(key)));
        let first = lacking.next()??;
        lacking.all(|key| key.is_some()).then_some(first.as_str())
    }
}

struct Search<'a> {
    is_rke2: bool,
    namespace: &'a str,
    /// The fields above, each with the index of the item where it is a list.
    trail: Vec<(&'a str, Option<usize>)>,
    found: Vec<SecretNeed>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, value: &'a Value) {
        for (field, child) in value.as_object().into_iter().flatten() {
            self.consider(field, child);
            let items = child.as_array().into_iter().flatten().enumerate().map(|(index, item)| (Some(index), item));
            for (index, item) in items.chain([(None, child)]).filter(|(_, item)| item.is_object()) {
                self.trail.push((field, index));
                self.visit(item);
                self.trail.pop();
            }
        }
    }

    fn consider(&mut self, field: &str, reference: &Value) {
        let above = self.trail.last().map_or("", |(name, _)| *name);
        let (namespace, key_sets) = if WITH_KEY.contains(&(above, field)) {
            // What is encrypted or withheld names no key that we could look for.
            let key = Some(reference.str_at("key")).filter(|key| is_valid_key(key));
            ("", Vec::from_iter(key.map(|key| vec![key.to_owned()])))
        } else if let Some((_, sets)) = OF_RKE2.iter().find(|(name, _)| self.is_rke2 && *name == field) {
            let owned = |set: &&[&str]| set.iter().map(|key| key.to_string()).collect::<Vec<_>>();
            (reference.str_at("namespace"), sets.iter().map(owned).collect())
        } else {
            return;
        };
        let namespace = if namespace.is_empty() { self.namespace } else { namespace };
        let name = reference.str_at("name");
        if is_dns_subdomain(name) && is_dns_subdomain(namespace) {
            let steps = |(name, index): &(&str, Option<usize>)| {
                [Step::Field(name.to_string())].into_iter().chain(index.map(Step::Index))
            };
            let path = self.trail.iter().flat_map(steps).collect::<FieldPath>().field(field);
            self.found.push(SecretNeed { path, namespace: namespace.into(), name: name.into(), key_sets });
        }
    }
}
