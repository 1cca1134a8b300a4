//! MachinePool.

use crate::admit::webhooks::defaults::Mutation;
use crate::admit::webhooks::review::{Checked, Review};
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
    if mutation.is_v1beta2() {
        mutation.fill("spec.template.spec.deletion.nodeDeletionTimeoutSeconds", 10);
    } else {
        mutation.fill("spec.template.spec.nodeDeletionTimeout", "10s");
    }
}

pub(in crate::admit::webhooks) fn validate(review: &mut Review) -> Checked {
    let spec = review.at("spec")?;
    if !review.require_gate(Provider::Core, "MachinePool", spec.path.clone()) {
        return Ok(());
    }
    super::check_template(review, &spec)?;
    super::check_bootstrap(review, &spec)?;
    let machine = spec.object("template.spec")?;
    if !machine.items("taints")?.is_empty() {
        let issue = machine.issue(&INVALID_TAINT, "taints", "a MachinePool cannot have taints");
        review.push(issue.help("set them in the bootstrap configuration's nodeRegistration"));
    }
    review.check_same_namespace(&machine, "bootstrap.configRef")?;
    review.check_same_namespace(&machine, "infrastructureRef")
}
