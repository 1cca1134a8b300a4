//! MachineSet.

use capi_check_schema::syntax::is_label_value;
use data_encoding::BASE64URL_NOPAD;

use crate::admit::webhooks::defaults::Mutation;
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::release::Behaviour;

const NAME_LABEL: &str = "cluster.x-k8s.io/set-name";

pub(in crate::admit::webhooks) fn mutate(mutation: &mut Mutation) {
    mutation.label_with_cluster("metadata.labels");
    super::fill_replicas(mutation);
    let name = as_label_value(mutation.object.str_at("metadata.name"));
    super::fill_selector(mutation, NAME_LABEL, &name);
    mutation.prefix_version("spec.template.spec.version");
    if !mutation.is_v1beta2() {
        mutation.fill("spec.deletePolicy", "Random");
    }
    if mutation.has(Behaviour::DefaultsWorkerRefNamespaces) {
        super::fill_ref_namespaces(mutation);
    }
}

pub(in crate::admit::webhooks) fn validate(validation: &mut Validation) -> Checked {
    super::check_machine_owner(validation, &validation.at("spec")?)
}

/// A name that is too long for a label is replaced by its 32-bit FNV-1a hash.
fn as_label_value(name: &str) -> String {
    if is_label_value(name) {
        return name.into();
    }
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("hash_{}_z", BASE64URL_NOPAD.encode(&hash.to_be_bytes()))
}
