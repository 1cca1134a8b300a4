//! The variable `builtin`, as one group's patches see it.

use serde_json::{Value, json};

use super::settings::is_set;
use super::{Desired, Generator};
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::Behaviour;
use crate::topology::role::{Group, Part, worker_key};

/// Stands for the UID of a Cluster that does not exist yet.
const NEW_UID: &str = "00000000-0000-0000-0000-000000000000";

impl Generator<'_, '_> {
    /// `objects` are the group's, before patching.
    pub(super) fn builtins(self, objects: &[Desired]) -> Value {
        let mut builtins = Value::from_iter([("cluster", self.cluster_builtins())]);
        let find =
            |part| objects.iter().find(|object| object.part == part).map_or(&Value::Null, |object| &object.value);
        let name_of = |part| find(part).at("metadata.name").clone();
        let owner = find(Part::Owner);
        let mut own = json!({"name": name_of(Part::Owner), "version": self.version});
        if self.release().has(Behaviour::BuiltinOwnerMetadata) {
            put(&mut own, "metadata", labels::metadata_for_patches(owner));
        }
        match self.group {
            Group::InfrastructureCluster => {}
            Group::ControlPlane => {
                put(&mut own, "replicas", self.inputs.cluster.topology.control_plane.replicas.into());
                put(&mut own, "machineTemplate.infrastructureRef.name", name_of(Part::Infrastructure));
                builtins["controlPlane"] = own;
            }
            Group::Worker(kind, name) => {
                put(&mut own, "topologyName", name.into());
                put(&mut own, "class", self.inputs.cluster.worker(self.group).map(|worker| &*worker.class).into());
                put(&mut own, "replicas", owner.at("spec.replicas").clone());
                put(&mut own, "bootstrap.configRef.name", name_of(Part::Bootstrap));
                put(&mut own, "infrastructureRef.name", name_of(Part::Infrastructure));
                builtins[worker_key(kind)] = own;
            }
        }
        builtins
    }

    fn cluster_builtins(self) -> Value {
        let (release, cluster) = (self.release(), &self.inputs.cluster);
        let topology = &cluster.topology;
        let mut builtins = json!({
            "name": cluster.name(),
            "namespace": cluster.object.namespace(),
            "topology": {"version": topology.version, "class": topology.class_name},
        });
        if release.has(Behaviour::BuiltinOwnerMetadata) {
            builtins["uid"] = cluster.value.at("metadata.uid").as_str().unwrap_or(NEW_UID).into();
        }
        if release.has(Behaviour::BuiltinClusterMetadata) {
            builtins["metadata"] = self.cluster_metadata();
            builtins["topology"]["classNamespace"] = topology.class_namespace.as_str().into();
        }
        let network = cluster.value.at("spec.clusterNetwork");
        put(&mut builtins, "network.serviceDomain", network["serviceDomain"].clone());
        let [pods, services] = ["pods.cidrBlocks", "services.cidrBlocks"].map(|field| network.items_at(field));
        for (field, blocks) in [("network.pods", pods), ("network.services", services)] {
            put(&mut builtins, field, (!blocks.is_empty()).then(|| blocks.to_vec()).into());
        }
        if release.has(Behaviour::BuiltinClassRef) {
            builtins["topology"]["classRef"] =
                json!({"name": topology.class_name, "namespace": topology.class_namespace});
        } else if network.is_object() || self.lost_an_empty_network() {
            builtins.set_at("network.ipFamily", ip_family(pods, services).into());
        }
        builtins
    }

    /// With what the controller adds and removes in its first pass.
    fn cluster_metadata(self) -> Value {
        let (release, cluster) = (self.release(), &self.inputs.cluster);
        let mut seen = Value::from_iter([("metadata", labels::metadata_for_patches(&cluster.value))]);
        seen["metadata"]["labels"][labels::CLUSTER_NAME] = cluster.name().into();
        seen["metadata"]["labels"][labels::TOPOLOGY_OWNED] = "".into();
        if cluster.annotation(labels::UPGRADE_STEP).is_none_or(str::is_empty) {
            labels::take_annotation(&mut seen, labels::UPGRADE_STEP);
            if release.has(Behaviour::KeepsEmptyUpgradeStep) {
                labels::set_annotation(&mut seen, labels::UPGRADE_STEP, String::new());
            }
        }
        if let Some(record) = self.inputs.visible_record() {
            labels::set_annotation(&mut seen, labels::LAST_APPLIED, record.into());
        }
        seen["metadata"].take()
    }

    /// Conversion to v1beta2 drops what the release before it still saw.
    fn lost_an_empty_network(self) -> bool {
        self.is_v1beta2() && self.inputs.cluster.object.spec().has("clusterNetwork")
    }
}

/// An empty builtin is absent.
fn put(builtins: &mut Value, field: &str, value: Value) {
    if is_set(&value) || value.as_object().is_some_and(|fields| !fields.is_empty()) {
        builtins.set_at(field, value);
    }
}

fn ip_family(pods: &[Value], services: &[Value]) -> &'static str {
    const INVALID: &str = "Invalid";
    const DUAL_STACK: &str = "DualStack";
    let family_of = |blocks: &[Value]| {
        let v6 = blocks.iter().filter(|block| block.as_str().is_some_and(|block| block.contains(':'))).count();
        match (blocks.len() - v6, v6) {
            (0, 0) => None,
            (1 | 2, 0) => Some("IPv4"),
            (0, 1 | 2) => Some("IPv6"),
            (1, 1) => Some(DUAL_STACK),
            _ => Some(INVALID),
        }
    };
    match (family_of(pods), family_of(services)) {
        (None, None) => "IPv4",
        (Some(family), None) | (None, Some(family)) => family,
        (Some(pods), Some(services)) if pods == services || (pods == DUAL_STACK && services != INVALID) => pods,
        _ => INVALID,
    }
}
