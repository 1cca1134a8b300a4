//! Owners of Machines, read into one typed form by the one table that knows each provider's fields.

mod autoscaler;
mod cluster_api;
mod contract;
mod desired;
mod field_types;
mod health_check;
mod hold;
mod kubeadm;
mod owner;
pub(crate) mod planes;
mod route;
mod secret_needs;

pub(crate) use autoscaler::{AutoscalerBounds, NotANumber};
pub(crate) use desired::{ClusterKey, DesiredOwner, DesiredOwners, OwnerRole, UnseenSize};
pub(crate) use field_types::{wrong_type_in_metadata, wrong_type_in_references};
pub(crate) use health_check::{HealthCheck, Symptom, Test};
pub(crate) use hold::{Hold, LiftedHold, PreflightCheck, Stops};
pub(crate) use owner::{Amount, DeletionOrder, Field, MachineOwner, contested_replicas, replicas_issue};
pub(crate) use route::{Leg, Route};
pub(crate) use secret_needs::SecretNeed;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::diff;

/// One row a kind. An owner of any other kind is read by [`contract::RULES`].
static TABLE: &[(Kind, &OwnerRules)] = &[
    (crate::base::kinds::MACHINE_DEPLOYMENT, &cluster_api::MACHINE_DEPLOYMENT),
    (crate::base::kinds::MACHINE_SET, &cluster_api::MACHINE_SET),
    (crate::base::kinds::MACHINE_POOL, &cluster_api::MACHINE_POOL),
    (crate::base::kinds::KUBEADM_CONTROL_PLANE, &kubeadm::CONTROL_PLANE),
    (crate::base::kinds::RKE2_CONTROL_PLANE, &planes::rke2::CONTROL_PLANE),
    (crate::base::kinds::K3S_CONTROL_PLANE, &planes::k3s::CONTROL_PLANE),
    (crate::base::kinds::CK8S_CONTROL_PLANE, &planes::ck8s::CONTROL_PLANE),
    (crate::base::kinds::TALOS_CONTROL_PLANE, &planes::talos::CONTROL_PLANE),
    (crate::base::kinds::K0S_CONTROL_PLANE, &planes::k0s::CONTROL_PLANE),
];

/// A field's path in each API version, the newest first. Empty when the kind has no such field.
pub(crate) type Spellings = &'static [&'static str];

pub(crate) struct OwnerRules {
    pub matching: Matching,
    pub fields: Fields,
    /// The edits that replace Machines, beside another template.
    rolls_on: RollsOn,
    /// Where a Machine's configuration names a Secret that it takes content from, below any of its lists.
    secret_references: &'static [&'static str],
    /// The names of fields in that configuration that hold a secret.
    secret_fields: &'static [&'static str],
}

/// How an owner tells that a Machine is outdated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Matching {
    KubeadmControlPlane,
    /// Another provider's control plane with Machines.
    ControlPlane(&'static planes::PlaneRules),
    MachineDeployment,
    /// It never does.
    MachineSet,
    /// By rules that we do not have.
    Provider,
}

enum RollsOn {
    Only(&'static [&'static str]),
    AnyButInPlace,
}

pub(crate) struct Fields {
    version: Spellings,
    pub infrastructure: Spellings,
    pub bootstrap: Spellings,
    /// The bootstrap configuration, of an owner that holds it itself.
    configuration: Spellings,
    /// What it makes each Machine's spec from.
    machine_spec: Spellings,
    machine_labels: Spellings,
    machine_annotations: Spellings,
    data_secret: Spellings,
    failure_domain: Spellings,
    pub rollout_after: Spellings,
    pub certificates_expiry_days: Spellings,
    pub strategy: Spellings,
    deletion_order: Spellings,
    /// How it paces and repeats the remediation of unhealthy Machines.
    remediation: Spellings,
}

impl Fields {
    const NONE: Self = Self {
        version: &[],
        infrastructure: &[],
        bootstrap: &[],
        configuration: &[],
        machine_spec: &[],
        machine_labels: &[],
        machine_annotations: &[],
        data_secret: &[],
        failure_domain: &[],
        rollout_after: &[],
        certificates_expiry_days: &[],
        strategy: &[],
        deletion_order: &[],
        remediation: &[],
    };
}

impl OwnerRules {
    pub fn of(kind: Kind) -> &'static Self {
        TABLE.iter().find(|(listed, _)| *listed == kind).map_or(&contract::RULES, |(_, rules)| rules)
    }

    pub fn plane(&self) -> Option<&'static planes::PlaneRules> {
        if let Matching::ControlPlane(rules) = self.matching { Some(rules) } else { None }
    }

    /// Whether it is a control plane whose Machines we have the rules for.
    pub fn is_plane_with_machines(&self) -> bool {
        matches!(self.matching, Matching::KubeadmControlPlane | Matching::ControlPlane(_))
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        TABLE.iter().map(|(_, rules)| *rules).chain([&contract::RULES])
    }

    /// Whether an edit of the owner itself, from `old` to `new`, may replace its Machines.
    pub fn rolls(&self, old: &Value, new: &Value) -> bool {
        match self.rolls_on {
            RollsOn::Only(fields) => fields.iter().any(|field| !diff::equal(old.at(field), new.at(field))),
            RollsOn::AnyButInPlace => !diff::equal(&rolling_part(old), &rolling_part(new)),
        }
    }
}

/// The control planes that have a row. They are found by their kind, and others only through a Cluster's reference.
pub(crate) fn control_plane_kinds() -> impl Iterator<Item = Kind<'static>> {
    TABLE.iter().map(|(kind, _)| *kind).filter(|kind| !kind.owns_workers())
}

/// The spec of an owner or of a pool's part, without what Cluster API's contracts keep out of any rollout.
pub(crate) fn rolling_part(object: &Value) -> Value {
    let mut part = Value::from_iter([("spec", object["spec"].clone())]);
    for field in contract::IN_PLACE {
        part.take_at(field);
    }
    part
}

/// Whether some owner refers to its templates in a field of this name.
pub(crate) fn is_template_field(name: &str) -> bool {
    let mut paths =
        OwnerRules::all().flat_map(|rules| rules.fields.infrastructure.iter().chain(rules.fields.bootstrap));
    paths.any(|path| path.rsplit('.').next() == Some(name))
}

pub(crate) fn is_secret_field(name: &str) -> bool {
    OwnerRules::all().any(|rules| rules.secret_fields.contains(&name))
}

/// The Secrets that the configurations anywhere in `value` take content from.
pub(crate) fn secrets_named_in(value: &Value) -> Vec<String> {
    let mut references: Vec<_> = OwnerRules::all().flat_map(|rules| rules.secret_references).copied().collect();
    references.sort_unstable();
    references.dedup();
    named_in(value, &references)
}

pub(crate) fn config_maps_named_in(value: &Value) -> Vec<String> {
    named_in(value, planes::CONFIG_MAP_REFERENCES)
}

fn named_in(value: &Value, references: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        names.extend(references.iter().filter_map(|reference| value.at(reference).as_str()).map(String::from));
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ => {}
        }
    }
    names
}
