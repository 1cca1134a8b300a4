//! Finding the passwords among variables, so that they can be withheld.
//!
//! This reads schemas as they are written. A class that would be refused still marks its secrets.

use std::collections::{BTreeSet, HashMap};

use capi_check_schema::Violation;
use capi_check_schema::withheld::MASK;
use serde_json::Value;

use super::definitions::SCHEMA;
use super::lists::{self, CLUSTER_LEVEL};
use crate::base::json::Json;
use crate::base::release::Release;
use crate::sensitive::{is_secret_name, looks_secret};

const BRANCH_LISTS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Calls `visitor` on each entry of a Cluster's variables and overrides.
pub(crate) fn entries_of(cluster: &mut Value, visitor: &mut dyn FnMut(&mut Value)) {
    items(cluster.at_mut(CLUSTER_LEVEL)).for_each(&mut *visitor);
    lists::overrides(cluster, Release::NEWEST).into_iter().flat_map(|list| list.entries).for_each(visitor);
}

/// Calls `withhold` on each value in a Cluster's variables and overrides that `class` marks as a password.
pub(crate) fn cluster_passwords(cluster: &mut Value, class: &Value, withhold: &mut dyn FnMut(&mut Value)) {
    values_of(cluster, class, &mut |schemas, value| visit(schemas, value, withhold));
}

/// Calls `withhold` on each field that an object with a password does not declare, and that may be it misspelt.
pub(crate) fn undeclared_beside_passwords(cluster: &mut Value, class: &Value, withhold: &mut dyn FnMut(&mut Value)) {
    values_of(cluster, class, &mut |schemas, value| {
        schemas.iter().for_each(|schema| visit_undeclared(schema, value, withhold));
    });
}

/// Each variable of a class that has a password, with the name of the field that holds it: its own, if it is one.
pub(crate) fn password_fields(class: &Value) -> BTreeSet<(String, String)> {
    let mut fields = BTreeSet::new();
    for (name, schemas) in schemas_by_name(class) {
        let marked = schemas.into_iter().flat_map(|schema| fields_marked(name, schema));
        fields.extend(marked.map(|field| (name.into(), field.into())));
    }
    fields
}

/// Takes out of the messages of rules whatever they computed, if the variable has a secret.
pub(super) fn silence_rules(violations: &mut [Violation], name: &str, schema: &Value, value: &Value) {
    let mut of_rules = violations.iter_mut().filter(|violation| violation.computed_bytes > 0).peekable();
    if of_rules.peek().is_none() || (fields_marked(name, schema).is_empty() && !looks_secret(name, value)) {
        return;
    }
    let written = schema.to_string();
    for Violation { message, computed_bytes, .. } in of_rules {
        let start = message.len() - std::mem::take(computed_bytes);
        if !written.contains(&Value::from(&message[start..]).to_string()) {
            message.replace_range(start.., MASK);
        }
    }
}

fn values_of(cluster: &mut Value, class: &Value, visitor: &mut dyn FnMut(&[&Value], &mut Value)) {
    let by_name = schemas_by_name(class);
    entries_of(cluster, &mut |entry| {
        let schemas = by_name.get(entry.str_at("name")).map_or(&[][..], Vec::as_slice);
        entry.get_mut("value").into_iter().for_each(|value| visitor(schemas, value));
    });
}

fn is_marked(name: &str, schema: &Value) -> bool {
    schema["format"] == "password"
        || (is_secret_name(name) && schema["type"] != "boolean")
        || (schema.has("default") && looks_secret(name, &schema["default"]))
}

fn fields_marked<'a>(name: &'a str, schema: &'a Value) -> Vec<&'a str> {
    if !schema.is_object() || is_marked(name, schema) {
        return Vec::from_iter(schema.is_object().then_some(name));
    }
    let properties = schema["properties"].as_object().into_iter().flatten().map(|(name, child)| (&**name, child));
    let branches = BRANCH_LISTS.iter().flat_map(|keyword| schema.items_at(keyword));
    let unnamed = branches.chain([&schema["items"], &schema["additionalProperties"]]).map(|child| (name, child));
    properties.chain(unnamed).flat_map(|(name, child)| fields_marked(name, child)).collect()
}

fn visit_undeclared(schema: &Value, value: &mut Value, withhold: &mut dyn FnMut(&mut Value)) {
    match (value, schema.str_at("type")) {
        (_, "string" | "integer" | "number" | "boolean") => {}
        _ if fields_marked("", schema).is_empty() => {}
        (Value::Array(items), "array" | "") => {
            items.iter_mut().for_each(|item| visit_undeclared(&schema["items"], item, withhold));
        }
        (Value::Object(fields), "object" | "") => {
            for (name, field) in fields {
                match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                    Some(child) => visit_undeclared(child, field, withhold),
                    None => withhold(field),
                }
            }
        }
        // It stands where the object with the password belongs.
        (value, _) => withhold(value),
    }
}

/// Calls `withhold` on each password among the defaults, examples and enum members of a class, its status included.
pub(crate) fn class_passwords(class: &mut Value, withhold: &mut dyn FnMut(&mut Value)) {
    for definition in items(class.at_mut("spec.variables")) {
        let name = definition.str_at("name").to_owned();
        visit_samples(&name, definition.at_mut(SCHEMA), withhold);
    }
    for variable in items(class.at_mut("status.variables")) {
        let name = variable.str_at("name").to_owned();
        items(variable.get_mut("definitions")).for_each(|it| visit_samples(&name, it.at_mut(SCHEMA), withhold));
    }
}

fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn schemas_by_name(class: &Value) -> HashMap<&str, Vec<&Value>> {
    let inline = class.items_at("spec.variables").iter().map(|it| (it, std::slice::from_ref(it)));
    let recorded = class.items_at("status.variables").iter().map(|it| (it, it.items_at("definitions")));
    let mut schemas: HashMap<_, Vec<_>> = HashMap::new();
    for (variable, definitions) in inline.chain(recorded) {
        let Some(name) = variable["name"].as_str() else { continue };
        schemas.entry(name).or_default().extend(definitions.iter().map(|definition| definition.at(SCHEMA)));
    }
    schemas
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

fn visit_samples(name: &str, schema: Option<&mut Value>, withhold: &mut dyn FnMut(&mut Value)) {
    let Some(schema) = schema.filter(|schema| schema.is_object()) else { return };
    for keyword in ["default", "example", "enum"] {
        let Some(mut samples) = schema.take_at(keyword) else { continue };
        match &mut samples {
            sample if is_secret_name(name) && schema["type"] != "object" => withhold(sample),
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
                children.iter_mut().for_each(|(name, child)| visit_samples(name, Some(child), withhold))
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| visit_samples(name, Some(branch), withhold))
            }
            ("items" | "additionalProperties" | "not", child) => visit_samples(name, Some(child), withhold),
            _ => {}
        }
    }
}
