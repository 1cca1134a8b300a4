//! Objects made from a class's templates, and what of a patched template reaches them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::settings::Section;
use super::{Desired, Generator};
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::Behaviour;
use crate::load::api::go_types::without_empty_spec;
use crate::load::field_error::FieldError;
use crate::load::model::TemplateRef;
use crate::report::codes::topology::PATCH_FAILED;
use crate::topology::blueprint::ClassTemplate;
use crate::topology::failure::Failure;
use crate::topology::role::{Group, Part};

/// What the controller puts back on a control plane after patching, each from the release that has the behaviour.
const KEPT_ON_CONTROL_PLANE: [(&str, Option<Behaviour>); 16] = [
    ("spec.version", None),
    ("spec.replicas", None),
    ("spec.rollout.after", Some(Behaviour::HasTopologyRolloutAfter)),
    ("spec.machineTemplate.metadata", None),
    ("spec.machineTemplate.infrastructureRef", None),
    ("spec.machineTemplate.readinessGates", Some(Behaviour::HasOwnerReadinessGates)),
    ("spec.machineTemplate.taints", Some(Behaviour::TaintsFollowContract)),
    ("spec.machineTemplate.nodeDrainTimeout", None),
    ("spec.machineTemplate.nodeVolumeDetachTimeout", None),
    ("spec.machineTemplate.nodeDeletionTimeout", None),
    ("spec.machineTemplate.spec.infrastructureRef", None),
    ("spec.machineTemplate.spec.readinessGates", None),
    ("spec.machineTemplate.spec.taints", Some(Behaviour::HasOwnerTaints)),
    ("spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds", None),
    ("spec.machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds", None),
    ("spec.machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds", None),
];

const KEPT_METADATA: [&str; 6] = [
    labels::CLUSTER_NAME,
    labels::TOPOLOGY_OWNED,
    labels::TOPOLOGY_DEPLOYMENT_NAME,
    labels::TOPOLOGY_POOL_NAME,
    labels::CLONED_FROM_NAME,
    labels::CLONED_FROM_GROUP_KIND,
];

