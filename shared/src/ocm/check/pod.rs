//! The parts of a pod template that a resource decides. Whatever else the operator writes never varies.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::container::Container;
use super::operator::Operator;
use super::{pasting, refusals};
use crate::base::json::{Json, strings};
use crate::load::field_error::FieldError;
use crate::ocm::resource::OcmObject;
use crate::ocm::spec::{Located, OcmSpec, ResourceClass, Shape, Word};

const GATES: &str = "--feature-gates";
pub(super) const SYNC_INTERVAL: &str = "--status-sync-interval";

/// One Deployment as the operator wants it.
#[derive(Clone)]
pub(super) struct Pod {
    /// What follows the resource's name in the Deployment's.
    pub suffix: &'static str,
    pub replicas: u32,
    /// Why the replicas are not what the nodes give.
    pub note: Option<&'static str>,
    pub template: Value,
    /// The labels of its selector, apart from the `app` that the operator's templates fix.
    pub selector: BTreeMap<String, String>,
    /// The field that gives its image.
    pub image_field: FieldPath,
    /// What is wrong with the values in it. With an error, the Deployment cannot be written.
    pub faults: Vec<FieldError>,
}

impl Pod {
    pub fn empty(suffix: &'static str, replicas: u32) -> Self {
        let (template, selector) = (json!({"args": {}}), BTreeMap::new());
        Self { suffix, replicas, note: None, template, selector, image_field: FieldPath::root(), faults: Vec::new() }
    }

    pub fn new(
        suffix: &'static str,
        image: &Located<String>,
        replicas: u32,
        resource: &OcmObject<impl OcmSpec>,
        operator: &Operator,
    ) -> Self {
        let spec = &resource.spec;
        let resources = match *spec.resources().class {
            Some(class @ ResourceClass::BestEffort) => class.word().into(),
            Some(ResourceClass::Custom) => json!({"custom": spec.resources().amounts.written}),
            _ => Value::Null,
        };
        let mut pod = Self { image_field: image.path.clone(), ..Self::empty(suffix, replicas) };
        let selector = resource.selector_labels(operator.syncs_labels);
        pod.selector = selector.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        pod.faults.extend(pasting::plain(&image.path, image));
        pod.faults.extend(refusals::of_placement(spec.placement()));
        if spec.resources().class.is(ResourceClass::Custom) {
            pod.faults.extend(refusals::of_amounts(&spec.resources().amounts));
        }
        pod.flag("--tls-min-version", operator.tls.min_version);
        pod.flag("--tls-cipher-suites", operator.tls.cipher_suites.as_str());
        pod.set("image", image.trim());
        pod.set("labels", Value::from_iter(resource.pod_labels(operator.syncs_labels)));
        pod.set("resources", resources);
        pod.set("hosted", spec.is_hosted());
        pod.set("nodeSelector", spec.placement().node_selector.written.clone());
        pod.set("tolerations", spec.placement().tolerations.written.clone());
        pod
    }

    /// An empty value gives no field, as it gives none in the operator's templates.
    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        let value = value.into();
        if [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(&value) {
            self.template.take_at(field);
        } else {
            self.template.set_at(field, value);
        }
    }

    pub fn flag(&mut self, name: &str, value: impl Into<Value>) {
        self.set(&format!("args.{name}"), value);
    }

    pub fn list_flag(&mut self, name: &str, items: &[Located<impl Shape>]) {
        self.faults.extend(items.iter().filter_map(|item| pasting::list_item(&item.path, item.text())));
        self.flag(name, joined(items.iter().map(Located::text)));
    }

    pub fn set_gates(&mut self, gates: &[impl AsRef<str>]) {
        self.flag(GATES, joined(gates.iter().map(AsRef::as_ref)));
    }

    pub fn gates(&self) -> Vec<String> {
        self.template["args"].str_at(GATES).split_terminator(',').map(String::from).collect()
    }

    pub fn has_image(&self) -> bool {
        self.template.has("image")
    }

    pub fn can_be_written(&self) -> bool {
        self.has_image() && !self.faults.iter().any(FieldError::is_error)
    }

    /// Takes over a stored Deployment's selector, which nobody can have changed.
    pub fn observe_selector(&mut self, deployment: &Value) {
        let stored = deployment.at("spec.selector.matchLabels");
        if !stored.is_null() {
            let varying = strings(stored).filter(|(key, _)| *key != "app" || self.selector.contains_key(*key));
            self.selector = varying.map(|(key, value)| (key.into(), value.into())).collect();
        }
    }

    /// Takes over what a stored Deployment shows, for one that the operator has not written last.
    pub fn observe(&mut self, deployment: &Value) {
        let (container, spec) = (Container::of(deployment), deployment.at("spec.template.spec"));
        if !spec.is_null() {
            self.set("image", container.image());
            for field in ["priorityClassName", "nodeSelector", "tolerations"] {
                self.set(field, spec[field].clone());
            }
            self.set_gates(&container.values(GATES));
            self.flag(SYNC_INTERVAL, container.value(SYNC_INTERVAL));
            self.observe_flags(&container);
        }
    }

    /// Takes over the values that a container gives the template's flags.
    fn observe_flags(&mut self, container: &Container) {
        let Some(flags) = self.template["args"].as_object_mut() else { return };
        // The operator writes the annotations in random order, and the state may lack the TLS profile.
        let is_compared = |name: &str| ![GATES, "--cluster-annotations"].contains(&name) && !name.starts_with("--tls-");
        for (name, own) in flags.iter_mut().filter(|(name, _)| is_compared(name)) {
            let text = own.as_str().map_or_else(|| own.to_string(), String::from);
            if let Some(stored) = container.value(name).filter(|stored| *stored != text) {
                *own = stored.into();
            }
        }
    }
}

pub(super) fn joined<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.collect::<Vec<_>>().join(",")
}
