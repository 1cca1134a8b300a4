//! Tells from the CRDs of Cluster API's own kinds that they come from a release which our tables do not have.

use capi_check_schema::Node;

use super::crds::{Crd, Crds};
use super::go_types::{SPECS, Shape};
use super::version::ApiVersion;

impl Crds {
    /// Whether one of them stores an API version, or declares a field, that the newest known release lacks.
    pub fn are_newer_than_our_tables(&self) -> bool {
        SPECS.iter().any(|(kind, spec)| self.get(*kind).is_some_and(|crd| is_newer(crd, *spec)))
    }
}

fn is_newer(crd: &Crd, spec: Shape) -> bool {
    crd.versions().iter().any(|version| match ApiVersion::of(&version.name) {
        Some(ApiVersion::V1Beta1) => false,
        Some(ApiVersion::V1Beta2) => {
            let declared = version.schema().ok().and_then(|schema| schema.root().properties.get("spec"));
            declared.is_some_and(|node| has_other_field(node, spec))
        }
        None => !version.name.starts_with("v1alpha"),
    })
}

fn has_other_field(node: &Node, shape: Shape) -> bool {
    match shape {
        Shape::Struct(_) => node.properties.iter().any(|(name, property)| {
            shape.field(name, ApiVersion::V1Beta2).is_none_or(|field| has_other_field(property, field.shape))
        }),
        _ => node.items.as_deref().zip(shape.element()).is_some_and(|(item, shape)| has_other_field(item, shape)),
    }
}