impl<'r> Generator<'r, '_> {
    /// The object that the template's `spec.template` describes.
    pub(super) fn object_from(self, reference: &TemplateRef, part: Part, name: String) -> Result<Desired<'r>, Failure> {
        let template = self.template(reference)?;
        let inner = template.value.at("spec.template");
        let kind = reference.kind.strip_suffix("Template").unwrap_or(&reference.kind);
        let mut value = json!({"apiVersion": reference.api_version, "kind": kind});
        for field in ["metadata.labels", "metadata.annotations", "spec"].into_iter().filter(|field| inner.has(field)) {
            value.set_at(field, inner.at(field).clone());
        }
        self.stamp(&mut value, reference, name);
        Ok(Desired { template: Some(template), ..Desired::new(part, value) })
    }

    /// The bootstrap or infrastructure object of a group.
    pub(super) fn child_from(self, reference: &TemplateRef, part: Part) -> Result<Desired<'r>, Failure> {
        let name = self.child_name(part);
        if !self.group.rotates(part) {
            return self.object_from(reference, part, name);
        }
        let template = self.template(reference)?;
        let mut value = without_empty_spec(template.value.clone());
        self.stamp(&mut value, reference, name);
        Ok(Desired { template: Some(template), ..Desired::new(part, value) })
    }

    fn stamp(self, object: &mut Value, reference: &TemplateRef, name: String) {
        object.set_at("metadata.name", name.into());
        object.set_at("metadata.namespace", self.inputs.cluster.object.namespace().into());
        merge_into(object, "metadata.labels", &self.own_labels());
        let group_kind = format!("{}.{}", reference.kind, reference.group_kind().group);
        let authorship =
            [(labels::CLONED_FROM_NAME, reference.name.clone()), (labels::CLONED_FROM_GROUP_KIND, group_kind)];
        merge_into(object, "metadata.annotations", &authorship.map(|(key, value)| (key.into(), value)).into());
    }

    /// The labels by which the controller knows the group's objects.
    pub(super) fn own_labels(self) -> BTreeMap<String, String> {
        let worker = match self.group {
            Group::Worker(kind, name) => Some((crate::topology::current_state::name_label(kind), name)),
            _ => None,
        };
        let all = [(labels::CLUSTER_NAME, self.inputs.cluster.name()), (labels::TOPOLOGY_OWNED, "")];
        all.into_iter().chain(worker).map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// How an owner refers to one of its objects.
    pub fn reference_to(self, object: &Value, is_v1beta2: bool) -> Value {
        let (api_version, kind, name) =
            (object.str_at("apiVersion"), object.str_at("kind"), object.str_at("metadata.name"));
        if is_v1beta2 {
            return json!({"apiGroup": crate::base::kinds::Kind::of(api_version, kind).group, "kind": kind, "name": name});
        }
        json!({"apiVersion": api_version, "kind": kind, "name": name, "namespace": self.inputs.cluster.object.namespace()})
    }

    pub(super) fn carry_over(self, object: &mut Desired, mut patched: Value) -> Result<(), Failure> {
        let is_copy = object.is_copy();
        let is_control_plane = self.group == Group::ControlPlane && object.part == Part::Owner;
        let kept = KEPT_ON_CONTROL_PLANE.into_iter().filter(|(field, since)| {
            is_control_plane && since.is_none_or(|behaviour| self.release().has(behaviour)) && object.value.has(field)
        });
        let kept: Vec<_> = kept.map(|(field, _)| (field, object.value.at(field).clone())).collect();
        match (patched.take_at("spec.template.spec"), object.template) {
            (Some(spec), _) => object.value.set_at(if is_copy { "spec.template.spec" } else { "spec" }, spec),
            (None, Some(template)) if self.needs_template_spec() => {
                let message =
                    format!("{} {} has no spec.template.spec", template.reference.kind, template.reference.name);
                let issue = FieldError::new(&PATCH_FAILED, template.reference.path.clone(), message);
                return Err(Failure::in_class(issue.help("a class with patches needs it, even if empty"), Vec::new()));
            }
            (None, _) => {}
        }
        kept.into_iter().for_each(|(field, value)| object.value.set_at(field, value));

        if self.patches_reach_metadata() {
            carry_over_metadata(object, patched);
        }
        Ok(())
    }

    /// The template as the first patch gets it.
    pub(super) fn to_patch(self, object: &Desired, template: &ClassTemplate) -> Value {
        let mut document = template.value.clone();
        if self.patches_reach_metadata() {
            for section in Section::ALL.map(Section::field) {
                if let Some(entries) = object.value["metadata"].get(section) {
                    document.set_at(&format!("{}.{section}", metadata_in_template(object)), entries.clone());
                }
            }
        }
        document
    }

    fn patches_reach_metadata(self) -> bool {
        self.release().has(Behaviour::PatchesReachMetadata) && !self.inputs.blueprint.class().patches.is_empty()
    }

    fn needs_template_spec(self) -> bool {
        self.release().has(Behaviour::PatchNeedsTemplateSpec) && !self.inputs.blueprint.class().patches.is_empty()
    }
}

/// Where its template has the object's own labels and annotations.
fn metadata_in_template(object: &Desired) -> &'static str {
    if object.is_copy() { "metadata" } else { "spec.template.metadata" }
}

fn carry_over_metadata(object: &mut Desired, mut patched: Value) {
    for section in Section::ALL.map(Section::field) {
        if let Some(Value::Object(mut entries)) =
            patched.take_at(&format!("{}.{section}", metadata_in_template(object)))
        {
            let current = &object.value["metadata"][section];
            entries.extend(KEPT_METADATA.iter().filter_map(|key| Some((key.to_string(), current.get(key)?.clone()))));
            object.value["metadata"][section] = entries.into();
        }
        let of_machines = format!("spec.template.metadata.{section}");
        if object.is_copy()
            && let Some(entries) = patched.take_at(&of_machines)
        {
            object.value.set_at(&of_machines, entries);
        }
    }
}

/// Adds labels or annotations, which win over those that are there.
pub(super) fn merge_into(object: &mut Value, field: &str, entries: &BTreeMap<String, String>) {
    if !entries.is_empty() {
        let mut merged = object.at_mut(field).and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
        merged.extend(entries.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
        object.set_at(field, merged.into());
    }
}
