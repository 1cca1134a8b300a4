//! Cluster API's admission webhooks, one file a kind.
//!
//! Objects arrive in the API version that the release's webhooks work on. CRD schemas are not this module's concern.

mod class;
mod class_compatibility;
mod cluster;
mod context;
mod control_plane;
mod defaults;
mod discovery;
mod health_check;
mod kubeadm_config;
mod label_selector;
mod machine;
mod naming;
mod provider;
mod provider_planes;
mod rules;
#[cfg(test)]
mod tests;
mod validation;
mod workers;

pub(crate) use class::builtins::admitted_by as admitted_builtins;
pub(crate) use context::{ClassEntry, Context};

use serde_json::Value;

use crate::base::kinds::{self, Kind};
use crate::base::release::Behaviour;
use crate::load::api::convert::ApiVersion;
use crate::load::api::go_types;
use crate::load::field_error::FieldError;
use defaults::Mutation;
use validation::{Checked, Validation};

/// The two webhooks of one kind.
struct Webhooks {
    kind: Kind<'static>,
    mutate: fn(&mut Mutation),
    validate: fn(&mut Validation) -> Checked,
}

const fn webhooks(
    kind: Kind<'static>,
    mutate: fn(&mut Mutation),
    validate: fn(&mut Validation) -> Checked,
) -> Webhooks {
    Webhooks { kind, mutate, validate }
}

const RKE2_CONFIG_TEMPLATE: Kind = Kind::new(kinds::BOOTSTRAP_GROUP, "RKE2ConfigTemplate");
const RKE2_CONTROL_PLANE_TEMPLATE: Kind = Kind::new(kinds::CONTROL_PLANE_GROUP, "RKE2ControlPlaneTemplate");

static WEBHOOKS: &[Webhooks] = &[
    webhooks(kinds::CLUSTER, cluster::mutate, cluster::validate),
    webhooks(kinds::CLUSTER_CLASS, class::mutate, class::validate),
    webhooks(kinds::KUBEADM_CONTROL_PLANE, control_plane::mutate, control_plane::validate),
    webhooks(kinds::KUBEADM_CONTROL_PLANE_TEMPLATE, control_plane::template::mutate, control_plane::template::validate),
    webhooks(kinds::KUBEADM_CONFIG, kubeadm_config::mutate, kubeadm_config::validate),
    webhooks(kinds::KUBEADM_CONFIG_TEMPLATE, kubeadm_config::mutate_template, kubeadm_config::validate_template),
    webhooks(kinds::MACHINE_DEPLOYMENT, workers::deployment::mutate, workers::deployment::validate),
    webhooks(kinds::MACHINE_SET, workers::set::mutate, workers::set::validate),
    webhooks(kinds::MACHINE_POOL, workers::pool::mutate, workers::pool::validate),
    webhooks(kinds::MACHINE, machine::mutate, machine::validate),
    webhooks(kinds::MACHINE_HEALTH_CHECK, health_check::mutate, health_check::validate),
    webhooks(kinds::RKE2_CONTROL_PLANE, provider_planes::mutate_rke2, provider_planes::validate_rke2),
    webhooks(RKE2_CONTROL_PLANE_TEMPLATE, provider_planes::leave_alone, provider_planes::validate_rke2_template),
    webhooks(RKE2_CONFIG_TEMPLATE, provider_planes::mutate_rke2_config_template, provider_planes::admit),
    webhooks(kinds::K3S_CONTROL_PLANE, provider_planes::mutate, provider_planes::admit),
    webhooks(kinds::TALOS_CONTROL_PLANE, provider_planes::mutate, provider_planes::validate_talos),
    webhooks(kinds::K0S_CONTROL_PLANE, provider_planes::mutate, provider_planes::validate_k0s),
];

/// These have a mutating webhook only with [`Behaviour::MutatesEveryKind`].
const ONLY_VALIDATED: [Kind; 3] = [kinds::CLUSTER_CLASS, kinds::KUBEADM_CONFIG, kinds::KUBEADM_CONTROL_PLANE_TEMPLATE];

fn webhooks_of(kind: Kind) -> Option<&'static Webhooks> {
    WEBHOOKS.iter().find(|webhooks| webhooks.kind == kind)
}

impl Context<'_> {
    /// Whether objects of the kind go through a mutating webhook that we know.
    pub fn mutates(&self, kind: Kind) -> bool {
        let release = self.installation.release_for(kind.group);
        webhooks_of(kind).is_some() && (release.has(Behaviour::MutatesEveryKind) || !ONLY_VALIDATED.contains(&kind))
    }

    /// Runs the mutating webhook of the object's kind, if it has one. An error among the issues refuses the object.
    pub fn mutate(&self, object: &mut Value, old: Option<&Value>) -> Vec<FieldError> {
        let Some(webhooks) = webhooks_of(Kind::of_object(object)) else { return Vec::new() };
        let release = self.installation.release_for(webhooks.kind.group);
        let mut mutation = Mutation::new(self, release, object, old);
        (webhooks.mutate)(&mut mutation);
        let issues = mutation.issues;
        if release.has(Behaviour::WebhooksReserialise) {
            go_types::round_trip_v1beta1(object);
        }
        issues
    }

    /// Runs the validating webhook on an object that has been through [`Self::mutate`].
    pub fn validate(&self, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
        let Some(webhooks) = webhooks_of(Kind::of_object(object)) else {
            return provider::refusals(self.installation, object, old);
        };
        let release = self.installation.release_for(webhooks.kind.group);
        let decode = |object: &Value| go_types::decoded(object, ApiVersion::stored_by(release));
        let (object, old) = (decode(object), old.map(decode));
        let mut validation = Validation::new(self, release, &object, old.as_ref());
        if let Err(fault) = (webhooks.validate)(&mut validation) {
            validation.push(fault);
        }
        validation.issues
    }
}
