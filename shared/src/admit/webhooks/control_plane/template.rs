//! KubeadmControlPlaneTemplate.

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::{ROLLING_UPDATE, fill_v1beta1_strategy, settings};
use crate::admit::webhooks::defaults::{Mutation, fill};
use crate::admit::webhooks::kubeadm_config::{self, INIT_AND_JOIN};
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::installation::Provider;
use crate::report::codes::admission::IMMUTABLE_FIELD;

const SPEC: &str = "spec.template.spec";
const CONFIG: &str = "spec.template.spec.kubeadmConfigSpec";

pub(in crate::admit::webhooks) fn mutate(mutation: &mut Mutation) {
    if !mutation.is_v1beta2() {
        fill_v1beta1_defaults(mutation.object);
    }
}

fn fill_v1beta1_defaults(template: &mut Value) {
    kubeadm_config::fill_defaults(template, CONFIG);
    fill_v1beta1_strategy(template, "spec.template.spec.rolloutStrategy");
}

pub(in crate::admit::webhooks) fn validate(validation: &mut Validation) -> Checked {
    if let Some(old) = validation.old {
        check_unchanged(validation, old);
    } else if validation.require_gate(Provider::KubeadmControlPlane, "ClusterTopology", FieldPath::of("spec")) {
        validation.check_metadata(&validation.at("spec.template")?)?;
        settings::check(validation, &validation.at(SPEC)?)?;
    }
    Ok(())
}

fn check_unchanged(validation: &mut Validation, old: &Value) {
    let (mut before, after) = (comparable(validation, old), comparable(validation, validation.object));
    // A template stored by a v1beta1 webhook may lose the strategy that it was given.
    let old_default = json!({"type": ROLLING_UPDATE, "rollingUpdate": {"maxSurge": 1}});
    if !after.has("rollout.strategy") && *before.at("rollout.strategy") == old_default {
        before.take_at("rollout.strategy");
        if before["rollout"] == json!({}) {
            before.take_at("rollout");
        }
    }
    if before != after {
        let path = first_difference(FieldPath::of(SPEC), &before, &after);
        let issue = FieldError::new(&IMMUTABLE_FIELD, path, "the spec of a KubeadmControlPlaneTemplate cannot change");
        validation.push(issue.help("create a template under a new name, and point the class at it"));
    }
}

/// The template's spec with the v1beta1 defaults, which every release ignores.
fn comparable(validation: &Validation, template: &Value) -> Value {
    let mut template = json!({"spec": template["spec"]});
    if validation.is_v1beta2() {
        INIT_AND_JOIN.iter().for_each(|section| fill(&mut template, &format!("{CONFIG}.{section}"), json!({})));
        kubeadm_config::fill_defaults(&mut template, CONFIG);
    } else {
        fill_v1beta1_defaults(&mut template);
    }
    template.take_at(SPEC).unwrap_or_default()
}

/// The deepest field that holds the first difference between two unequal values.
fn first_difference(path: FieldPath, before: &Value, after: &Value) -> FieldPath {
    let (Value::Object(old_fields), Value::Object(new_fields)) = (before, after) else { return path };
    match new_fields.keys().chain(old_fields.keys()).find(|name| before[name] != after[name]) {
        Some(name) => first_difference(path.field(name), &before[name], &after[name]),
        None => path,
    }
}
