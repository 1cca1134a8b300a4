//! What a Cluster's patches see, as near as the Cluster alone tells.

use serde_json::{Map, Value, json};

use crate::base::json::Json;
use crate::load::model::Topology;

/// Stands for the names that only the controller knows.
pub(super) const GENERATED_NAME: &str = "gen3rated-name";

pub(super) type Data = Map<String, Value>;

/// What the patches of each group see, with the field of a selector that chooses the group.
pub(super) fn groups(cluster: &Value) -> Vec<(&'static str, Data)> {
    let topology = cluster.at("spec.topology");
    let data = |owner: &Value, key: &str| {
        let entries = topology.items_at("variables").iter().chain(owner.items_at("variables.overrides"));
        let mut data: Data = entries.map(|entry| (entry.str_at("name").into(), entry["value"].clone())).collect();
        data.insert("builtin".into(), builtins(cluster, owner, key));
        data
    };
    let mut groups = vec![
        ("infrastructureCluster", data(&Value::Null, "")),
        ("controlPlane", data(&topology["controlPlane"], "controlPlane")),
    ];
    for (target, list, key) in [
        ("machineDeploymentClass", "workers.machineDeployments", "machineDeployment"),
        ("machinePoolClass", "workers.machinePools", "machinePool"),
    ] {
        // The Machines of a worker outlast its entry.
        let workers = Some(topology.items_at(list)).filter(|it| !it.is_empty()).unwrap_or(&[Value::Null]);
        groups.extend(workers.iter().map(|worker| (target, data(worker, key))));
    }
    groups
}

/// Where they are wrong, a line that could be shown is withheld.
fn builtins(cluster: &Value, owner: &Value, key: &str) -> Value {
    let (metadata, network) = (&cluster["metadata"], cluster.at("spec.clusterNetwork"));
    let (namespace, class) = Topology::class_key(cluster).unwrap_or_default();
    let version = cluster.at("spec.topology.version");
    let generated = json!({"name": GENERATED_NAME});
    let mut builtins = json!({"cluster": {
        "name": metadata["name"], "namespace": metadata["namespace"], "uid": GENERATED_NAME, "metadata": metadata,
        "topology": {"version": version, "class": class, "classNamespace": namespace,
            "classRef": {"name": class, "namespace": namespace}},
        "network": {"serviceDomain": network["serviceDomain"], "ipFamily": GENERATED_NAME,
            "pods": network.at("pods.cidrBlocks"), "services": network.at("services.cidrBlocks")},
    }});
    builtins[key] = json!({
        "name": GENERATED_NAME, "version": version, "replicas": owner["replicas"], "metadata": owner["metadata"],
        "topologyName": owner["name"], "class": owner["class"], "infrastructureRef": generated,
        "machineTemplate": {"infrastructureRef": generated}, "bootstrap": {"configRef": generated},
    });
    builtins.drop_nulls();
    builtins
}
