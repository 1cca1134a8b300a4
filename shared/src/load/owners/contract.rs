//! What Cluster API's contracts say of any provider's control plane or pool.

use super::{Fields, Matching, OwnerRules, RollsOn};

pub(super) const FIELDS: Fields = Fields {
    version: &["spec.version"],
    infrastructure: &[
        "spec.machineTemplate.spec.infrastructureRef",
        "spec.machineTemplate.infrastructureRef",
        // Providers that are older than the contract's field.
        "spec.infrastructureTemplate",
        "spec.infrastructureRef",
    ],
    machine_spec: &["spec.machineTemplate"],
    machine_labels: &["spec.machineTemplate.metadata.labels"],
    machine_annotations: &["spec.machineTemplate.metadata.annotations"],
    rollout_after: &["spec.rollout.after", "spec.rolloutAfter"],
    ..Fields::NONE
};

pub(super) static RULES: OwnerRules = OwnerRules {
    matching: Matching::Provider,
    fields: FIELDS,
    rolls_on: RollsOn::AnyButInPlace,
    secret_references: &[],
    secret_fields: &[],
};

/// Fields that are never a reason for a rollout, in both API versions.
pub(super) const IN_PLACE: [&str; 13] = [
    "spec.replicas",
    "spec.providerIDList",
    "spec.controlPlaneEndpoint",
    "spec.machineTemplate.metadata",
    "spec.machineTemplate.spec.deletion",
    "spec.machineTemplate.nodeDrainTimeout",
    "spec.machineTemplate.nodeVolumeDetachTimeout",
    "spec.machineTemplate.nodeDeletionTimeout",
    "spec.template.metadata",
    "spec.template.spec.deletion",
    "spec.template.spec.nodeDrainTimeout",
    "spec.template.spec.nodeVolumeDetachTimeout",
    "spec.template.spec.nodeDeletionTimeout",
];
