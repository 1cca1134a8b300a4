//! The MachineHealthCheck of a control plane or a MachineDeployment.

use serde_json::{Value, json};

use super::settings::is_set;
use super::{Desired, Generator};
use crate::base::json::Json;
use crate::base::kinds::MACHINE_HEALTH_CHECK;
use crate::base::labels;
use crate::load::model::WorkerKind;
use crate::topology::inputs::Place;
use crate::topology::role::{Group, Part};

const OF_V1BETA1: [&str; 5] =
    ["unhealthyConditions", "maxUnhealthy", "unhealthyRange", "nodeStartupTimeout", "remediationTemplate"];
const OF_V1BETA2: [&str; 3] = ["checks", "remediation.triggerIf", "remediation.templateRef"];
/// It goes to the MachineDeployment. Still it defines a check, and one in a topology takes the place of the class's.
const MAX_IN_FLIGHT: &str = "remediation.maxInFlight";

impl<'r> Generator<'r, '_> {
    pub(super) fn health_check(self, owner: &Desired) -> Option<Desired<'r>> {
        let (entries, selector) = match self.group {
            Group::ControlPlane if self.inputs.blueprint.class().control_plane.machine_infrastructure.is_some() => {
                (self.control_plane_entries(), json!({labels::CONTROL_PLANE: "", labels::TOPOLOGY_OWNED: ""}))
            }
            Group::Worker(kind @ WorkerKind::Deployment, name) => {
                let selector = json!({labels::TOPOLOGY_DEPLOYMENT_NAME: name, labels::TOPOLOGY_OWNED: ""});
                (self.worker_entries(kind).ok()?.0, selector)
            }
            _ => return None,
        };
        let (field, switch, parts) = if self.is_v1beta2() {
            ("healthCheck", "enabled", &OF_V1BETA2[..])
        } else {
            ("machineHealthCheck", "enable", &OF_V1BETA1[..])
        };
        if entries.topology.raw[field][switch] == false {
            return None;
        }
        let defines = |raw: &Value| parts.iter().chain([&MAX_IN_FLIGHT]).any(|part| is_set(raw[field].at(part)));
        // In a v1beta1 class even an empty one counts.
        let is_in_class = defines(entries.class.raw) || (!self.is_v1beta2() && entries.class.raw.has(field));
        let (entry, place): (_, fn(_) -> _) = if defines(entries.topology.raw) {
            (entries.topology, Place::Cluster)
        } else if is_in_class {
            (entries.class, Place::Class)
        } else {
            return None;
        };

        let cluster = &self.inputs.cluster.object;
        let metadata = json!({
            "name": owner.value.at("metadata.name"),
            "namespace": cluster.namespace(),
            "labels": {labels::TOPOLOGY_OWNED: "", labels::CLUSTER_NAME: cluster.name()},
        });
        let spec = json!({"clusterName": cluster.name(), "selector": {"matchLabels": selector}});
        let kind = MACHINE_HEALTH_CHECK.name;
        let value = json!({"apiVersion": self.core_api_version(), "kind": kind, "metadata": metadata, "spec": spec});
        let mut check = Desired::new(Part::HealthCheck, value);
        for part in parts.iter().filter(|part| is_set(entry.raw[field].at(part))) {
            let written = place(entry.path.field(field).fields(part));
            check.set(&format!("spec.{part}"), entry.raw[field].at(part).clone(), written);
        }
        Some(check)
    }
}
