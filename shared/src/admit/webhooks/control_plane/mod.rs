//! KubeadmControlPlane.

mod coredns;
mod settings;
pub(super) mod template;
mod update;

use serde_json::Value;

use super::defaults::{Mutation, fill};
use super::kubeadm_config;
use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::kinds::KUBEADM_CONTROL_PLANE;
use crate::load::model::Cursor;
use crate::report::codes::admission::INVALID_REPLICAS;

const CLUSTER_CONFIGURATION: &str = "kubeadmConfigSpec.clusterConfiguration";
const ROLLING_UPDATE: &str = "RollingUpdate";

pub(super) fn mutate(mutation: &mut Mutation) {
    mutation.fill("spec.replicas", 1);
    mutation.prefix_version("spec.version");
    kubeadm_config::mutate_spec(mutation, "spec.kubeadmConfigSpec");
    if mutation.is_v1beta2() {
        mutation.fill("spec.rollout.strategy.rollingUpdate.maxSurge", 1);
        // Any other type is overwritten, and so never refused.
        if let Some(Value::Object(strategy)) = mutation.object.at_mut("spec.rollout.strategy") {
            strategy.insert("type".into(), ROLLING_UPDATE.into());
        }
    } else {
        mutation.fill_namespace("spec.machineTemplate.infrastructureRef");
        fill_v1beta1_strategy(mutation.object, "spec.rolloutStrategy");
    }
}

fn fill_v1beta1_strategy(object: &mut Value, dotted: &str) {
    fill(object, &format!("{dotted}.type"), ROLLING_UPDATE);
    if object.at(dotted)["type"] == ROLLING_UPDATE {
        fill(object, &format!("{dotted}.rollingUpdate.maxSurge"), 1);
    }
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    check_replicas(validation, &spec)?;
    check_infrastructure_ref(validation, &spec)?;
    settings::check(validation, &spec)?;
    let has_valid_version = validation.check_version(&spec)?;
    if let Some(old) = validation.old {
        update::check_fixed_fields(validation, &spec, &old["spec"]);
        coredns::check_step(validation, &spec, &old["spec"])?;
        if has_valid_version {
            update::check_version_step(validation, &spec, &old["spec"])?;
        }
    }
    Ok(())
}

fn has_external_etcd(spec: &Value) -> bool {
    spec.at(CLUSTER_CONFIGURATION).has("etcd.external")
}

fn check_replicas(validation: &mut Validation, spec: &Cursor) -> Checked {
    let replicas = spec.integer("replicas")?.unwrap_or(1);
    if replicas <= 0 {
        let issue = spec.issue(&INVALID_REPLICAS, "replicas", "a control plane needs at least one replica");
        validation.push(issue.help("use 1, or 3 to survive the loss of a Machine"));
    } else if replicas % 2 == 0 && !has_external_etcd(spec.value) {
        let message = format!("etcd runs on these Machines, so their number must be odd, not {replicas}");
        let help = format!("use {} or {}", replicas - 1, replicas + 1);
        validation.push(spec.issue(&INVALID_REPLICAS, "replicas", message).help(help));
    }
    Ok(())
}

fn check_infrastructure_ref(validation: &mut Validation, spec: &Cursor) -> Checked {
    let field = validation.owner_field(KUBEADM_CONTROL_PLANE, |it| it.infrastructure);
    let reference = spec.object(field)?;
    for part in [validation.named("apiGroup", "apiVersion"), "kind", "name"] {
        validation.require_text(&reference, part)?;
    }
    if reference.has("namespace") {
        validation.check_same_namespace(spec, field)?;
    }
    Ok(())
}
