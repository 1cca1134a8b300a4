//! What a Cluster's patches see, as near as the Cluster alone tells.

use serde_json::{Map, Value, json};

use crate::admit::variables::Definitions;
use crate::base::json::Json;
use crate::base::labels;
use crate::load::model::Topology;

/// Stands for the names that only the controller knows.
pub(super) const GENERATED_NAME: &str = "gen3rated-name";

pub(super) type Data = Map<String, Value>;

pub(super) struct Group<'a> {
    /// The field of a selector that chooses it.
    pub target: &'static str,
    /// Its part of `builtin`.
    key: &'static str,
    owner: &'a Value,
    cluster: &'a Value,
}

/// With the class's defaults, and without the annotations that hold a copy of it.
pub(super) fn as_patches_see(cluster: &Value, definitions: &Definitions) -> Value {
    let mut seen = cluster.clone();
    seen.set_at("metadata.annotations", labels::without_records(cluster.at("metadata.annotations")).into());
    definitions.fill_defaults(&mut seen);
    seen
}

pub(super) fn groups(cluster: &Value) -> Vec<Group<'_>> {
    let topology = cluster.at("spec.topology");
    let mut groups = vec![
        Group { target: "infrastructureCluster", key: "", owner: &Value::Null, cluster },
        Group { target: "controlPlane", key: "controlPlane", owner: &topology["controlPlane"], cluster },
    ];
    for (target, list, key) in [
        ("machineDeploymentClass", "workers.machineDeployments", "machineDeployment"),
        ("machinePoolClass", "workers.machinePools", "machinePool"),
    ] {
        // The Machines of a worker outlast its entry.
        let workers = Some(topology.items_at(list)).filter(|it| !it.is_empty()).unwrap_or(&[Value::Null]);
        groups.extend(workers.iter().map(|owner| Group { target, key, owner, cluster }));
    }
    groups
}

impl Group<'_> {
    /// Those of the Cluster, and then its overrides.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        let lists = [self.cluster.items_at("spec.topology.variables"), self.owner.items_at("variables.overrides")];
        lists.into_iter().flatten().map(|entry| (entry.str_at("name"), &entry["value"]))
    }

    /// What its patches see.
    pub fn data(&self) -> Data {
        let mut data: Data = self.variables().map(|(name, value)| (name.into(), value.clone())).collect();
        data.insert("builtin".into(), builtins(self.cluster, self.owner, self.key));
        data
    }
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
