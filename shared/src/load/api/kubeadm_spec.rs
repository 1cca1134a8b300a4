//! A KubeadmConfigSpec as the controllers compare it.

use serde_json::Value;

use super::convert::ApiVersion;
use super::go_types::KUBEADM_CONFIG;

/// Rewrites a spec so that two are equal as JSON exactly when Go finds them equal.
///
/// Nulls go, as do zero values, empty structs, lists and maps unless the field is a pointer. `taints: []` stays.
/// Durations and timestamps get one spelling. A field that no supported release has is left as it is.
pub(crate) fn as_go_reads(spec: &mut Value, version: ApiVersion) {
    KUBEADM_CONFIG.canonicalise(spec, version);
}
