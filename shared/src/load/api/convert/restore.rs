//! The conversion-data annotation, in which a v1beta1 view carries what only v1beta2 can say.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::ApiVersion;
use super::tables::Table;
use crate::base::json::Json;
use crate::base::kinds;
use crate::base::labels::{CONVERSION_DATA, set_annotation, take_annotation};
use crate::load::api::go_types::Shape;

const INIT_TIMEOUTS: &str = "initConfiguration.timeouts";
const JOIN_TIMEOUTS: &str = "joinConfiguration.timeouts";
const HEALTH_CHECK: &str = "controlPlaneComponentHealthCheckSeconds";

/// The fields by which a list item is paired with its saved self, in the order they are tried.
const ITEM_KEYS: [&str; 3] = ["hostPath", "path", "name"];

/// Upstream saves the status too. Nothing that we read depends on that.
pub(super) fn save(object: &mut Value) {
    let saved = json!({ "spec": object["spec"] }).to_string();
    set_annotation(object, CONVERSION_DATA, saved);
}

/// Finishes a conversion to v1beta2, with or without the annotation.
pub(super) fn recover(object: &mut Value, table: &Table, shape: Shape) {
    let annotation = take_annotation(object, CONVERSION_DATA);
    let saved: Value =
        annotation.and_then(|text| capi_check_go::budget::parse_json(text.as_str()?).ok()).unwrap_or_default();
    if let Some(path) = table.kubeadm_spec
        && let Some(spec) = object.at_mut(path)
    {
        recover_timeouts(spec, saved.at(path));
        share_flags(spec, "files", "path", "append");
        for component in ["apiServer", "controllerManager", "scheduler"] {
            share_flags(spec, &format!("clusterConfiguration.{component}.extraVolumes"), "hostPath", "readOnly");
        }
    }
    if let Some(spec) = object.get_mut("spec") {
        recover_zeros(shape, spec, &saved["spec"]);
    }
    if table.kind == kinds::MACHINE && saved.has("spec.minReadySeconds") {
        object.set_at("spec.minReadySeconds", saved.at("spec.minReadySeconds").clone());
    }
}

/// The saved timeouts come back, under the two that v1beta1 can set. So removing one of those two changes nothing.
fn recover_timeouts(spec: &mut Value, saved: &Value) {
    let health_check = spec.at(INIT_TIMEOUTS).get(HEALTH_CHECK).cloned();
    let sets_any = health_check.is_some() || spec.has(JOIN_TIMEOUTS);
    for path in [INIT_TIMEOUTS, JOIN_TIMEOUTS] {
        for (name, seconds) in saved.at(path).as_object().into_iter().flatten() {
            spec.set_if_absent(&format!("{path}.{name}"), seconds.clone());
        }
    }
    let join_health_check = format!("{JOIN_TIMEOUTS}.{HEALTH_CHECK}");
    match health_check {
        Some(seconds) => spec.set_at(&join_health_check, seconds),
        None if sets_any => drop(spec.take_at(&join_health_check)),
        None => {}
    }
}

/// Upstream finds an item's flag by its key, so items with one key all get the flag of the first.
fn share_flags(spec: &mut Value, list: &str, key: &str, flag: &str) {
    let mut first_flags = Map::new();
    for item in spec.at_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
        let own = item.take_at(flag).unwrap_or_default();
        let shared = first_flags.entry(item.str_at(key)).or_insert(own);
        if !shared.is_null() {
            item.set_at(flag, shared.clone());
        }
    }
}

/// Puts back an explicit `false` or `0` that v1beta1 cannot tell from "not set".
fn recover_zeros(shape: Shape, value: &mut Value, saved: &Value) {
    match (value, saved, shape.element()) {
        (Value::Object(fields), Value::Object(saved_fields), None) => {
            for (name, saved) in saved_fields {
                let Some(field) = shape.field(name, ApiVersion::V1Beta2) else { continue };
                match fields.get_mut(name) {
                    Some(child) => recover_zeros(field.shape, child, saved),
                    None if field.became_pointer() && field.shape.is_zero(saved) => {
                        fields.insert(name.clone(), saved.clone());
                    }
                    None => {}
                }
            }
        }
        (Value::Array(items), Value::Array(saved_items), Some(element @ Shape::Struct(_))) => {
            let by_key: HashMap<_, _> =
                saved_items.iter().rev().filter_map(|saved| Some((item_key(saved)?, saved))).collect();
            let is_same_length = items.len() == saved_items.len();
            for (index, item) in items.iter_mut().enumerate() {
                let saved = match item_key(item) {
                    Some(key) => by_key.get(key).copied(),
                    None => saved_items.get(index).filter(|_| is_same_length),
                };
                recover_zeros(element, item, saved.unwrap_or(&Value::Null));
            }
        }
        _ => {}
    }
}

fn item_key(item: &Value) -> Option<&str> {
    ITEM_KEYS.iter().find_map(|key| item.get(key)?.as_str())
}
