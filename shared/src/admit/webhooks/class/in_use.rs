//! What an edit may not take from the Clusters that are stored when the class is applied.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use rayon::prelude::*;

use crate::admit::webhooks::class_compatibility::{Misfit, misfits};
use crate::admit::webhooks::health_check::Embedded;
use crate::admit::webhooks::rules::some_of;
use crate::admit::webhooks::validation::Validation;
use crate::base::release::Release;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{Class, Topology, WorkerKind};
use crate::report::codes::admission::{CLASS_IN_USE, REFUSED_IN_APPLY_ORDER};

/// A place in the class, and a clause that says what the edit does there.
type Loss = (FieldPath, String);

pub(super) fn check(validation: &mut Validation, old: &Class, new: &Class) {
    let (context, release) = (validation.context, validation.release);
    let mut premature: BTreeMap<Loss, Vec<String>> = BTreeMap::new();
    let with_losses = context.users_of(new).par_iter().filter_map(|user| {
        let stored_losses = losses(&Topology::read(&user.parse_intent()).ok()??, old, new, release);
        (!stored_losses.is_empty()).then_some((user, stored_losses))
    });
    for (user, mut stored_losses) in with_losses.collect::<Vec<_>>() {
        stored_losses.sort();
        stored_losses.dedup();
        let lasting = context.pending.counterpart(user).map(|next| lasting_losses(next, old, new, release));
        let cluster = format!("{}/{}", user.namespace(), user.name());
        for loss in stored_losses {
            if lasting.as_ref().is_some_and(|lasting| !lasting.contains(&loss)) {
                premature.entry(loss).or_default().push(cluster.clone());
            } else {
                let issue =
                    FieldError::new(&CLASS_IN_USE, loss.0, format!("{}, which Cluster {cluster} relies on", loss.1));
                validation.push(issue.help("change the Cluster first, and the class in a later apply"));
            }
        }
    }
    for ((path, loss), clusters) in premature {
        let clusters = some_of(&clusters);
        let message = format!("{loss}, which {clusters} will rely on until after the class has been applied");
        let help = format!(
            "split the change: first apply {clusters} and leave this part of the class as it is, then apply the rest"
        );
        validation.push(FieldError::new(&REFUSED_IN_APPLY_ORDER, path, message).help(help));
    }
}

/// What the Cluster would still lose once its own manifest has been applied.
fn lasting_losses(manifest: &Object, old: &Class, new: &Class, release: Release) -> Vec<Loss> {
    let topology = Topology::read(&manifest.parse_intent()).ok().flatten().filter(|topology| topology.is_of(new));
    let Some(mut topology) = topology else { return Vec::new() };
    if !topology.version.starts_with('v') {
        topology.version.insert(0, 'v');
    }
    losses(&topology, old, new, release)
}

fn losses(topology: &Topology, old: &Class, new: &Class, release: Release) -> Vec<Loss> {
    let describe = |misfit: &Misfit| match misfit {
        Misfit::Version(version) => Some(format!("the list leaves out {version}")),
        Misfit::WorkerClass(kind, worker) => {
            old.worker(*kind, &worker.class).map(|_| format!("the edit removes worker class {:?}", worker.class))
        }
        Misfit::HealthCheck { worker_class, .. } => {
            let before = match worker_class {
                Some(worker_class) => Some(old.worker(WorkerKind::Deployment, &worker_class.name)?),
                None => None,
            };
            Embedded::in_class(old, before).is_defined_in_class().then(|| "the edit removes a health check".into())
        }
        Misfit::Replicas(..) => Some("the autoscaler's annotations rule out fixed replicas".into()),
    };
    misfits(topology, new, release)
        .iter()
        .filter_map(|misfit| Some((misfit.place_in(new), describe(misfit)?)))
        .collect()
}
