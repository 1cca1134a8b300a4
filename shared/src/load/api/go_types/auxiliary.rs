//! Cluster API's kinds that make no Machine. We neither convert them nor run their webhooks.

use serde_json::json;

use super::Shape::{self, *};
use super::bounds::*;
use super::machines::{CONTRACT_REF, SELECTOR};
use super::structs;
use crate::base::kinds::{ADDONS_GROUP, EXTENSION_CONFIG, IPAM_GROUP, Kind, MACHINE_DRAIN_RULE};
use crate::base::release::Behaviour::{self, *};
use crate::load::api::version::ApiVersion::{V1Beta1, V1Beta2};

/// In the structs, `V1Beta1` stands for every version before v1beta2.
pub(super) struct Auxiliary {
    pub kind: Kind<'static>,
    pub versions: &'static [&'static str],
    pub spec: Shape,
    pub since: Option<Behaviour>,
}

const BETAS: &[&str] = &["v1beta1", "v1beta2"];

const fn auxiliary(kind: Kind<'static>, versions: &'static [&'static str], spec: Shape) -> Auxiliary {
    Auxiliary { kind, versions, spec, since: None }
}

pub(super) static AUXILIARIES: [Auxiliary; 7] = [
    auxiliary(Kind::new(ADDONS_GROUP, "ClusterResourceSet"), BETAS, RESOURCE_SET),
    auxiliary(Kind::new(ADDONS_GROUP, "ClusterResourceSetBinding"), BETAS, RESOURCE_SET_BINDING),
    auxiliary(EXTENSION_CONFIG, &["v1alpha1", "v1beta2"], EXTENSION),
    auxiliary(Kind::new(IPAM_GROUP, "IPAddress"), &["v1alpha1", "v1beta1", "v1beta2"], ADDRESS),
    auxiliary(Kind::new(IPAM_GROUP, "IPAddressClaim"), &["v1alpha1"], FROM_POOL),
    auxiliary(Kind::new(IPAM_GROUP, "IPAddressClaim"), BETAS, ADDRESS_CLAIM),
    Auxiliary { since: Some(HasDrainRules), ..auxiliary(MACHINE_DRAIN_RULE, BETAS, DRAIN_RULE) },
];

const NO_REPEATS: Bound =
    rule("self.all(a, self.filter(b, a == b).size() == 1)", "no entry may be listed twice").when(HasSizeBounds);

structs! {
    RESOURCE_SET {
        clusterSelector: SELECTOR => atomic [REQUIRED, EMPTY],
        resources: List(&RESOURCE) => [REQUIRED.only(V1Beta2), items(100)],
        strategy: Text => [one_of(&["ApplyOnce", "Reconcile"])],
    }
    RESOURCE {
        kind: Text => [REQUIRED, one_of(&["Secret", "ConfigMap"])],
        name: Text => [REQUIRED, NOT_EMPTY, length(253)],
    }
    RESOURCE_SET_BINDING {
        clusterName: Text => [REQUIRED.only(V1Beta2), length(63)],
        bindings: List(&BINDING) => [items(100), EMPTY],
    }
    BINDING {
        clusterResourceSetName: Text => [REQUIRED, length(253)],
        resources: List(&BOUND_RESOURCE) => [items(100), EMPTY],
    }
    BOUND_RESOURCE includes RESOURCE { applied: Flag => [REQUIRED], hash: Text => [length(256)], lastAppliedTime: Time }

    EXTENSION {
        clientConfig: CLIENT => [REQUIRED],
        namespaceSelector: SELECTOR => pointer atomic,
        settings: Map(&Text),
    }
    CLIENT { url: Text => [length(512)], service: SERVICE, caBundle: Text => [length(51_200), BASE64] }
    SERVICE {
        namespace: Text => [REQUIRED, length(63)],
        name: Text => [REQUIRED, length(63)],
        path: Text => [length(512)],
        port: Integer,
    }

    FROM_POOL {
        poolRef: POOL_REF => only(V1Beta1) atomic [REQUIRED],
        poolRef: CONTRACT_REF => only(V1Beta2) [REQUIRED],
    }
    POOL_REF { apiGroup: Text, kind: Text => [REQUIRED], name: Text => [REQUIRED] }
    ADDRESS_CLAIM includes FROM_POOL { clusterName: Text => since(HasAddressClaimCluster) [length(63)] }
    ADDRESS includes FROM_POOL {
        claimRef: LOCAL_REF => only(V1Beta1) atomic [REQUIRED],
        claimRef: CLAIM_REF => only(V1Beta2) [REQUIRED],
        address: Text => [REQUIRED, length(39)],
        prefix: Integer => [REQUIRED, INT64.only(V1Beta1), between(0, 128).only(V1Beta2)],
        gateway: Text => [length(39)],
    }
    LOCAL_REF { name: Text => [default(|| json!("")).when(DefaultsLocalReferenceName)] }
    CLAIM_REF { name: Text => [REQUIRED, length(253), SUBDOMAIN] }

    DRAIN_RULE {
        drain: DRAIN => [REQUIRED],
        machines: List(&MACHINES) => [items(32).early(), NOT_EMPTY, NOT_EMPTY.per_item(), NO_REPEATS],
        pods: List(&PODS) => [items(32).early(), NOT_EMPTY, NOT_EMPTY.per_item(), NO_REPEATS],
    }
    DRAIN {
        behavior: Text => [
            REQUIRED,
            one_of(&["Drain", "Skip"]),
            one_of(&["Drain", "Skip", "WaitCompleted"]).when(DrainCanWaitForCompletion),
        ],
        order: Integer,
    }
    MACHINES { selector: SELECTOR => pointer atomic, clusterSelector: SELECTOR => pointer atomic }
    PODS { selector: SELECTOR => pointer atomic, namespaceSelector: SELECTOR => pointer atomic }
}
