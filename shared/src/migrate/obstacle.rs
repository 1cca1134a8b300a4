//! What no rewrite can do, and what a person should do in its place.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::go_template::has_action;
use super::placeholders;
use crate::load::api::convert::ApiVersion::{V1Beta1, V1Beta2};
use crate::load::api::go_types::Shape;
use crate::load::field_error::FieldError;
use crate::report::codes::migration::MIGRATION_NEEDS_PERSON;

pub(super) const ARGUMENT_FIELDS: [&str; 2] = ["extraArgs", "kubeletExtraArgs"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    BuiltKeys,
    PastedValue,
    Duration,
    Flag,
    TangledTemplate,
    TangledArguments,
    TangledCondition,
    MissingTemplate,
    ExternalPatch,
    Encrypted,
    Layout,
    Overlay,
}

impl Obstacle {
    pub fn at(self, path: FieldPath) -> FieldError {
        let (message, help) = match self {
            Self::BuiltKeys => (
                "the keys here are built from variables, so their names and their order are not known",
                "write the v1beta2 form yourself: arguments are a list of name and value, sorted by name, \
                and a range over a dict gives that order",
            ),
            Self::PastedValue => (
                "a variable gives this value whole, and a part of it has another form in v1beta2",
                "write its fields out in their v1beta2 form, and take only single values from variables",
            ),
            Self::Duration => (
                "this duration comes from a variable, and v1beta2 wants a number of seconds",
                "use an integer variable for the field that ends in Seconds, and set it wherever the old one is set",
            ),
            Self::Flag => (
                "a variable may set append, readOnly or a like flag to false, which v1beta1 stored as absent",
                "write the flag only when it is true, or the Machines that have it absent are replaced",
            ),
            Self::TangledTemplate => (
                "this template has fields that change in v1beta2, and its actions keep them from being edited in place",
                "edit it yourself: arguments become a list of name and value, sorted by name, and durations seconds",
            ),
            Self::TangledArguments => (
                "this operation edits arguments whose names or values only running a template gives",
                "set the whole list in one template: fill a dict with every argument, and range over it",
            ),
            Self::TangledCondition => (
                "the rewrite needs this condition inside another, and it uses with, range or a variable of its own",
                "write it as {{ if CONDITION }}true{{ end }}, and migrate again",
            ),
            Self::MissingTemplate => (
                "the patches of this template cannot be rewritten without it",
                "add the template with -f or --state, or read it from the cluster with --live",
            ),
            Self::ExternalPatch => (
                "the extension of this patch will be sent v1beta2 templates, and one that skips them drops its changes",
                "make sure that it patches v1beta2 alike and keeps arguments sorted by name, then write with --force",
            ),
            Self::Encrypted => (
                "this object is encrypted with SOPS, and an edit would break its MAC",
                "decrypt the file, migrate it, and encrypt it again",
            ),
            Self::Layout => (
                "this document cannot be edited in place so that it reads as its v1beta2 form",
                "write it as one YAML or JSON document with LF or CRLF line ends, and no tags, `?` keys or anchors on keys",
            ),
            Self::Overlay => (
                "this overlay edits v1beta1 objects, and its targets, paths and lists must move with them",
                "write with --force, move the overlay yourself (a list of arguments replaces, where a map merged), \
                and prove it with `plan -k DIR --base-ref HEAD`",
            ),
        };
        FieldError::new(&MIGRATION_NEEDS_PERSON, path, message).help(help)
    }
}

/// What a v1beta1 field is, as far as the migration cares.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub shape: Shape,
    is_arguments: bool,
    /// A flag whose `false` only v1beta2 stores.
    is_new_pointer: bool,
}

impl Place {
    pub fn of(shape: Shape) -> Self {
        Self { shape, is_arguments: false, is_new_pointer: false }
    }

    /// A field of a struct, or any element of a list or map.
    pub fn child(self, name: &str) -> Option<Self> {
        let Some(field) = self.shape.field(name, V1Beta1) else { return self.shape.element().map(Self::of) };
        let is_new_pointer = matches!(field.shape, Shape::Flag) && field.became_pointer() && name != "layout";
        Some(Self { shape: field.shape, is_arguments: ARGUMENT_FIELDS.contains(&name), is_new_pointer })
    }

    /// Why a value that is not known cannot stand here in both versions.
    pub fn of_unknown(self) -> Option<Obstacle> {
        match self.shape {
            Shape::Duration => Some(Obstacle::Duration),
            _ if self.is_new_pointer => Some(Obstacle::Flag),
            _ if self.is_arguments || self.shape.changes_form() => Some(Obstacle::PastedValue),
            _ => None,
        }
    }

    /// The first part of a value that cannot be converted, since a placeholder or an action stands for it.
    pub fn of_value(self, value: &Value, path: &FieldPath) -> Option<(FieldPath, Obstacle)> {
        let is_unknown = |text: &str| placeholders::is_in(text) || has_action(text);
        let has_fixed_keys = self.is_arguments || self.shape.changes_form();
        match value {
            Value::String(text) if is_unknown(text) => Some((path.clone(), self.of_unknown()?)),
            Value::Object(fields) => fields.iter().find_map(|(name, value)| match name {
                _ if has_fixed_keys && is_unknown(name) => Some((path.field(name), Obstacle::BuiltKeys)),
                _ => self.child(name)?.of_value(value, &path.field(name)),
            }),
            Value::Array(items) => {
                items.iter().enumerate().find_map(|(index, item)| self.child("-")?.of_value(item, &path.index(index)))
            }
            _ => None,
        }
    }

    /// Why some value of a variable with this schema cannot stand here in both versions.
    pub fn of_schema(self, schema: &Value) -> Option<Obstacle> {
        let is_closed =
            schema["x-kubernetes-preserve-unknown-fields"] != true && schema["additionalProperties"].is_null();
        match (schema["properties"].as_object(), self.shape) {
            (Some(properties), Shape::Struct(_)) if is_closed => properties.iter().find_map(|(name, schema)| {
                let is_gone = self.shape.field(name, V1Beta2).is_none();
                self.child(name)?.of_schema(schema).or(is_gone.then_some(Obstacle::PastedValue))
            }),
            (_, Shape::List(item)) => Self::of(*item).of_schema(&schema["items"]),
            _ => self.of_unknown(),
        }
    }
}
