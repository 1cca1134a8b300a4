//! Schemas made from the Go types. They know names, types and list keys, but none of a CRD's bounds and patterns.

use std::collections::HashMap;
use std::sync::Arc;

use capi_check_schema::{AdditionalProperties, Dialect, ListType, MapType, Node, Schema, Type};
use parking_lot::RwLock;

use super::{Field, SPECS, Shape};
use crate::base::kinds::Kind;
use crate::base::release::Release;
use crate::load::api::convert::ApiVersion;

type Key = (Kind<'static>, ApiVersion, Release);

#[derive(Debug, Default)]
pub(crate) struct StandIns(RwLock<HashMap<Key, Arc<Schema>>>);

impl StandIns {
    pub(crate) fn get(&self, kind: Kind, version: ApiVersion, release: Release) -> Option<Arc<Schema>> {
        let (kind, spec) = SPECS.iter().find(|(known, _)| *known == kind)?;
        let key = (*kind, version, release);
        if let Some(schema) = self.0.read().get(&key) {
            return Some(schema.clone());
        }
        let mut root = Node::default();
        root.kind = Some(Type::Object);
        root.properties.insert("spec".into(), node(*spec, version, release));
        let mut schemas = self.0.write();
        Some(schemas.entry(key).or_insert(Arc::new(Schema::new(root, Dialect::Resource))).clone())
    }
}

fn node(shape: Shape, version: ApiVersion, release: Release) -> Node {
    let mut made = Node::default();
    made.kind = match shape {
        Shape::Text | Shape::Duration | Shape::Time => Some(Type::String),
        Shape::Flag => Some(Type::Boolean),
        Shape::Integer => Some(Type::Integer),
        Shape::Map(_) | Shape::Struct(_) => Some(Type::Object),
        Shape::List(_) | Shape::Keyed(..) => Some(Type::Array),
        Shape::IntOrText | Shape::Any => None,
    };
    let element = shape.element().map(|element| Box::new(node(element, version, release)));
    match shape {
        Shape::Time => made.format = Some("date-time".into()),
        Shape::IntOrText => made.int_or_string = true,
        Shape::Any => made.preserve_unknown_fields = true,
        Shape::Map(_) => made.additional_properties = element.map(AdditionalProperties::Schema),
        Shape::List(_) => made.items = element,
        Shape::Keyed(_, keys) => {
            made.items = element;
            made.list_type = ListType::Map;
            made.list_map_keys = keys.iter().map(|key| key.to_string()).collect();
        }
        Shape::Struct(_) => shape.for_each_field(version, &mut |field| {
            if field.is_served(version, release) {
                made.properties.insert(field.name.into(), property(field, version, release));
            }
        }),
        Shape::Text | Shape::Flag | Shape::Integer | Shape::Duration => {}
    }
    made
}

fn property(field: &Field, version: ApiVersion, release: Release) -> Node {
    let mut made = node(field.shape, version, release);
    if field.atomic || field.atomic_until.is_some_and(|behaviour| !release.has(behaviour)) {
        made.map_type = MapType::Atomic;
        made.list_type = ListType::Atomic;
    }
    made
}
