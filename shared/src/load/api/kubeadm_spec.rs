//! A KubeadmConfigSpec as the controllers compare it.

use serde_json::Value;

use super::go_types::KUBEADM_CONFIG;
use super::version::ApiVersion;
use crate::base::json::Json;

/// Rewrites a spec so that two are equal as JSON exactly when Go finds them equal.
///
/// Nulls go, as do zero values, empty structs, lists and maps unless the field is a pointer. `taints: []` stays.
/// Durations and timestamps get one spelling. A field that no supported release has is left as it is.
pub(crate) fn as_go_reads(spec: &mut Value, version: ApiVersion) {
    KUBEADM_CONFIG.canonicalise(spec, version);
}

/// Fills in what v1beta1's webhooks stored. Later releases do so before they compare, so that no Machine goes for it.
pub(crate) fn apply_former_defaults(spec: &mut Value) {
    spec.set_if_absent("format", "cloud-config".into());
    spec.set_if_absent("initConfiguration.nodeRegistration.imagePullPolicy", "IfNotPresent".into());
    spec.set_if_absent("joinConfiguration.nodeRegistration.imagePullPolicy", "IfNotPresent".into());
    if let Some(exec) = spec.at_mut("joinConfiguration.discovery.file.kubeConfig.user.exec") {
        exec.set_if_absent("apiVersion", "client.authentication.k8s.io/v1".into());
    }
}
