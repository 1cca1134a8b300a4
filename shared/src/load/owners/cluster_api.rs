//! Cluster API's own owners of workers.

use super::{Fields, Matching, OwnerRules, RollsOn};

const WORKER_FIELDS: Fields = Fields {
    version: &["spec.template.spec.version"],
    infrastructure: &["spec.template.spec.infrastructureRef"],
    bootstrap: &["spec.template.spec.bootstrap.configRef"],
    machine_spec: &["spec.template.spec"],
    machine_labels: &["spec.template.metadata.labels"],
    machine_annotations: &["spec.template.metadata.annotations"],
    data_secret: &["spec.template.spec.bootstrap.dataSecretName"],
    failure_domain: &["spec.template.spec.failureDomain"],
    ..Fields::NONE
};

pub(super) static MACHINE_DEPLOYMENT: OwnerRules = OwnerRules {
    matching: Matching::MachineDeployment,
    fields: Fields {
        rollout_after: &["spec.rollout.after", "spec.rolloutAfter"],
        strategy: &["spec.rollout.strategy", "spec.strategy"],
        deletion_order: &["spec.deletion.order", "spec.strategy.rollingUpdate.deletePolicy"],
        remediation: &["spec.remediation", "spec.strategy.remediation"],
        ..WORKER_FIELDS
    },
    rolls_on: RollsOn::Only(&["spec.template.spec.version", "spec.template.spec.failureDomain"]),
    secret_references: &[],
    secret_fields: &[],
};

pub(super) static MACHINE_SET: OwnerRules = OwnerRules {
    matching: Matching::MachineSet,
    fields: Fields { deletion_order: &["spec.deletion.order", "spec.deletePolicy"], ..WORKER_FIELDS },
    rolls_on: RollsOn::Only(&[]),
    secret_references: &[],
    secret_fields: &[],
};

pub(super) static MACHINE_POOL: OwnerRules = OwnerRules {
    matching: Matching::Provider,
    fields: WORKER_FIELDS,
    rolls_on: RollsOn::AnyButInPlace,
    secret_references: &[],
    secret_fields: &[],
};
