//! A Cluster that keeps its choices from the groups that they stop. It leaves a worker out, or uses overrides.

use std::collections::HashSet;

use serde_json::Value;

use super::choice::Draft;
use super::readers::{CONTROL_PLANE, FIRST_WORKER};
use super::search::Search;
use super::trial::Trial;
use crate::base::json::Json;
use crate::load::model::WorkerKind;

/// The draft's manifest if it reconciles, or else one that does and has the draft's choices in as many groups as it can.
pub(super) fn reconciling(search: &mut Search, draft: &Draft, base: &Draft) -> Option<Value> {
    let (mut cluster, trial) = search.trial(draft)?;
    let stopped: HashSet<_> = trial.stops().map(|stop| stop.group).collect();
    if stopped.is_empty() {
        return Some(cluster);
    }
    let mut overrides = Value::Null;
    if stopped.iter().any(|group| *group < FIRST_WORKER) {
        let plain = search.trial(base)?.0.at("spec.topology.variables").clone();
        let is_new = |entry: &&Value| plain.as_array().is_none_or(|plain| !plain.contains(entry));
        let differing: Vec<_> = cluster.items_at("spec.topology.variables").iter().filter(is_new).cloned().collect();
        overrides = Some(differing).filter(|it| !it.is_empty())?.into();
        put(&mut cluster, "spec.topology.variables", plain);
    }
    if !stopped.contains(&CONTROL_PLANE) {
        put(&mut cluster, "spec.topology.controlPlane.variables.overrides", overrides.clone());
    }
    let (mut groups, workers) = (FIRST_WORKER.., cluster.take_at("spec.topology.workers").unwrap_or_default());
    for list in WorkerKind::ALL.map(|kind| kind.list_field()) {
        let passing = workers.items_at(list).iter().zip(&mut groups).filter(|(_, group)| !stopped.contains(group));
        let mut entries: Vec<_> = passing.map(|(entry, _)| entry.clone()).collect();
        entries.iter_mut().for_each(|entry| put(entry, "variables.overrides", overrides.clone()));
        if !entries.is_empty() {
            cluster.set_at(&format!("spec.topology.workers.{list}"), entries.into());
        }
    }
    let passes = Trial::run(search.bench, draft, &cluster)?.stops().next().is_none();
    passes.then_some(cluster)
}

/// Null stands for absent.
fn put(holder: &mut Value, dotted: &str, value: Value) {
    if value.is_null() {
        holder.take_at(dotted);
    } else {
        holder.set_at(dotted, value);
    }
}
