//! MachinePool.

use crate::admit::webhooks::defaults::Mutation;
use crate::admit::webhooks::machine;
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::release::Behaviour;
use crate::load::installation::Provider;
use crate::report::codes::admission::INVALID_TAINT;

pub(in crate::admit::webhooks) fn mutate(mutation: &mut Mutation) {
    mutation.label_with_cluster("metadata.labels");
    mutation.prefix_version("spec.template.spec.version");
    if !mutation.is_v1beta2() {
        mutation.fill("spec.minReadySeconds", 0);
        super::fill_ref_namespaces(mutation);
    }
    if !mutation.has(Behaviour::DefaultsPoolLikeDeployment) {
        return mutation.fill("spec.replicas", 1);
    }
    super::fill_replicas(mutation);
    mutation.fill_node_deletion_timeout("spec.template.spec");
}

pub(in crate::admit::webhooks) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    if !validation.require_gate(Provider::Core, "MachinePool", spec.path.clone()) {
        return Ok(());
    }
    super::check_template(validation, &spec)?;
    let machine = spec.object("template.spec")?;
    machine::check_bootstrap(validation, &machine)?;
    if !machine.items("taints")?.is_empty() {
        let issue = machine.issue(&INVALID_TAINT, "taints", "a MachinePool cannot have taints");
        validation.push(issue.help("set them in the bootstrap configuration's nodeRegistration"));
    }
    machine::check_ref_namespaces(validation, &machine)
}
