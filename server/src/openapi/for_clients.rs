//! What generators of clients would misread in the schemas as they are derived.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use utoipa::openapi::schema::{Object, SchemaType};
use utoipa::openapi::{OpenApi, RefOr, Schema, Type};

/// Clients decide on these, so they never gain a value.
const CLOSED_ENUMS: [&str; 3] = ["Action", "Severity", "Verdict"];

pub(super) fn adjust(specification: &mut OpenApi) {
    let of_requests = schemas_of_requests(specification);
    for (name, schema) in specification.components.iter_mut().flat_map(|it| &mut it.schemas) {
        drop_defaults(schema);
        let RefOr::T(Schema::Object(object)) = schema else { continue };
        if !of_requests.contains(name) {
            drop_nulls(object);
            if !CLOSED_ENUMS.contains(&name.as_str()) {
                open_enum(object);
            }
        }
    }
}

/// The names of all that a body or a parameter may hold.
fn schemas_of_requests(specification: &OpenApi) -> BTreeSet<String> {
    let operations = specification.paths.paths.values().flat_map(|item| item.get.iter().chain(&item.post));
    let mut pending: Vec<_> = operations.map(|it| json!([it.request_body, it.parameters])).collect();
    let mut names = BTreeSet::new();
    while let Some(value) = pending.pop() {
        if let Some(name) = value["$ref"].as_str().and_then(|it| it.strip_prefix("#/components/schemas/"))
            && names.insert(name.to_owned())
        {
            pending.push(json!(specification.components.as_ref().map(|it| it.schemas.get(name))));
        }
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.into_values()),
            _ => {}
        }
    }
    names
}

/// TypeScript's generator takes a field with a default for a required one, and others send the default. Each of ours is
/// false, zero or empty, as an absent field is in any client.
fn drop_defaults(schema: &mut RefOr<Schema>) {
    match schema {
        RefOr::Ref(reference) => reference.default = None,
        RefOr::T(Schema::Object(object)) => {
            object.default = None;
            object.properties.values_mut().for_each(drop_defaults);
        }
        RefOr::T(Schema::Array(list)) => list.default = None,
        RefOr::T(Schema::OneOf(choice)) => {
            choice.default = None;
            choice.items.iter_mut().for_each(drop_defaults);
        }
        RefOr::T(_) => {}
    }
}

/// An answer leaves out what it lacks, so an optional field is never null.
fn drop_nulls(object: &mut Object) {
    let optional = object.properties.iter_mut().filter(|(name, _)| !object.required.contains(name));
    for (_, field) in optional {
        match field {
            RefOr::T(Schema::Object(object)) => drop_null(&mut object.schema_type),
            RefOr::T(Schema::Array(list)) => drop_null(&mut list.schema_type),
            RefOr::T(Schema::OneOf(choice)) => {
                let is_null = |it: &RefOr<Schema>| matches!(it, RefOr::T(Schema::Object(it)) if it.schema_type == Type::Null.into());
                choice.items.retain(|it| !is_null(it));
                if let [only] = &choice.items[..] {
                    *field = only.clone();
                }
            }
            _ => {}
        }
    }
}

fn drop_null(schema_type: &mut SchemaType) {
    if let SchemaType::Array(types) = schema_type
        && let [only, Type::Null] = &types[..]
    {
        *schema_type = only.clone().into();
    }
}

/// A client that was generated today must read the answer of a later server, and Python's refuses an unlisted value.
fn open_enum(object: &mut Object) {
    let Some(values) = object.enum_values.take() else { return };
    let names: Vec<_> = values.iter().filter_map(Value::as_str).map(|name| format!("`{name}`")).collect();
    let meaning = object.description.take().unwrap_or_default();
    object.description = Some(format!("{meaning}\n\nOne of {}. Later releases may add more.", names.join(", ")));
    object.examples.extend(values.first().cloned());
    object.extensions.get_or_insert_default().insert("x-extensible-enum".into(), values.into());
}
