//! The entries of a topology that workers are generated from.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::json::Json;
use crate::base::labels;
use crate::load::manifest::Object;
use crate::load::model::{Topology, Worker, WorkerKind};
use crate::load::owners::MachineOwner;

/// A worker's kind, and its name in the topology.
type Place = (WorkerKind, String);

pub(super) struct ListedWorkers(HashMap<Place, Worker>);

impl ListedWorkers {
    /// Empty for a Cluster without a topology.
    pub fn of(cluster: Option<&Arc<Object>>) -> Self {
        let topology = cluster.and_then(|cluster| Topology::read(&cluster.parse_intent()).ok()?);
        let mut entries = HashMap::new();
        for kind in WorkerKind::ALL {
            let workers = topology.iter().flat_map(|topology| topology.workers(kind));
            entries.extend(workers.map(|worker| ((kind, worker.name.clone()), worker.clone())));
        }
        Self(entries)
    }

    /// `None` for an owner that no topology generates.
    pub fn place_of(owner: &MachineOwner) -> Option<Place> {
        let kind = WorkerKind::ALL.into_iter().find(|kind| kind.kind() == owner.kind())?;
        let labels = owner.resource.value.at("metadata.labels");
        labels.get(labels::TOPOLOGY_OWNED)?;
        let label = match kind {
            WorkerKind::Deployment => labels::TOPOLOGY_DEPLOYMENT_NAME,
            WorkerKind::Pool => labels::TOPOLOGY_POOL_NAME,
        };
        Some((kind, labels[label].as_str()?.into()))
    }

    pub fn entry(&self, owner: &MachineOwner) -> Option<&Worker> {
        self.0.get(&Self::place_of(owner)?)
    }
}
