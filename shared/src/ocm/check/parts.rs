//! Which objects are parts of Open Cluster Management, as far as they tell by themselves.

use super::container::Container;
use super::operator::DEFAULT_NAMESPACE;
use super::registration::HUB_SECRET;
use super::stored;
use crate::base::kinds::{self, OCM_DOMAIN};
use crate::load::manifest::Object;
use crate::ocm::types::OcmRole;

/// Whether it is of one of OCM's kinds, defines one, lies in one of its namespaces, or is read by its operator.
pub(crate) fn is_part(object: &Object) -> bool {
    let (kind, name) = (object.group_kind(), object.name());
    match kind {
        _ if kind.is_cluster_api() => false,
        // Outside the hosted modes, every namespace that the operator makes starts as its own does.
        _ if kind.is_ocm() || object.namespace().starts_with(DEFAULT_NAMESPACE) => true,
        kinds::NAMESPACE => name.starts_with(DEFAULT_NAMESPACE),
        kinds::CRD => name.ends_with(OCM_DOMAIN),
        kinds::SECRET if name == HUB_SECRET => true,
        _ => stored::bears_on_any(object),
    }
}

/// The kind of resource whose operator this Deployment runs.
pub(super) fn operated_by(object: &Object) -> Option<OcmRole> {
    let runs = |role: &OcmRole| object.is(kinds::DEPLOYMENT) && Container::of_operator(object, *role).is_some();
    OcmRole::ALL.into_iter().find(runs)
}
