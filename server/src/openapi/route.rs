//! What the specification says of one route, for those who read its requests.

use std::sync::LazyLock;

use actix_web::HttpRequest;
use utoipa::openapi::path::{Operation, Parameter, ParameterIn};
use utoipa::openapi::schema::{Object, SchemaType};
use utoipa::openapi::{OpenApi, RefOr, Schema, Type};

use super::inputs;
use crate::refusal::Refusal;
use crate::request::Input;

static SPECIFICATION: LazyLock<OpenApi> = LazyLock::new(super::complete);

#[derive(Clone, Copy)]
pub(crate) struct Route {
    path: &'static str,
    operation: &'static Operation,
}

impl Route {
    pub fn of(request: &HttpRequest) -> Result<Self, Refusal> {
        let pattern = request.match_pattern().unwrap_or_default();
        let (path, item) = SPECIFICATION.paths.paths.get_key_value(&pattern).ok_or(Refusal::Crashed)?;
        Ok(Self { path, operation: item.post.as_ref().or(item.get.as_ref()).ok_or(Refusal::Crashed)? })
    }

    /// The parts of its form.
    pub fn inputs(self) -> &'static [Input] {
        inputs::of(self.path)
    }

    /// The schema of its JSON body.
    pub fn request(self) -> Option<&'static RefOr<Schema>> {
        request_of(self.operation)
    }

    /// Whether `options` of its JSON body has this field.
    pub fn has_option(self, name: &str) -> bool {
        let options = self.request().and_then(|request| field(&SPECIFICATION, request, "options"));
        options.and_then(|options| field(&SPECIFICATION, options, name)).is_some()
    }

    /// The schema of a query parameter.
    pub fn parameter(self, name: &str) -> Option<&'static RefOr<Schema>> {
        self.parameters().find(|parameter| parameter.name == name)?.schema.as_ref()
    }

    pub fn parameter_names(self) -> impl Iterator<Item = &'static str> {
        self.parameters().map(|parameter| parameter.name.as_str())
    }

    fn parameters(self) -> impl Iterator<Item = &'static Parameter> {
        self.operation.parameters.iter().flatten().filter_map(|parameter| match parameter {
            RefOr::T(parameter) if parameter.parameter_in == ParameterIn::Query => Some(parameter),
            _ => None,
        })
    }
}

pub(super) fn request_of(operation: &Operation) -> Option<&RefOr<Schema>> {
    let RefOr::T(body) = operation.request_body.as_ref()? else { return None };
    let RefOr::T(content) = body.content.get("application/json")? else { return None };
    content.schema.as_ref()
}

pub(super) fn field<'a>(within: &'a OpenApi, of: &'a RefOr<Schema>, name: &str) -> Option<&'a RefOr<Schema>> {
    let Schema::Object(object) = resolve_in(within, of)? else { return None };
    object.properties.get(name)
}

/// The schema itself, past references and the choice of null.
pub(crate) fn resolve(schema: &RefOr<Schema>) -> Option<&Schema> {
    resolve_in(&SPECIFICATION, schema)
}

pub(super) fn resolve_in<'a>(within: &'a OpenApi, schema: &'a RefOr<Schema>) -> Option<&'a Schema> {
    match schema {
        RefOr::Ref(reference) => {
            let name = reference.ref_location.rsplit('/').next()?;
            resolve_in(within, within.components.as_ref()?.schemas.get(name)?)
        }
        RefOr::T(Schema::OneOf(choice)) => {
            let is_null = |it: &Schema| matches!(it, Schema::Object(it) if it.schema_type == Type::Null.into());
            let mut others = choice.items.iter().filter_map(|it| resolve_in(within, it)).filter(|it| !is_null(it));
            others.next().filter(|_| others.next().is_none())
        }
        RefOr::T(schema) => Some(schema),
    }
}

/// Null aside. `None` for a value of any type.
pub(crate) fn type_of(object: &Object) -> Option<&Type> {
    match &object.schema_type {
        SchemaType::Type(only) => Some(only),
        SchemaType::Array(types) => types.iter().find(|it| **it != Type::Null),
        SchemaType::AnyValue => None,
    }
}
