//! The kubeadm providers.

use super::{Fields, Matching, OwnerRules, RollsOn, contract};

pub(super) static CONTROL_PLANE: OwnerRules = OwnerRules {
    matching: Matching::KubeadmControlPlane,
    fields: Fields {
        configuration: &["spec.kubeadmConfigSpec"],
        certificates_expiry_days: &[
            "spec.rollout.before.certificatesExpiryDays",
            "spec.rolloutBefore.certificatesExpiryDays",
        ],
        strategy: &["spec.rollout.strategy", "spec.rolloutStrategy"],
        remediation: &["spec.remediation", "spec.remediationStrategy"],
        ..contract::FIELDS
    },
    rolls_on: RollsOn::Only(&["spec.version", "spec.kubeadmConfigSpec"]),
    secret_references: &["contentFrom.secret.name", "passwdFrom.secret.name"],
    secret_fields: &["passwd", "certificateKey", "tlsBootstrapToken"],
};
