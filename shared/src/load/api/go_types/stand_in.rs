//! Schemas made from the tables, which stand in for the CRDs of Cluster API's own kinds.

use std::collections::HashMap;
use std::sync::Arc;

use capi_check_schema::{AdditionalProperties, Dialect, ListType, MapType, Node, Schema, Type};
use parking_lot::RwLock;

use super::auxiliary::AUXILIARIES;
use super::bounds::{Bound, REQUIRED};
use super::{Field, SPECS, Shape};
use crate::base::kinds::{self, Kind};
use crate::base::release::{Behaviour, Release};
use crate::load::api::version::ApiVersion;

/// An object of any other kind needs a spec in v1beta2.
pub(super) const SPEC_IS_OPTIONAL: [Kind; 3] =
    [kinds::KUBEADM_CONFIG, kinds::KUBEADM_CONFIG_TEMPLATE, kinds::KUBEADM_CONTROL_PLANE_TEMPLATE];

type Key = (Kind<'static>, &'static str, Release);

#[derive(Debug, Default)]
pub(crate) struct StandIns(RwLock<HashMap<Key, Arc<Schema>>>);

/// One of Cluster API's own kinds in one API version.
struct Resource {
    kind: Kind<'static>,
    version: &'static str,
    spec: Shape,
    since: Option<Behaviour>,
}

impl StandIns {
    /// `version` is without the group: `v1beta2`.
    pub(crate) fn get(&self, kind: Kind, version: &str, release: Release) -> Option<Arc<Schema>> {
        let resource = resources(kind).find(|resource| resource.version == version)?;
        let key = (resource.kind, resource.version, release);
        if let Some(schema) = self.0.read().get(&key) {
            return Some(schema.clone());
        }
        let schema = Arc::new(Schema::new(resource.root(release), Dialect::Resource));
        Some(self.0.write().entry(key).or_insert(schema).clone())
    }
}

/// The API versions in which a release serves the kind, when that is one of Cluster API's own.
pub(crate) fn served_versions(kind: Kind, release: Release) -> Option<Vec<&'static str>> {
    resources(kind).next()?;
    let is_served = |resource: &Resource| {
        resource.column() <= ApiVersion::stored_by(release) && resource.since.is_none_or(|it| release.has(it))
    };
    Some(resources(kind).filter(is_served).map(|resource| resource.version).collect())
}

fn resources(kind: Kind) -> impl Iterator<Item = Resource> {
    let converted = SPECS.iter().filter(move |(known, _)| *known == kind).flat_map(|&(kind, spec)| {
        [ApiVersion::V1Beta1, ApiVersion::V1Beta2].map(|it| Resource { kind, version: it.as_str(), spec, since: None })
    });
    let auxiliary = AUXILIARIES.iter().filter(move |row| row.kind == kind).flat_map(|row| {
        row.versions.iter().map(|&version| Resource { kind: row.kind, version, spec: row.spec, since: row.since })
    });
    converted.chain(auxiliary)
}

impl Resource {
    /// The version under which the tables describe it.
    fn column(&self) -> ApiVersion {
        ApiVersion::of(self.version).unwrap_or(ApiVersion::V1Beta1)
    }

    fn root(&self, release: Release) -> Node {
        let version = self.column();
        let needs_spec = match version {
            ApiVersion::V1Beta1 => self.kind == kinds::MACHINE_DRAIN_RULE,
            ApiVersion::V1Beta2 => !SPEC_IS_OPTIONAL.contains(&self.kind),
        };
        let mut root = Node::default();
        root.kind = Some(Type::Object);
        let spec = Field::new("spec", self.spec).bounded(if needs_spec { &[REQUIRED] } else { &[] });
        add_property(&mut root, &spec, version, release);
        root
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
        Shape::Integer => made.format = Some("int32".into()),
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
                add_property(&mut made, field, version, release);
            }
        }),
        Shape::Text | Shape::Flag | Shape::Duration => {}
    }
    made
}

fn add_property(parent: &mut Node, field: &Field, version: ApiVersion, release: Release) {
    let mut made = node(field.shape, version, release);
    let is_struct = matches!(field.shape, Shape::Struct(_));
    if field.atomic || field.atomic_until.is_some_and(|behaviour| !release.has(behaviour)) {
        made.map_type = if is_struct { MapType::Atomic } else { MapType::default() };
        made.list_type = ListType::Atomic;
        made.list_map_keys.clear();
    }
    // v1beta2 refuses an empty struct wherever Go could not tell it from an absent one.
    if is_struct && version == ApiVersion::V1Beta2 && !field.pointer.include(version) && made.required.is_empty() {
        made.min_properties = Some(1);
    }
    let bounds = || field.bounds.iter().filter(|bound| bound.holds(version, release));
    bounds().for_each(|bound| bound.apply(&mut made, version));
    if bounds().any(Bound::requires_field) {
        parent.required.push(field.name.into());
    }
    parent.properties.insert(field.name.into(), made);
}
