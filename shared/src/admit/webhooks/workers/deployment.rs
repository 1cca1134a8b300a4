//! MachineDeployment.

use super::{SELECTOR_LABELS, TEMPLATE_LABELS};
use crate::admit::webhooks::defaults::Mutation;
use crate::admit::webhooks::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::report::codes::admission::INVALID_ROLLOUT_STRATEGY;

const NAME_LABEL: &str = "cluster.x-k8s.io/deployment-name";

pub(in crate::admit::webhooks) fn mutate(mutation: &mut Mutation) {
    super::fill_replicas(mutation);
    let name = mutation.object.str_at("metadata.name").to_owned();
    super::fill_selector(mutation, NAME_LABEL, &name);
    for labels in ["metadata.labels", SELECTOR_LABELS, TEMPLATE_LABELS] {
        mutation.label_with_cluster(labels);
    }
    mutation.prefix_version("spec.template.spec.version");

    let strategy = if mutation.is_v1beta2() { "spec.rollout.strategy" } else { "spec.strategy" };
    mutation.fill(&format!("{strategy}.type"), "RollingUpdate");
    if mutation.object.at(strategy)["type"] == "RollingUpdate" {
        mutation.fill(&format!("{strategy}.rollingUpdate.maxSurge"), 1);
        mutation.fill(&format!("{strategy}.rollingUpdate.maxUnavailable"), 0);
    }
    if !mutation.is_v1beta2() {
        mutation.fill("spec.minReadySeconds", 0);
        mutation.fill("spec.revisionHistoryLimit", 1);
        mutation.fill("spec.progressDeadlineSeconds", 600);
    }
    if mutation.has(Behaviour::DefaultsWorkerRefNamespaces) {
        super::fill_ref_namespaces(mutation);
    }
}

pub(in crate::admit::webhooks) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    validation.check_name_is_label_value();
    super::check_machine_owner(validation, &spec)?;
    let in_flight = validation.named("remediation.maxInFlight", "strategy.remediation.maxInFlight");
    validation.check_count_or_percentage(&INVALID_ROLLOUT_STRATEGY, &spec, in_flight);
    validation.check_rolling_update(&spec)
}
