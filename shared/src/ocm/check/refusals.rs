//! Values that the CRD accepts, and that the API server refuses once they are part of a Deployment.

use std::collections::BTreeSet;

use capi_check_schema::compare_quantities;
use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::{is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};
use serde_json::Value;

use super::pasting;
use crate::load::field_error::FieldError;
use crate::ocm::spec::{Amounts, KlusterletSpec, LocalSecrets, Placement, Toleration, TolerationOperator};
use crate::report::codes::ocm_rules::DEPLOYMENT_REFUSED;

/// The volumes that the agent's pod has in any case.
const OWN_VOLUMES: [&str; 2] = ["hub-kubeconfig", "tmpdir"];

fn refused(path: &FieldPath, cause: &str) -> FieldError {
    let message = format!("the API server refuses the operator's Deployment, which stays as it is: {cause}");
    FieldError::new(&DEPLOYMENT_REFUSED, path.clone(), message)
}

pub(super) fn of_placement(placement: &Placement) -> Vec<FieldError> {
    let selector = &placement.node_selector;
    let labels = selector.iter().filter(|(key, value)| !is_qualified_name(key) || !is_label_value(value));
    let labels = labels.map(|(key, _)| refused(&selector.path.key(key), "this is not a valid label"));
    let tolerations = placement.tolerations.iter().filter_map(|it| Some(refused(&it.path, toleration_fault(it)?)));
    labels.chain(tolerations).collect()
}

fn toleration_fault(toleration: &Toleration) -> Option<&'static str> {
    let (operator, effect) = (&toleration.operator, toleration.effect.text());
    let exists = operator.is(TolerationOperator::Exists);
    // Lt and Gt depend on a feature gate of the cluster.
    if operator.is_none() && !["", "Lt", "Gt"].contains(&operator.text()) {
        Some("a toleration's operator is Equal or Exists")
    } else if toleration.key.is_empty() && !exists {
        Some("a toleration without a key needs the operator Exists")
    } else if exists && !toleration.taint_value.is_empty() {
        Some("a toleration with the operator Exists has no value")
    } else if !["", "NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect) {
        Some("a toleration's effect is NoSchedule, PreferNoSchedule or NoExecute")
    } else if toleration.seconds.is_set() && effect != "NoExecute" {
        Some("tolerationSeconds needs the effect NoExecute")
    } else {
        None
    }
}

pub(super) fn of_amounts(amounts: &Amounts) -> Vec<FieldError> {
    let text = |amount: &Value| amount.as_str().map_or_else(|| amount.to_string(), String::from);
    let mut faults = Vec::new();
    for (name, request) in amounts.requests.as_object().into_iter().flatten() {
        if compare_quantities(&text(request), &text(&amounts.limits[name])).is_some_and(|order| order.is_gt()) {
            faults.push(refused(&amounts.requests.path.key(name), "the request is above the limit"));
        }
    }
    if !amounts.claims.is_empty() {
        faults.push(refused(&amounts.claims.path, "the pod has no resourceClaims that a claim could name"));
    }
    faults
}

pub(super) fn of_host_alias(spec: &KlusterletSpec) -> Option<FieldError> {
    let name = &spec.hub_alias.hostname;
    if !name.is_empty() && !is_dns_subdomain(name) {
        return Some(refused(&name.path, "a host alias is a DNS name in lower case"));
    }
    pasting::plain(&name.path, name)
}

/// Each Secret's name also names its volume.
pub(super) fn of_bootstrap_secrets(local: &LocalSecrets) -> Vec<FieldError> {
    let mut volumes = BTreeSet::from(OWN_VOLUMES);
    let mut faults = Vec::new();
    for name in local.secrets.iter().map(|secret| &secret.name) {
        if !is_dns_label(name) {
            faults.push(refused(&name.path, "the Secret's name becomes a volume's, which must be a DNS label"));
        } else if !volumes.insert(name.text()) {
            faults.push(refused(&name.path, "the Secret's name becomes a volume's, and the pod has that one already"));
        } else {
            faults.extend(pasting::plain(&name.path, name));
        }
    }
    faults
}
