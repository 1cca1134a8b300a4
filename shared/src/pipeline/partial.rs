//! What a base or a saved `kubectl get` may have left out. Unlike a snapshot, neither says what it covers.

use std::collections::BTreeSet;

use capi_check_schema::path::FieldPath;

use super::admit::Admitted;
use super::fleet::Judged;
use crate::admit::apply::AppliedObject;
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, MACHINE};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::ClusterSpec;
use crate::load::state::State;
use crate::report::Finding;
use crate::report::codes::scope::NOT_READ;

/// Owners that look new in a Cluster that exists, although nothing shows that they are.
pub(super) fn seemingly_new(admitted: &Admitted) -> Vec<Finding> {
    let states = admitted.states();
    let is_new_owner = |write: &&AppliedObject| {
        write.before.is_none() && write.after.is_some() && write.manifest.group_kind().owns_machines()
    };
    let new: Vec<_> = admitted.writes.iter().filter(is_new_owner).map(|write| &write.manifest).collect();
    if new.is_empty() {
        return Vec::new();
    }
    let clusters = states.before.of_kind(CLUSTER).iter();
    let control_planes: Vec<_> =
        clusters.filter_map(|it| Some((it.namespace(), ClusterSpec::of(it).control_plane?))).collect();
    let in_use: BTreeSet<_> = control_planes.iter().map(|(namespace, it)| (*namespace, it.identity())).collect();
    let may_run = |owner: &Object| {
        let (namespace, cluster) = (owner.namespace(), owner.cluster());
        let was_exported = || {
            !states.before.of_kind(owner.group_kind()).is_empty()
                || states.before.of_cluster(namespace, cluster).iter().any(|member| member.is(MACHINE))
        };
        in_use.contains(&(namespace, (owner.group_kind(), owner.name())))
            || (!states.is_from_manifests()
                && states.before.get(CLUSTER, namespace, cluster).is_some()
                && !was_exported())
    };
    let finding = |owner: &Object| {
        let message =
            format!("the input has its Cluster but not this {}, which was checked as if it were new", owner.kind());
        let error = FieldError::new(&NOT_READ, FieldPath::of("metadata.name"), message);
        error.help("add the Cluster's owners and Machines, or use a snapshot").on(owner).into_blind_spot()
    };
    new.into_iter().filter(|owner| may_run(owner)).map(|owner| finding(owner)).collect()
}

/// The Clusters that show no Machine, and fewer owners than they declare. One finding stands for all.
pub(super) fn without_owners(state: &State, judged: &[Judged]) -> Option<Finding> {
    let without_machines = judged.iter().filter(|it| it.outcome.machines.is_empty() && !it.outcome.is_deleted);
    let mut lacking = without_machines.filter_map(|Judged { key, outcome, .. }| {
        state.get(CLUSTER, &key.namespace, &key.name).filter(|it| outcome.owners.len() < declared_owners(it))
    });
    let (first, more) = (lacking.next()?, lacking.count());
    let others = if more > 0 { format!(" and {more} more") } else { String::new() };
    let message = format!("the state lacks owners of Cluster {}{others}, and shows no Machine to check", first.name());
    let error = FieldError::new(&NOT_READ, FieldPath::of("metadata.name"), message);
    Some(error.help("add the Cluster's owners and Machines, or use a snapshot").on(first).into_blind_spot())
}

fn declared_owners(cluster: &Object) -> usize {
    let spec = cluster.spec();
    if !spec.has("controlPlaneRef") && cluster.status().is_object() {
        // It has never got as far as its control plane.
        return 0;
    }
    let workers = ["topology.workers.machineDeployments", "topology.workers.machinePools"];
    usize::from(spec.has("controlPlaneRef") || spec.has("topology"))
        + workers.iter().map(|list| spec.items_at(list).len()).sum::<usize>()
}
