//! One Cluster's owners and Machines, and the objects that they refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::machine::Machine;
use super::target::{Settlement, Target};
use crate::json::Json;
use crate::kinds::{self, Kind};
use crate::labels;
use crate::manifest::Object;
use crate::model::Reference;
use crate::report::Reason;
use crate::report::codes::rollout::PAUSED;
use crate::state::State;
use crate::world::{Resource, World};

pub(super) const CONTROL_PLANE_ROLE: &str = "controlPlane";

/// A Cluster, which need not be in the input itself: it is enough that an owner or a Machine names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClusterKey {
    pub namespace: String,
    pub name: String,
    /// Its KubeadmControlPlanes that carry no label to say so.
    control_planes: Vec<String>,
}

pub(super) struct Scene<'a> {
    pub world: World<'a>,
    pub key: &'a ClusterKey,
    /// The control plane first.
    pub targets: Vec<Target>,
    pub cluster: Option<&'a Arc<Object>>,
    pub cluster_spec: Value,
    written: Vec<Resource>,
    /// The Machines and MachineSets of the Cluster, by the kind and name of their controller.
    controlled: BTreeMap<(&'a str, &'a str), Vec<&'a Arc<Object>>>,
}

const WORKER_OWNERS: [Kind; 3] = [kinds::MACHINE_DEPLOYMENT, kinds::MACHINE_POOL, kinds::MACHINE_SET];

impl ClusterKey {
    /// Every Cluster that exists before or after, sorted by namespace and name.
    pub fn all(world: World) -> Vec<Self> {
        let of_kind = |kind| world.before.of_kind(kind).iter().chain(world.after.of_kind(kind));
        let mut keys: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
        for cluster in of_kind(kinds::CLUSTER) {
            keys.entry((cluster.namespace(), cluster.name())).or_default();
        }
        for member in WORKER_OWNERS.into_iter().chain([kinds::MACHINE]).flat_map(of_kind) {
            keys.entry((member.namespace(), member.cluster())).or_default();
        }
        let mut claims = None;
        for plane in of_kind(kinds::KUBEADM_CONTROL_PLANE) {
            if plane.cluster().is_empty() {
                let claims = claims.get_or_insert_with(|| control_plane_claims(world));
                let claim = claims.get(&(plane.namespace(), plane.name().into())).copied();
                keys.entry((plane.namespace(), claim.unwrap_or(plane.name()))).or_default().insert(plane.name());
            } else {
                keys.entry((plane.namespace(), plane.cluster())).or_default();
            }
        }
        let key = |((namespace, name), planes): ((&str, &str), BTreeSet<&str>)| Self {
            namespace: namespace.into(),
            name: name.into(),
            control_planes: planes.into_iter().map(String::from).collect(),
        };
        keys.into_iter().map(key).collect()
    }
}

