//! What each kind's rule makes of a stored object and a wanted one.

use capi_check_schema::path::FieldPath;
use serde_json::{Map, Value};

use super::compare::{differences, differs_at};
use super::kinds::Rule;
use super::metadata;
use super::wanted::SPEC_HASH;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::secret::{encoded, same_entry};
use crate::report::codes::ocm::{IGNORED_SETTING, WRITE_FAILED};

pub(super) const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
/// What the API server gives a Service, and keeps through an update that leaves it out.
const ALLOCATED: [&str; 5] = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"];
/// The keys that OpenShift injects into a ConfigMap, and the label or annotation that asks for each.
const INJECTED: [(&str, &str, &str); 2] = [
    ("ca-bundle.crt", "labels", "config.openshift.io/inject-trusted-cabundle"),
    ("service-ca.crt", "annotations", "service.beta.openshift.io/inject-cabundle"),
];

/// The object as it should be. Nothing is sent when it equals the stored one.
pub(super) struct Update {
    pub object: Value,
    /// Whether it takes a delete and a create.
    pub recreates: bool,
    pub reason: Option<&'static str>,
    pub warnings: Vec<FieldError>,
}

/// `is_untouched` says that the stored object has the generation of the last recorded write.
pub(super) fn update(rule: Rule, stored: &Value, wanted: &Value, is_untouched: bool) -> Result<Update, FieldError> {
    let mut update = Update { object: stored.clone(), recreates: false, reason: None, warnings: Vec::new() };
    metadata::merge(&mut update.object, wanted);
    let has_new_metadata = differs_at("metadata", stored, &update.object);
    let differs = |field| differs_at(field, stored, wanted);
    match rule {
        Rule::Fields([]) => {
            update.warn_of_unsent(&["imagePullSecrets", "automountServiceAccountToken"], stored, wanted)
        }
        Rule::Fields(fields) => update.take(fields, wanted),
        Rule::Webhooks => {
            update.object = stored.clone();
            update.take(&["webhooks"], wanted);
            if has_new_metadata {
                update.warn("metadata", "an update of a webhook configuration never sends labels or annotations");
            }
        }
        Rule::Deployment if has_new_metadata || !is_untouched => {
            refuse_if(differs("spec.selector"), "spec.selector")?;
            update.take(&["spec"], wanted);
            update.reason =
                (!has_new_metadata).then_some("it was edited since it was applied, and the edit is reverted");
        }
        Rule::Deployment => {}
        Rule::Service => {
            update.service(stored, wanted, has_new_metadata || differs("spec.selector") || differs("spec.type"))
        }
        Rule::ConfigMap => update.config_map(stored, wanted)?,
        Rule::Secret => update.secret(stored, wanted),
        Rule::Role => update.take(
            if wanted.has("aggregationRule") { &["aggregationRule"] } else { &["aggregationRule", "rules"] },
            wanted,
        ),
        Rule::Binding => {
            refuse_if(differs("roleRef"), "roleRef")?;
            update.take(&["subjects"], wanted);
        }
        Rule::StorageClass => {
            let fixed = ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"];
            update.recreates = fixed.into_iter().any(differs);
            update.take(&fixed, wanted);
            update.take(&["allowVolumeExpansion", "allowedTopologies", "mountOptions"], wanted);
            let default = stored.at("metadata.annotations")[DEFAULT_CLASS].as_str();
            metadata::add(&mut update.object, "annotations", default.map(|value| (DEFAULT_CLASS, value)));
        }
        Rule::CsiDriver
            if stored.at("metadata.annotations")[SPEC_HASH] != wanted.at("metadata.annotations")[SPEC_HASH] =>
        {
            update.take(&["spec"], wanted);
            update.recreates = true;
        }
        Rule::CsiDriver => {}
    }
    if wanted["immutable"] == true && stored["immutable"] != true {
        update.warn("immutable", "an update never sends immutable");
    }
    Ok(update)
}

fn refuse_if(is_changed: bool, field: &str) -> Result<(), FieldError> {
    let refusal = || FieldError::new(&WRITE_FAILED, FieldPath::of(field), format!("{field} cannot change"));
    if is_changed { Err(refusal().help("remove the object first, with `ocm cleanup`")) } else { Ok(()) }
}

impl Update {
    fn take(&mut self, fields: &[&str], wanted: &Value) {
        for field in fields {
            match wanted.get(field) {
                Some(value) => self.object.set_at(field, value.clone()),
                None => drop(self.object.take_at(field)),
            }
        }
    }

    fn warn(&mut self, field: &str, message: impl Into<String>) {
        self.warnings.push(FieldError::new(&IGNORED_SETTING, FieldPath::of(field), message));
    }

    fn warn_of_unsent(&mut self, fields: &[&str], stored: &Value, wanted: &Value) {
        for field in fields.iter().filter(|field| wanted.has(field) && differs_at(field, stored, wanted)) {
            self.warn(field, format!("{field} differs, but an update sends only the metadata"));
        }
    }

    fn service(&mut self, stored: &Value, wanted: &Value, is_noticed: bool) {
        self.take(&["spec"], wanted);
        if wanted["spec"]["type"] != "ExternalName" {
            for field in ALLOCATED.map(|name| format!("spec.{name}")) {
                self.object.set_if_absent(&field, stored.at(&field).clone());
            }
        }
        let has_node_ports = ["NodePort", "LoadBalancer"].contains(&wanted.str_at("spec.type"));
        for port in self.object.at_mut("spec.ports").and_then(Value::as_array_mut).into_iter().flatten() {
            let old = stored.items_at("spec.ports").iter().find(|old| old["name"] == port["name"] && has_node_ports);
            port.set_if_absent("nodePort", old.map(|old| old["nodePort"].clone()).unwrap_or_default());
        }
        if !is_noticed {
            let is_edited = !differences(stored, &self.object).is_empty();
            self.reason = is_edited.then_some("it was edited, but not in its selector or type, so the edit stays");
            self.object = stored.clone();
        }
    }

    fn config_map(&mut self, stored: &Value, wanted: &Value) -> Result<(), FieldError> {
        let mut data = wanted["data"].as_object().cloned().unwrap_or_default();
        for (key, section, request) in INJECTED {
            if wanted["metadata"][section][request] == "true"
                && let Some(injected) = stored["data"].get(key)
            {
                data.entry(key).or_insert_with(|| injected.clone());
            }
        }
        self.object.set_at("data", data.into());
        self.take(&["binaryData"], wanted);
        let changed = ["data", "binaryData"].into_iter().find(|field| differs_at(field, stored, &self.object));
        refuse_if(stored["immutable"] == true && changed.is_some(), changed.unwrap_or_default())
    }

    fn secret(&mut self, stored: &Value, wanted: &Value) {
        let old = encoded(stored);
        // A controller adds keys to a token.
        let kept = old.iter().filter(|_| wanted["type"] == TOKEN_TYPE);
        let mut data: Map<_, _> = kept.map(|(key, value)| (key.to_string(), value.as_str().into())).collect();
        for (key, value) in encoded(wanted) {
            data.insert(
                key.into(),
                old.get(key).filter(|old| same_entry(old, &value)).unwrap_or(&value).as_str().into(),
            );
        }
        self.object.set_at("data", data.into());
        let has_new_data = differs_at("data", stored, &self.object);
        self.take(&["type"], wanted);
        if differs_at("type", stored, wanted) {
            self.reason = Some("a Secret's type cannot change");
        } else if has_new_data && stored["immutable"] == true {
            self.reason = Some("it is immutable");
        }
        self.recreates = self.reason.is_some();
    }
}
