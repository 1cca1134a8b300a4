//! How a MachineSet's template differs from its MachineDeployment's.

use super::assessment::{explain, field_reason, template_reason, version_reason};
use super::cluster_view::ClusterView;
use crate::base::release::{Behaviour, Release};
use crate::load::diff;
use crate::load::model::Reference;
use crate::load::owners::{Field, MachineOwner};
use crate::report::Reason;
use crate::report::codes::rollout::*;

pub(super) fn template_differences(view: &ClusterView, owner: &MachineOwner, set: &MachineOwner) -> Vec<Reason> {
    let release = view.states.installation.core;
    // From v1beta2 on these two are plain strings, so an empty one is an absent one.
    let text = |field: &Field<Option<String>>| match field.value.as_deref() {
        Some("") if release.has(Behaviour::StoresV1Beta2) => None,
        text => text.map(String::from),
    };
    let mut reasons = Vec::new();
    if text(&set.version) != text(&owner.version) {
        reasons.push(version_reason(owner, set.written(&set.version)));
    }
    let codes = [&BOOTSTRAP_TEMPLATE_CHANGED, &INFRASTRUCTURE_TEMPLATE_CHANGED];
    for ((had, wanted), code) in set.templates().into_iter().zip(owner.templates()).zip(codes) {
        if compared_parts(had, release) != compared_parts(wanted, release) {
            reasons.push(template_reason(view, code, owner, wanted, set.written(had)));
        }
    }
    if set.data_secret.value != owner.data_secret.value {
        let (message, had) = ("the bootstrap data comes from another Secret", set.written(&set.data_secret));
        reasons.push(field_reason(&MACHINE_TEMPLATE_CHANGED, message, owner, &owner.data_secret, had));
    }
    if text(&set.failure_domain) != text(&owner.failure_domain) {
        let (message, had) = ("the failure domain changes", set.written(&set.failure_domain));
        reasons.push(field_reason(&FAILURE_DOMAIN_CHANGED, message, owner, &owner.failure_domain, had));
    }
    if release.has(Behaviour::WholeTemplateCompared) {
        reasons.extend(other_differences(owner, set));
    }
    reasons
}

/// Of a reference's `apiVersion` only the group counts.
fn compared_parts(field: &Field<Option<Reference>>, release: Release) -> Option<impl PartialEq> {
    let reference = field.value.as_ref()?;
    let namespace = if release.has(Behaviour::WholeTemplateCompared) { &*reference.namespace } else { "" };
    Some((reference.identity(), namespace, &reference.pins))
}

fn other_differences(owner: &MachineOwner, set: &MachineOwner) -> Option<Reason> {
    let differences = diff::between(&set.rest_of_machine_spec(), &owner.rest_of_machine_spec());
    let changes: Vec<_> =
        differences.into_iter().map(|it| explain(&owner.resource, &owner.machine_spec.path(), it)).collect();
    (!changes.is_empty()).then(|| Reason {
        changes: changes.into(),
        ..Reason::new(&MACHINE_TEMPLATE_CHANGED, "the Machine template changes")
    })
}
