//! Conversion between v1beta1 and v1beta2, as Cluster API's conversion webhook does it.

mod restore;
mod rule;
mod tables;
#[cfg(test)]
mod tests;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::go_types::{self, KUBEADM_CONFIG};
pub(crate) use super::version::ApiVersion;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::api::crds::Crds;

/// The object in the `target` version. Other kinds, and objects already in that version, come back as they are.
///
/// What v1beta1 cannot hold travels in the conversion-data annotation, which the way back reads and removes.
pub(crate) fn to(mut object: Value, target: ApiVersion, crds: &Crds) -> Value {
    let kind = Kind::of_object(&object);
    let source = ApiVersion::of(object.str_at("apiVersion")).filter(|source| *source != target);
    let (Some(source), Some(shape), Some(table)) = (source, go_types::spec_of(kind), tables::of(kind)) else {
        return object;
    };
    let canonicalise = |object: &mut Value, version| {
        if let Some(spec) = object.get_mut("spec") {
            shape.canonicalise(spec, version);
        }
    };
    canonicalise(&mut object, source);
    if target == ApiVersion::V1Beta1 && table.saves_conversion_data {
        restore::save(&mut object);
    }
    table.rewrite(&mut object, target, crds);
    canonicalise(&mut object, target);
    match (target, object.get_mut("spec")) {
        (ApiVersion::V1Beta1, Some(spec)) => shape.spell_out_v1beta1(spec),
        (ApiVersion::V1Beta1, None) => {}
        (ApiVersion::V1Beta2, _) => restore::recover(&mut object, table, shape),
    }
    object
}

/// Only renames and moves the fields that are there. For a part of an object, such as what one manager owns.
pub(crate) fn fields_to(mut part: Value, kind: Kind, target: ApiVersion, crds: &Crds) -> Value {
    if let Some(table) = tables::of(kind) {
        table.rewrite(&mut part, target, crds);
    }
    part
}

/// A v1beta1 `clusterConfiguration` alone, as a Machine's annotation holds it. `timeoutForControlPlane` is lost.
pub(crate) fn cluster_configuration_to_v1beta2(configuration: Value) -> Value {
    let mut spec = json!({ "clusterConfiguration": configuration });
    KUBEADM_CONFIG.canonicalise(&mut spec, ApiVersion::V1Beta1);
    rule::upgrade(tables::KUBEADM_CONFIG, &mut spec);
    KUBEADM_CONFIG.canonicalise(&mut spec, ApiVersion::V1Beta2);
    spec.take_at("clusterConfiguration").unwrap_or_else(|| json!({}))
}

/// Where a v1beta1 manifest has what v1beta2 has at `path`.
pub(crate) fn path_in_v1beta1(kind: Kind, path: &FieldPath) -> FieldPath {
    let spec = FieldPath::of("spec");
    match (tables::of(kind), path.strip_prefix(&spec)) {
        (Some(table), Some(rest)) => spec.join(&rule::old_path(table.spec, rest)),
        _ => path.clone(),
    }
}
