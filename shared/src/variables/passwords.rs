//! Finding the values of `format: password`, so that they can be withheld.
//!
//! This reads schemas as they are written. A class that would be refused still marks its secrets.

use serde_json::Value;

use super::definitions::SCHEMA;
use super::lists::{self, CLUSTER_LEVEL};
use crate::json::Json;
use crate::release::Release;

const BRANCH_LISTS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Calls `withhold` on each value in a Cluster's variables and overrides that `class` marks as a password.
pub(crate) fn cluster_passwords(cluster: &mut Value, class: &Value, withhold: &mut dyn FnMut(&mut Value)) {
    let mut visit_entries = |entries: &mut Vec<Value>| {
        for entry in entries {
            let schemas = schemas_of(class, entry.str_at("name"));
            if let Some(value) = entry.get_mut("value") {
                visit(&schemas, value, withhold);
            }
        }
    };
    if let Some(entries) = cluster.at_mut(CLUSTER_LEVEL).and_then(Value::as_array_mut) {
        visit_entries(entries);
    }
    lists::overrides(cluster, Release::NEWEST).into_iter().for_each(|list| visit_entries(list.entries));
}

/// Calls `withhold` on each password among the defaults, examples and enum members of a class, its status included.
pub(crate) fn class_passwords(class: &mut Value, withhold: &mut dyn FnMut(&mut Value)) {
    for definition in items(class.at_mut("spec.variables")) {
        visit_samples(definition.at_mut(SCHEMA), withhold);
    }
    for definition in
        items(class.at_mut("status.variables")).flat_map(|variable| items(variable.get_mut("definitions")))
    {
        visit_samples(definition.at_mut(SCHEMA), withhold);
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn schemas_of<'a>(class: &'a Value, name: &str) -> Vec<&'a Value> {
    let named = |list| class.items_at(list).iter().filter(|variable| variable["name"] == name);
    let recorded = named("status.variables").flat_map(|variable| variable.items_at("definitions"));
    named("spec.variables").chain(recorded).map(|definition| definition.at(SCHEMA)).collect()
}

/// `schemas` all describe `value`, and any one of them can make it a password.
fn visit(schemas: &[&Value], value: &mut Value, withhold: &mut dyn FnMut(&mut Value)) {
    let mut schemas: Vec<&Value> = schemas.iter().copied().filter(|schema| schema.is_object()).collect();
    let mut expanded = 0;
    while let Some(&schema) = schemas.get(expanded) {
        schemas.extend(BRANCH_LISTS.iter().flat_map(|keyword| schema.items_at(keyword)));
        expanded += 1;
    }
    match value {
        _ if schemas.is_empty() => {}
        Value::Null => {}
        _ if schemas.iter().any(|schema| schema["format"] == "password") => withhold(value),
        Value::Array(items) => {
            let item_schemas: Vec<&Value> = schemas.iter().map(|schema| &schema["items"]).collect();
            items.iter_mut().for_each(|item| visit(&item_schemas, item, withhold));
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let children =
                    schemas.iter().flat_map(|schema| [&schema["properties"][name], &schema["additionalProperties"]]);
                visit(&children.collect::<Vec<_>>(), field, withhold);
            }
        }
        _ => {}
    }
}

fn visit_samples(schema: Option<&mut Value>, withhold: &mut dyn FnMut(&mut Value)) {
    let Some(schema) = schema.filter(|schema| schema.is_object()) else { return };
    for keyword in ["default", "example", "enum"] {
        let Some(mut samples) = schema.take_at(keyword) else { continue };
        match &mut samples {
            Value::Array(members) if keyword == "enum" => {
                members.iter_mut().for_each(|member| visit(&[schema], member, withhold))
            }
            sample => visit(&[schema], sample, withhold),
        }
        schema[keyword] = samples;
    }
    for (keyword, content) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), content) {
            ("properties", Value::Object(children)) => {
                children.values_mut().for_each(|child| visit_samples(Some(child), withhold))
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| visit_samples(Some(branch), withhold))
            }
            ("items" | "additionalProperties" | "not", child) => visit_samples(Some(child), withhold),
            _ => {}
        }
    }
}
