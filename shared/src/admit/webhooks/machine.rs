//! Machine, and the rules for a Machine's spec that its owners apply to their templates.

use super::defaults::Mutation;
use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::kinds::MACHINE_POOL;
use crate::base::labels;
use crate::load::installation::Provider;
use crate::load::model::Cursor;
use crate::report::codes::admission::{INVALID_TAINT, MISSING_FIELD};

const CONTROL_PLANE_TAINT: &str = "node-role.kubernetes.io/control-plane";

pub(super) fn mutate(mutation: &mut Mutation) {
    mutation.label_with_cluster("metadata.labels");
    mutation.prefix_version("spec.version");
    mutation.fill_node_deletion_timeout("spec");
    if !mutation.is_v1beta2() {
        fill_ref_namespaces(mutation, "spec");
    }
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    let metadata = &validation.object["metadata"];
    let has_label = |key: &str| metadata["labels"].get(key).is_some();
    let has_pool_owner = metadata.items_at("ownerReferences").iter().any(|owner| owner["kind"] == MACHINE_POOL.name);
    // The pool has the bootstrap configuration of its Machines.
    if !has_label(labels::POOL_NAME) && !has_pool_owner {
        check_bootstrap(validation, &spec)?;
    }
    check_ref_namespaces(validation, &spec)?;
    validation.check_cluster_name_is_kept();
    if spec.has("version") {
        validation.check_version(&spec)?;
    }
    if !has_label(labels::CONTROL_PLANE) {
        check_worker_taints(validation, &spec)?;
    }
    validation.check_taints(Provider::Core, &spec)
}

/// `dotted` leads to the Machine's spec.
pub(super) fn fill_ref_namespaces(mutation: &mut Mutation, dotted: &str) {
    mutation.fill_namespace(&format!("{dotted}.bootstrap.configRef"));
    mutation.fill_namespace(&format!("{dotted}.infrastructureRef"));
}

pub(super) fn check_ref_namespaces(validation: &mut Validation, spec: &Cursor) -> Checked {
    validation.check_same_namespace(spec, "bootstrap.configRef")?;
    validation.check_same_namespace(spec, "infrastructureRef")
}

pub(super) fn check_bootstrap(validation: &mut Validation, spec: &Cursor) -> Checked {
    let bootstrap = spec.object("bootstrap")?;
    if !bootstrap.has("configRef") && !bootstrap.has("dataSecretName") {
        let issue = bootstrap.issue(&MISSING_FIELD, "", "there is no source of bootstrap data");
        validation.push(issue.help("add configRef or dataSecretName"));
    }
    Ok(())
}

pub(super) fn check_worker_taints(validation: &mut Validation, spec: &Cursor) -> Checked {
    for taint in spec.items("taints")?.iter().filter(|taint| taint.value["key"] == CONTROL_PLANE_TAINT) {
        let issue = taint.issue(&INVALID_TAINT, "key", "a worker may not have the control plane's taint");
        validation.push(issue.help("use a key of your own, such as example.com/dedicated"));
    }
    Ok(())
}
