//! Whether a Cluster has reached the version that its stored topology asks for.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::VERSION;
use crate::admit::webhooks::rules::some_of;
use crate::admit::webhooks::validation::Validation;
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL};
use crate::base::labels::{PENDING_HOOKS, TOPOLOGY_OWNED, is_upgrade_under_way};
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{KubernetesVersion, Reference, Requirement};
use crate::report::codes::admission::UPGRADE_IN_PROGRESS;
use crate::report::codes::variables::NOT_CHECKED;

pub(super) fn check_has_finished(validation: &mut Validation, old: &Value, version: &KubernetesVersion) {
    let mut waits = Vec::new();
    let is_under_way = validation.annotation(PENDING_HOOKS).is_some_and(is_upgrade_under_way);
    if validation.has(Behaviour::PendingUpgradeHookBlocksVersion) && is_under_way {
        waits.push("the AfterClusterUpgrade hook is pending".into());
    }
    waits.extend(control_plane_wait(validation, old, version));
    let members = validation.context.state.of_cluster(validation.namespace(), old.str_at("metadata.name"));
    let workers = members.iter().filter(|it| it.is(MACHINE_DEPLOYMENT) || it.is(MACHINE_POOL));
    for worker in workers.filter(|it| it.metadata()["labels"][TOPOLOGY_OWNED] == "") {
        let spec = worker.spec();
        let title = format!("{} {}", worker.kind(), worker.name());
        let wanted = spec.str_at("template.spec.version");
        if !is_at(validation, wanted, version) {
            waits.push(format!("{title} is still at {wanted}"));
        } else if worker.is(MACHINE_DEPLOYMENT) && has_lagging_machine(validation, &spec, members) {
            waits.push(format!("{title} has Machines of another version"));
        } else if !worker.status().items_at("nodeRefs").is_empty() {
            not_checked(validation, &format!("the Nodes of {title} are in the workload cluster"));
        }
    }
    if !waits.is_empty() {
        let message = format!("the Cluster has not settled at {version}: {}", some_of(&waits));
        let issue = FieldError::new(&UPGRADE_IN_PROGRESS, FieldPath::of(VERSION), message);
        validation
            .push(issue.help("let that finish first, lifting any annotation that defers or holds a worker's upgrade"));
    }
}

/// An object without a status comes from manifests, which are taken as fully rolled out.
fn control_plane_wait(validation: &mut Validation, old: &Value, version: &KubernetesVersion) -> Option<String> {
    let (state, namespace) = (validation.context.state, validation.namespace());
    let Some(reference) = Reference::read(old.at("spec.controlPlaneRef")) else {
        let stored = state.get(CLUSTER, namespace, old.str_at("metadata.name"))?;
        return stored.status().has("phase").then(|| "its control plane has not been created".into());
    };
    let Some(control_plane) = state.get(reference.kind(), namespace, &reference.name) else {
        not_checked(validation, &format!("{} {} is not in the input", reference.kind().name, reference.name));
        return None;
    };
    let (spec, status) = (control_plane.spec(), control_plane.status());
    if !is_at(validation, spec.str_at("version"), version) {
        return Some(format!("the control plane is still at {}", spec.str_at("version")));
    }
    let listed = status.items_at("versions").iter().map(|entry| entry.str_at("version"));
    let running: Vec<_> =
        listed.chain([status.str_at("version")]).filter_map(KubernetesVersion::parse_tolerant).collect();
    if running.is_empty() {
        return status.is_object().then(|| "the control plane is being provisioned".into());
    }
    let older = running.iter().find(|running| version.precedence_with_build(running).is_none_or(|order| order.is_gt()));
    older.map(|older| format!("the control plane still runs {older}"))
}

fn is_at(validation: &Validation, text: &str, version: &KubernetesVersion) -> bool {
    KubernetesVersion::parse_tolerant(text).is_some_and(|found| {
        if validation.has(Behaviour::VersionStepsIgnoreSuffixes) {
            found == *version
        } else {
            found.precedence(version).is_eq()
        }
    })
}

fn has_lagging_machine(validation: &Validation, deployment: &Value, members: &[Arc<Object>]) -> bool {
    let wanted = deployment.str_at("template.spec.version");
    let selector = Requirement::all_in(&deployment["selector"]);
    let is_selected = |machine: &Object| {
        let metadata = machine.metadata();
        selector.iter().all(|requirement| requirement.is_met_by(&metadata["labels"]))
    };
    members.iter().filter(|member| member.is(MACHINE) && is_selected(member)).any(|machine| {
        let kubelet_lags = || !["", wanted].contains(&machine.status().str_at("nodeInfo.kubeletVersion"));
        machine.spec()["version"] != wanted
            || (validation.has(Behaviour::KubeletVersionBlocksUpgrade) && kubelet_lags())
    })
}

fn not_checked(validation: &mut Validation, reason: &str) {
    let message = format!("the last upgrade is taken to have finished: {reason}");
    let issue = FieldError::new(&NOT_CHECKED, FieldPath::of(VERSION), message);
    validation.push(issue.help("the webhook refuses a new version until every Machine runs the stored one"));
}
