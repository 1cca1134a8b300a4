//! A schema as the type checker and the cost estimate see it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::escape::escape;
use super::types::Type;
use crate::{self as schema, Node};

/// What has no bound in the schema is as large as fits in a request.
const REQUEST_BYTES: u64 = 3 * 1024 * 1024;
/// A request less the quotes or brackets around the value.
pub(super) const CONTENT_BYTES: u64 = REQUEST_BYTES - 2;
const BYTES_PER_CHARACTER: u64 = 4;

#[derive(Debug)]
pub(super) struct Shape {
    pub ty: Type,
    /// The most bytes, items or entries that a value can hold. Zero for numbers, booleans and objects.
    pub max_size: u64,
    /// The items of a list or the values of a map.
    pub element: Option<Arc<Shape>>,
    min_json_bytes: u64,
}

/// The fields of one object schema, by identifier. Two schemas are two types, however alike they are.
#[derive(Debug)]
pub(super) struct Fields(pub BTreeMap<String, Arc<Shape>>);

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Shape {
    /// `None` when the schema gives no type, which hides the value from rules.
    pub fn of(node: &Node, is_resource: bool) -> Option<Arc<Shape>> {
        if node.int_or_string {
            return Some(Self::scalar(Type::Dyn, max_text_bytes(node).unwrap_or(CONTENT_BYTES), 1));
        }
        Some(match node.kind.as_ref()? {
            schema::Type::Boolean => Self::scalar(Type::Bool, 0, "true".len() as u64),
            schema::Type::Integer => Self::scalar(Type::Int, 0, 1),
            schema::Type::Number => Self::scalar(Type::Double, 0, 1),
            schema::Type::String => Self::string(node),
            schema::Type::Array => {
                let item = Self::nested(node.items.as_deref()?)?;
                let max_size = bound(node.max_items).unwrap_or(CONTENT_BYTES / (item.min_json_bytes + 1));
                Self::collection(Type::list(item.ty.clone()), max_size, item)
            }
            schema::Type::Object => match node.values() {
                Some(values) => {
                    let value = Self::nested(values)?;
                    let max_size = bound(node.max_properties).unwrap_or(CONTENT_BYTES / (value.min_json_bytes + 6));
                    Self::collection(Type::map(Type::String, value.ty.clone()), max_size, value)
                }
                None => Self::object(node, is_resource),
            },
            schema::Type::Unknown(_) => return None,
        })
    }

    pub fn nested(node: &Node) -> Option<Arc<Shape>> {
        Self::of(node, node.embedded_resource)
    }

    /// Whether `of` gives a shape, without building it.
    pub fn exists(node: &Node) -> bool {
        match &node.kind {
            _ if node.int_or_string => true,
            Some(schema::Type::Array) => node.items.as_deref().is_some_and(Self::exists),
            Some(schema::Type::Object) => node.values().is_none_or(Self::exists),
            None | Some(schema::Type::Unknown(_)) => false,
            Some(_) => true,
        }
    }

    pub fn field(&self, identifier: &str) -> Option<&Arc<Shape>> {
        match &self.ty {
            Type::Object(fields) => fields.0.get(identifier),
            _ => None,
        }
    }

    /// How many such values fit in one request.
    pub fn max_occurrences(&self) -> u64 {
        REQUEST_BYTES / (self.min_json_bytes + 1)
    }

    fn scalar(ty: Type, max_size: u64, min_json_bytes: u64) -> Arc<Shape> {
        Arc::new(Shape { ty, max_size, element: None, min_json_bytes })
    }

    fn collection(ty: Type, max_size: u64, element: Arc<Shape>) -> Arc<Shape> {
        Arc::new(Shape { ty, max_size, element: Some(element), min_json_bytes: 2 })
    }

    fn string(node: &Node) -> Arc<Shape> {
        match node.format.as_deref() {
            Some("byte") => Self::scalar(Type::Bytes, bound(node.max_length).unwrap_or(CONTENT_BYTES), 2),
            Some("duration") => Self::scalar(Type::Duration, 32, 3),
            Some("date") => Self::scalar(Type::Timestamp, 12, 12),
            Some("date-time") => Self::scalar(Type::Timestamp, 32, 21),
            _ => {
                let longest_member = node.allowed.iter().map(|member| member.as_str().map_or(0, str::len) as u64).max();
                Self::scalar(Type::String, max_text_bytes(node).or(longest_member).unwrap_or(CONTENT_BYTES), 2)
            }
        }
    }

    fn object(node: &Node, is_resource: bool) -> Arc<Shape> {
        let mut fields = BTreeMap::new();
        let mut min_json_bytes = 2;
        for (name, property) in properties(node, is_resource) {
            let Some(shape) = Self::nested(property) else { continue };
            if property.default.is_none() && node.required.contains(name) {
                min_json_bytes += name.len() as u64 + shape.min_json_bytes + 4;
            }
            if let Some(identifier) = escape(name) {
                fields.insert(identifier, shape);
            }
        }
        Self::scalar(Type::Object(Arc::new(Fields(fields))), 0, min_json_bytes)
    }
}

/// An object's properties, with those that every resource has in place of its own unless it declares them all.
pub(super) fn properties(node: &Node, is_resource: bool) -> BTreeMap<&String, &Node> {
    static RESOURCE: LazyLock<Node> = LazyLock::new(|| {
        let text = || Node { kind: Some(schema::Type::String), ..Node::default() };
        let object = |properties| Node { kind: Some(schema::Type::Object), properties, ..Node::default() };
        let metadata = object([("name".into(), text()), ("generateName".into(), text())].into());
        object([("apiVersion".into(), text()), ("kind".into(), text()), ("metadata".into(), metadata)].into())
    });
    let mut properties: BTreeMap<_, _> = node.properties.iter().collect();
    if is_resource && !declares(node, &RESOURCE) {
        properties.extend(&RESOURCE.properties);
    }
    properties
}

fn declares(node: &Node, wanted: &Node) -> bool {
    let has = |(name, property)| node.properties.get::<String>(name).is_some_and(|own| declares(own, property));
    node.kind == wanted.kind && wanted.properties.iter().all(has)
}

pub(super) fn bound(keyword: Option<i64>) -> Option<u64> {
    keyword.map(|limit| u64::try_from(limit).unwrap_or(0))
}

fn max_text_bytes(node: &Node) -> Option<u64> {
    bound(node.max_length).map(|characters| characters.saturating_mul(BYTES_PER_CHARACTER))
}
