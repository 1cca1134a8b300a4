//! What a report counts of a Cluster that it leaves out, and that its change does not reach.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;
use serde_json::Value;

use super::Members;
use super::links::hash;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, MACHINE};
use crate::base::labels::BEFORE_UPGRADE_PREFIX;
use crate::load::live;
use crate::load::manifest::{Manifests, Object};
use crate::load::model::Topology;
use crate::load::owners::ClusterKey;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::pipeline::admit::Admitted;
use crate::pipeline::fleet::Fleet;
use crate::pipeline::load::{Files, Management};
use crate::pipeline::question::PLAN;
use crate::pipeline::scope::is_reached;
use crate::report::Tally;
use crate::secrets::Known;

pub(super) struct Standing {
    pub labels: Value,
    /// Its kinds, and the lists that its references lead to. Some rules ask whether any Cluster has these.
    pub shape: u64,
    /// Its Machine objects.
    pub stored_machines: usize,
    pub planned: Planned,
    /// They are withheld wherever they turn up.
    pub credentials: Vec<String>,
}

/// Its Machines, as a plan lists them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Planned {
    pub machines: usize,
    pub lost: usize,
    verdicts: u64,
}

/// Of each Cluster that fares alike at both times, with and without a change that has nothing to do with it.
pub(super) fn all<'a>(
    namespace: &str,
    state: &Manifests,
    members: &Members<'a>,
    [first, last]: [Timestamp; 2],
) -> Option<HashMap<&'a str, Standing>> {
    let (early, late) = (planned(namespace, state, first, false)?, planned(namespace, state, last, true)?);
    let classes: Manifests = state.objects().iter().filter(|it| it.is(CLUSTER_CLASS)).cloned().collect();
    let known = Known::among([&classes]);
    let standing = |(&name, objects): (&&'a str, &Vec<Arc<Object>>)| {
        let planned = *early.get(name).filter(|it| late.get(name) == Some(it))?;
        let cluster = objects.iter().find(|object| object.is(CLUSTER))?;
        // A report speaks of either, whichever Cluster it is about.
        if cluster.written().contains(BEFORE_UPGRADE_PREFIX) || objects.iter().any(|it| it.fault().is_some()) {
            return None;
        }
        let kinds: BTreeSet<_> = objects.iter().map(|object| (object.api_version(), object.kind())).collect();
        let standing = Standing {
            labels: cluster.metadata()["labels"].take(),
            shape: hash((kinds, live::lists_for(objects))),
            stored_machines: objects.iter().filter(|object| object.is(MACHINE)).count(),
            planned,
            credentials: known.credentials_in(objects),
        };
        Some((name, standing))
    };
    Some(members.par_iter().filter_map(standing).collect())
}

/// The Clusters of which a plan with no manifests has nothing to say. The rules are more wary when anything at all
/// is deleted, which `is_amid_deletions` feigns.
fn planned(
    namespace: &str,
    state: &Manifests,
    now: Timestamp,
    is_amid_deletions: bool,
) -> Option<HashMap<String, Planned>> {
    let (inputs, options) = (Inputs { state: state.clone(), ..Inputs::at(now) }, Options::default());
    let files = Files::load(&PLAN, &inputs, &options);
    let management = Management::load(&PLAN, &files, &inputs, &options, None).ok()?;
    // A guess at the release rests on every object.
    if management.installation.is_guessed() {
        return None;
    }
    let mut admitted = Admitted::apply(&PLAN, &management, &files, &inputs, &options).ok()?;
    if is_amid_deletions {
        admitted.after = admitted.after.without([]);
    }
    let fleet = Fleet::new(&PLAN, &admitted, &[], &options);
    let of_cluster = |key: &ClusterKey| {
        let judged = fleet.check(key);
        if is_reached(&judged, admitted.states()) {
            return None;
        }
        let (machines, mut tally) = (&judged.outcome.machines, Tally::default());
        machines.iter().for_each(|machine| tally.add(machine));
        let verdicts = hash(Vec::from_iter(machines.iter().map(|machine| (&machine.name, machine.action))));
        Some((key.name.clone(), Planned { machines: machines.len(), lost: tally.lost(), verdicts }))
    };
    let mut keys = ClusterKey::all(admitted.states());
    keys.retain(|key| {
        key.namespace == namespace && key.control_planes.is_empty() && !lacks_class(&admitted.after, key)
    });
    Some(keys.par_iter().filter_map(of_cluster).collect())
}

/// Any template may then be one of its class's.
fn lacks_class(state: &State, key: &ClusterKey) -> bool {
    let cluster = state.get(CLUSTER, &key.namespace, &key.name).map(|it| it.parse_intent()).unwrap_or_default();
    Topology::class_key(&cluster).is_some_and(|(namespace, name)| state.get(CLUSTER_CLASS, namespace, name).is_none())
}
