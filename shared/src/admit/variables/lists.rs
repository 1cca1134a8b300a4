//! The places in a Cluster that hold values of variables.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::release::{Behaviour, Release};

pub(super) const CLUSTER_LEVEL: &str = "spec.topology.variables";
const OVERRIDES: &str = "variables.overrides";
const WORKER_LISTS: [&str; 2] = ["machineDeployments", "machinePools"];

pub(super) struct List<'a> {
    pub path: FieldPath,
    pub entries: &'a mut Vec<Value>,
}

/// The lists of overrides that this Cluster has.
pub(super) fn overrides(cluster: &mut Value, release: Release) -> Vec<List<'_>> {
    let topology = FieldPath::of("spec.topology");
    let mut lists = Vec::new();
    for (section, content) in fields(cluster.at_mut("spec.topology")) {
        if section == "controlPlane" && release.has(Behaviour::ControlPlaneVariableOverrides) {
            lists.extend(List::of(content, topology.field(section)));
        } else if section == "workers" {
            for (kind, workers) in fields(Some(content)).filter(|(kind, _)| WORKER_LISTS.contains(&kind.as_str())) {
                for worker in workers.as_array_mut().into_iter().flatten().filter(|worker| worker.has(OVERRIDES)) {
                    let path = topology.field(section).field(kind).key(worker.str_at("name"));
                    lists.extend(List::of(worker, path));
                }
            }
        }
    }
    lists
}

impl<'a> List<'a> {
    fn of(owner: &'a mut Value, owner_path: FieldPath) -> Option<Self> {
        Some(Self { path: owner_path.fields(OVERRIDES), entries: owner.at_mut(OVERRIDES)?.as_array_mut()? })
    }
}

fn fields(object: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    object.and_then(Value::as_object_mut).into_iter().flatten()
}
