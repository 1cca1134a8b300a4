//! The kinds that the operator's rules cover, and which rule each follows.

use crate::ocm::release::{Behaviour, OcmRelease};
use crate::ocm::types::{
    CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CONFIG_MAP, CRD, DEPLOYMENT, NAMESPACE, ROLE, ROLE_BINDING, SECRET, SERVICE,
    Type,
};

/// What is compared and written, besides the metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// These fields, whole.
    Fields(&'static [&'static str]),
    Webhooks,
    Deployment,
    Service,
    ConfigMap,
    Secret,
    Role,
    Binding,
    StorageClass,
    CsiDriver,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Handled {
    pub of: Type,
    /// `None` when it cannot be applied.
    pub rule: Option<Rule>,
    pub is_cleaned_up: bool,
}

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const ADMISSION_BETA: &str = "admissionregistration.k8s.io/v1beta1";
const STORAGE: &str = "storage.k8s.io/v1";

pub(super) const ENDPOINTS: Type = Type::namespaced("v1", "Endpoints", "endpoints");
pub(super) const API_SERVICE: Type = Type::global("apiregistration.k8s.io/v1", "APIService", "apiservices");
const POD: Type = Type::namespaced("v1", "Pod", "pods");
const NETWORK_POLICY: Type = Type::namespaced("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies");
const POLICY: Type = Type::global(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies");
const POLICY_BINDING: Type =
    Type::global(ADMISSION, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings");

const METADATA: Rule = Rule::Fields(&[]);
const SPEC: Rule = Rule::Fields(&["spec"]);

const APPLIED_AND_CLEANED: [(Type, Rule); 14] = [
    (Type::global(ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"), Rule::Webhooks),
    (Type::global(ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"), Rule::Webhooks),
    (ENDPOINTS, Rule::Fields(&["subsets"])),
    (NAMESPACE, METADATA),
    (Type::namespaced("v1", "ServiceAccount", "serviceaccounts"), METADATA),
    (SERVICE, Rule::Service),
    (CONFIG_MAP, Rule::ConfigMap),
    (SECRET, Rule::Secret),
    (ROLE, Rule::Role),
    (CLUSTER_ROLE, Rule::Role),
    (ROLE_BINDING, Rule::Binding),
    (CLUSTER_ROLE_BINDING, Rule::Binding),
    (CRD, SPEC),
    (DEPLOYMENT, Rule::Deployment),
];

const ONLY_APPLIED: [(Type, Rule); 8] = [
    (POD, METADATA),
    (Type::namespaced("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"), SPEC),
    (POLICY, SPEC),
    (POLICY_BINDING, SPEC),
    (POLICY.in_version(ADMISSION_BETA), SPEC),
    (POLICY_BINDING.in_version(ADMISSION_BETA), SPEC),
    (Type::global(STORAGE, "StorageClass", "storageclasses"), Rule::StorageClass),
    (Type::global(STORAGE, "CSIDriver", "csidrivers"), Rule::CsiDriver),
];

impl Handled {
    pub fn find(api_version: &str, kind: &str, release: OcmRelease) -> Option<Self> {
        let row = |is_cleaned_up| move |(of, rule)| Self { of, rule: Some(rule), is_cleaned_up };
        let network_policy = Self {
            of: NETWORK_POLICY,
            rule: release.has(Behaviour::AppliesNetworkPolicies).then_some(SPEC),
            is_cleaned_up: release.has(Behaviour::CleansUpNetworkPolicies),
        };
        let others = [network_policy, Self { of: API_SERVICE, rule: None, is_cleaned_up: true }];
        let mut all = APPLIED_AND_CLEANED.map(row(true)).into_iter().chain(ONLY_APPLIED.map(row(false))).chain(others);
        all.find(|it| it.of.api_version == api_version && it.of.kind == kind)
    }

    /// Whether it can be a related resource.
    pub fn is_recorded(self) -> bool {
        self.is_cleaned_up || self.of == POD
    }
}
