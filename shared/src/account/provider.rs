//! The objects that install a controller, or that act on every Cluster as one does.

use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::base::labels;
use crate::load::before_after::BeforeAfter;
use crate::load::installation::{PROVIDER_KINDS, ProviderName, Role};
use crate::load::manifest::Object;

pub(super) const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

pub(super) fn role_of(object: &Object) -> Option<Role> {
    ProviderName::of(object).map(|name| name.role())
}

pub(super) fn only_kind_of(object: &Object) -> Option<Kind<'static>> {
    ProviderName::of(object)?.only_kind()
}

/// Whether the object is for a provider that may be running, although the old side lacks the object.
pub(super) fn may_run_already(states: BeforeAfter, object: &Object) -> bool {
    let Some(name) = ProviderName::of(object) else { return false };
    let kind = object.group_kind();
    let is_unserved = states.coverages.iter().any(|it| !it.served.contains(&kind.into()));
    let is_absent = states.is_from_manifests() || is_unserved || states.was_listed(kind, object.namespace());
    let mut others = PROVIDER_KINDS.into_iter().chain([object.group_kind()]).flat_map(|it| states.before.of_kind(it));
    !is_absent || others.any(|other| ProviderName::of(other).as_ref() == Some(&name))
}

/// Whether it is a webhook or a policy that rewrites Cluster API's objects. A provider's own go with its version.
pub(super) fn rewrites_cluster_api(object: &Object) -> bool {
    let kind = object.group_kind();
    if kind.group != ADMISSION_GROUP || !kind.name.starts_with("Mutating") {
        return false;
    }
    let value = object.parse();
    let of_webhooks = value.items_at("webhooks").iter().flat_map(|webhook| webhook.items_at("rules"));
    let rules = of_webhooks.chain(value.items_at("spec.matchConstraints.resourceRules"));
    let mut groups = rules.flat_map(|rule| rule.items_at("apiGroups")).filter_map(Value::as_str);
    value.at("metadata.labels").get(labels::PROVIDER).is_none()
        && groups.any(|group| group == "*" || Kind::new(group, "").is_cluster_api())
}
