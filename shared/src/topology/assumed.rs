//! The objects that Clusters would have once rolled out, for a plan that has only manifests.

use std::sync::Arc;

use rayon::prelude::*;

use super::class_cache::ClassCache;
use super::extensions;
use super::generate::Generator;
use super::inputs::{Cluster, TopologyInputs};
use super::role::Group;
use super::sync::as_controller;
use crate::base::json::Json;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::state::State;

/// Gives the generated objects, and each Cluster again with its references to them.
pub(crate) fn assume_generated(states: BeforeAfter, clusters: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let nothing_pending = State::default();
    let classes = ClassCache::new(states, states.after, &nothing_pending);
    let of_cluster = |manifest: &Arc<Object>| generated(states, &classes, states.after.counterpart(manifest)?);
    clusters.par_iter().filter_map(of_cluster).flatten().collect()
}

fn generated(states: BeforeAfter, classes: &ClassCache, object: &Arc<Object>) -> Option<Vec<Arc<Object>>> {
    let cluster = Arc::new(Cluster::read(states, object).ok()??);
    let inputs = TopologyInputs { blueprint: classes.blueprint(cluster.class_key())?, cluster };
    let mut linked = inputs.cluster.value.clone();
    let mut objects = Vec::new();
    let script = extensions::as_rolled_out(states, &inputs);
    for group in inputs.cluster.groups() {
        let generator =
            Generator { states, inputs: &inputs, group, existing: None, version: &inputs.cluster.topology.version };
        let Ok(desired) = generator.generate_with(script.as_deref()) else { continue };
        let store = |value| Object::derive(&classes.server.dry_merge(value, None, &as_controller(None)), None);
        objects.extend(desired.iter().map(|it| store(&it.value)));
        let field = match group {
            Group::InfrastructureCluster => "spec.infrastructureRef",
            Group::ControlPlane => "spec.controlPlaneRef",
            Group::Worker(..) => continue,
        };
        linked.set_at(field, generator.reference_to(&desired.last()?.value, generator.is_v1beta2()));
    }
    objects.push(Object::derive(&linked, Some(object)));
    Some(objects)
}