/// The Cluster that each control plane belongs to, as Clusters and Machines tell it.
fn control_plane_claims<'a>(world: World<'a>) -> BTreeMap<(&'a str, String), &'a str> {
    let by_machines = world.before.of_kind(kinds::MACHINE).iter().filter_map(|machine| {
        let (kind, name) = machine.controller()?;
        (kind == kinds::KUBEADM_CONTROL_PLANE.name).then(|| ((machine.namespace(), name.into()), machine.cluster()))
    });
    let clusters = world.before.of_kind(kinds::CLUSTER).iter().chain(world.after.of_kind(kinds::CLUSTER));
    let by_clusters = clusters.filter_map(|cluster| {
        Some(((cluster.namespace(), Reference::read(&cluster.spec()["controlPlaneRef"])?.name), cluster.name()))
    });
    by_machines.chain(by_clusters).collect()
}

impl<'a> Scene<'a> {
    pub fn new(world: World<'a>, key: &'a ClusterKey, settlement: Settlement) -> Self {
        let cluster_in = |state: &'a State| state.get(kinds::CLUSTER, &key.namespace, &key.name);
        let cluster = cluster_in(world.after);
        let mut controlled: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for member in world.before.of_cluster(&key.namespace, &key.name) {
            if member.is(kinds::MACHINE) || member.is(kinds::MACHINE_SET) {
                controlled.entry(member.controller().unwrap_or_default()).or_default().push(member);
            }
        }
        let mut scene = Self {
            world,
            key,
            targets: settlement.targets,
            cluster,
            cluster_spec: cluster.or(cluster_in(world.before)).map(|cluster| cluster.spec()).unwrap_or_default(),
            written: settlement.written,
            controlled,
        };
        scene.add_direct_targets();
        for target in &mut scene.targets {
            target.doubts.extend(settlement.doubt.clone());
        }
        if cluster.is_none() && cluster_in(world.before).is_some() {
            scene.targets.retain(|target| target.before.is_some());
            scene.targets.iter_mut().for_each(|target| target.after = None);
        }
        scene.targets.sort_by_key(|target| target.role.as_deref() != Some(CONTROL_PLANE_ROLE));
        scene
    }

    /// Adds the owners that no topology writes: they are as the apply left them.
    fn add_direct_targets(&mut self) {
        let (world, key) = (self.world, self.key);
        let members = [world.before, world.after].map(|state| state.of_cluster(&key.namespace, &key.name));
        let is_owner = |object: &&Arc<Object>| match object.group_kind() {
            kinds::MACHINE_SET => object.controller().is_none(),
            kind => kind == kinds::KUBEADM_CONTROL_PLANE || WORKER_OWNERS.contains(&kind),
        };
        let control_plane = Reference::read(&self.cluster_spec["controlPlaneRef"]);
        let owners: BTreeSet<_> = (members.into_iter().flatten().filter(is_owner))
            .map(|owner| (owner.group_kind(), owner.name()))
            .chain(key.control_planes.iter().map(|name| (kinds::KUBEADM_CONTROL_PLANE, &**name)))
            .chain(control_plane.iter().map(|reference| (reference.kind(), &*reference.name)))
            .collect();
        for (kind, name) in owners {
            if self.targets.iter().any(|target| (target.latest().kind(), target.latest().name()) == (kind, name)) {
                continue;
            }
            let [old, new] = [world.before, world.after].map(|state| state.get(kind, &key.namespace, name));
            let before = old.map(|old| world.read(old));
            let after =
                new.map(|new| before.clone().filter(|_| !world.is_edited(new)).unwrap_or_else(|| world.read(new)));
            if before.is_some() || after.is_some() {
                let role = (!WORKER_OWNERS.contains(&kind)).then(|| CONTROL_PLANE_ROLE.into());
                self.targets.push(Target { role, ..Target::new(before, after) });
            }
        }
    }

    pub fn control_plane(&self) -> Option<&Target> {
        let name = self.cluster_spec.str_at("controlPlaneRef.name");
        let mut planes = self.targets.iter().filter(|target| target.role.as_deref() == Some(CONTROL_PLANE_ROLE));
        planes.clone().find(|target| target.latest().name() == name).or(planes.next())
    }

    pub fn controlled_by(&self, kind: &str, name: &str) -> impl Iterator<Item = &'a Arc<Object>> {
        self.controlled.get(&(kind, name)).cloned().unwrap_or_default().into_iter()
    }

    pub fn controllers(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.controlled.keys().copied()
    }

    pub fn machines_of(&self, kind: &str, name: &str) -> Vec<Machine> {
        self.controlled_by(kind, name).filter(|object| object.is(kinds::MACHINE)).map(Machine::read).collect()
    }

    pub fn stored_before(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.world.before.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn stored_after(&self, reference: &Reference) -> Option<&'a Arc<Object>> {
        self.world.after.get(reference.kind(), &self.key.namespace, &reference.name)
    }

    pub fn written(&self, reference: &Reference) -> Option<&Resource> {
        self.written.iter().find(|written| written.kind() == reference.kind() && written.name() == reference.name)
    }

    /// The object once the topology controller is done.
    pub fn settled(&self, reference: &Reference) -> Option<Resource> {
        self.written(reference).cloned().or_else(|| Some(self.world.read(self.stored_after(reference)?)))
    }

    /// Why the owner's controller does nothing at all.
    pub fn pause_of(&self, owner: &Resource) -> Option<Reason> {
        if self.cluster_spec["paused"] == true {
            return Some(Reason::new(&PAUSED, "the Cluster is paused"));
        }
        let message = || format!("the {} has the annotation {}", owner.kind().name, labels::PAUSED);
        owner.annotation(labels::PAUSED).map(|_| Reason::new(&PAUSED, message()))
    }
}
