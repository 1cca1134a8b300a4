//! The other ways to send what a JSON request holds: its files as a form, and the rest as query parameters.

use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::schema::{AdditionalProperties, ArrayBuilder, Object, ObjectBuilder};
use utoipa::openapi::{Content, KnownFormat, OpenApi, RefOr, Required, Schema, SchemaFormat, Type};

use super::route::{field, request_of, resolve_in, type_of};
use crate::request::Input::{self, Base, Delete, Files, Previous, State};

/// The `format` of a parameter whose option is a list or an object.
pub(crate) const JSON_FORMAT: &str = "json";

/// The parts of a route's form. A body of plain manifests is the first.
pub(super) fn of(path: &str) -> &'static [Input] {
    match path {
        "/v1/plan" => &[Files, Base, State, Delete, Previous],
        "/v1/rollout" => &[State],
        "/v1/ocm/check" => &[Files, Base, State],
        "/v1/validate" | "/v1/render" | "/v1/ocm/apply" | "/v1/ocm/cleanup" => &[Files, State],
        _ => &[],
    }
}

/// The parameters are made from the request's schema, so a new option is one without further work.
pub(super) fn add_forms_and_options(specification: &mut OpenApi) {
    let schemas = specification.clone();
    for (path, item) in &mut specification.paths.paths {
        let Some(operation) = &mut item.post else { continue };
        let options = request_of(operation).map(|request| parameters(&schemas, request)).unwrap_or_default();
        operation.parameters.get_or_insert_default().extend(options.into_iter().map(RefOr::T));
        if let Some(RefOr::T(body)) = &mut operation.request_body {
            body.description = Some("**To send files of your own, choose `multipart/form-data`.**".into());
            body.content.insert("multipart/form-data".into(), RefOr::T(Content::new(Some(form(of(path))))));
        }
    }
}

fn form(inputs: &[Input]) -> Object {
    let file = ObjectBuilder::new().schema_type(Type::String);
    let file = file.format(Some(SchemaFormat::KnownFormat(KnownFormat::Binary))).build();
    let form = ObjectBuilder::new().additional_properties(Some(AdditionalProperties::FreeForm(false)));
    let part = |input| ArrayBuilder::new().items(file.clone()).description(Some(meaning(input)));
    inputs.iter().fold(form, |form, input| form.property(input.name(), part(*input))).build()
}

fn meaning(input: Input) -> &'static str {
    match input {
        Files => "The manifests to check, in YAML or JSON.",
        Base => "The manifests as they were before the change, taken as rolled out.",
        State => "The current objects and CRDs, as `kubectl get -o yaml` or a snapshot has them.",
        Delete => "The objects that the change deletes.",
        Previous => "The manifests applied last, when there is no `base`. They decide what is pruned.",
    }
}

/// One for each field of the request and of its `options`, files aside. Those that take JSON come last.
fn parameters(schemas: &OpenApi, request: &RefOr<Schema>) -> Vec<Parameter> {
    let fields_of = |schema| match resolve_in(schemas, schema) {
        Some(Schema::Object(object)) => Vec::from_iter(&object.properties),
        _ => Vec::new(),
    };
    let options = field(schemas, request, "options").map(fields_of).unwrap_or_default();
    let is_scalar = |(_, schema): &(&String, &RefOr<Schema>)| scalar(schemas, schema).is_some();
    let (simple, structured): (Vec<_>, Vec<_>) = options.into_iter().partition(is_scalar);
    let all = fields_of(request).into_iter().filter(is_scalar).chain(simple).chain(structured);
    all.map(|(name, schema)| parameter(schemas, name, schema)).collect()
}

fn parameter(schemas: &OpenApi, name: &str, schema: &RefOr<Schema>) -> Parameter {
    let description = description(schema).unwrap_or_default().replace('\n', " ");
    let (description, schema) = match scalar(schemas, schema) {
        Some(scalar) => (description, scalar),
        None => {
            let text = ObjectBuilder::new().schema_type(Type::String);
            (description + " In JSON.", text.format(Some(SchemaFormat::Custom(JSON_FORMAT.into()))).build())
        }
    };
    let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query).required(Required::False);
    parameter.description(Some(description)).schema(Some(schema)).build()
}

/// Without its default, which Swagger UI would send, and so override the body.
fn scalar(schemas: &OpenApi, schema: &RefOr<Schema>) -> Option<Object> {
    let Schema::Object(object) = resolve_in(schemas, schema)? else { return None };
    let kind = type_of(object).filter(|kind| **kind != Type::Object)?.clone();
    let mut scalar = object.clone();
    (scalar.schema_type, scalar.default, scalar.description) = (kind.into(), None, None);
    Some(scalar)
}

fn description(schema: &RefOr<Schema>) -> Option<&str> {
    match schema {
        RefOr::Ref(reference) => Some(&reference.description),
        RefOr::T(Schema::Object(object)) => object.description.as_deref(),
        RefOr::T(Schema::Array(list)) => list.description.as_deref(),
        RefOr::T(Schema::OneOf(choice)) => choice.description.as_deref().or(choice.items.iter().find_map(description)),
        RefOr::T(_) => None,
    }
}
