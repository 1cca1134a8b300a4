//! The objects that Clusters would have once rolled out, for a plan that has only manifests.

use std::sync::Arc;

use rayon::prelude::*;

use super::generate::Order;
use super::library::Library;
use super::recipe::{Cluster, Recipe};
use super::role::Group;
use super::sync::as_controller;
use crate::base::json::Json;
use crate::load::before_after::World;
use crate::load::manifest::Object;
use crate::load::state::State;

/// Gives the generated objects, and each Cluster again with its references to them.
pub(crate) fn assume_generated(world: World, clusters: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let nothing_pending = State::default();
    let library = Library::new(world, world.after, &nothing_pending);
    let of_cluster = |manifest: &Arc<Object>| generated(world, &library, world.after.counterpart(manifest)?);
    clusters.par_iter().filter_map(of_cluster).flatten().collect()
}

fn generated(world: World, library: &Library, object: &Arc<Object>) -> Option<Vec<Arc<Object>>> {
    let cluster = Arc::new(Cluster::read(world, object).ok()??);
    let recipe = Recipe { blueprint: library.blueprint(cluster.class_key())?, cluster };
    let mut linked = recipe.cluster.value.clone();
    let mut objects = Vec::new();
    for group in recipe.cluster.groups() {
        let order = Order { world, recipe: &recipe, group, existing: None, version: &recipe.cluster.topology.version };
        let Ok(desired) = order.generate() else { continue };
        let store = |value| Object::derive(&library.server.dry_merge(value, None, &as_controller(None)), None);
        objects.extend(desired.iter().map(|it| store(&it.value)));
        let field = match group {
            Group::InfrastructureCluster => "spec.infrastructureRef",
            Group::ControlPlane => "spec.controlPlaneRef",
            Group::Worker(..) => continue,
        };
        linked.set_at(field, order.reference_to(&desired.last()?.value, order.is_v1beta2()));
    }
    objects.push(Object::derive(&linked, Some(object)));
    Some(objects)
}
