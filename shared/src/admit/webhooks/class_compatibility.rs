//! What a topology needs of its class. The webhooks of both kinds ask this, each from its own side.

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;

use super::health_check::Embedded;
use super::rules::some_of;
use crate::base::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE};
use crate::base::release::{Behaviour, Release};
use crate::load::field_error::FieldError;
use crate::load::model::{Class, Metadata, Topology, Worker, WorkerClass, WorkerKind};
use crate::report::codes::admission::{
    INVALID_HEALTH_CHECK, REPLICAS_WITH_AUTOSCALER, UNKNOWN_WORKER_CLASS, VERSION_NOT_IN_CLASS,
};

/// Something that a topology relies on and its class does not give.
pub(super) enum Misfit<'a> {
    Version(&'a str),
    WorkerClass(WorkerKind, &'a Worker),
    /// A health check that the topology only switches on. `worker_class` is `None` for the control plane's.
    HealthCheck {
        switch: FieldPath,
        worker_class: Option<&'a WorkerClass>,
    },
    /// Fixed replicas, in a worker class that is autoscaled.
    Replicas(&'a Worker, &'a WorkerClass),
}

pub(super) fn misfits<'a>(topology: &'a Topology, class: &'a Class, release: Release) -> Vec<Misfit<'a>> {
    let mut found = Vec::new();
    if !class.kubernetes_versions.is_empty() && !class.kubernetes_versions.contains(&topology.version) {
        found.push(Misfit::Version(&topology.version));
    }
    let undefined_check = |ours: Embedded, worker_class| {
        let is_undefined = ours.relies_on_class() && !Embedded::in_class(class, worker_class).is_defined_in_class();
        is_undefined.then(|| Misfit::HealthCheck { switch: ours.settings.path.field(ours.switch()), worker_class })
    };
    found.extend(undefined_check(Embedded::of(&topology.control_plane.raw, &topology.control_plane.path), None));
    for kind in WorkerKind::ALL {
        for worker in topology.workers(kind) {
            let Some(worker_class) = class.worker(kind, &worker.class) else {
                found.push(Misfit::WorkerClass(kind, worker));
                continue;
            };
            found.extend(undefined_check(Embedded::of(&worker.raw, &worker.path), Some(worker_class)));
            if fights_autoscaler(kind, worker, &worker_class.metadata, release) {
                found.push(Misfit::Replicas(worker, worker_class));
            }
        }
    }
    found
}

pub(super) fn fights_autoscaler(kind: WorkerKind, worker: &Worker, metadata: &Metadata, release: Release) -> bool {
    release.has(Behaviour::RefusesReplicasWithAutoscaler)
        && kind == WorkerKind::Deployment
        && worker.replicas.is_some()
        && [AUTOSCALER_MIN_SIZE, AUTOSCALER_MAX_SIZE].iter().any(|key| metadata.annotations.contains_key(*key))
}

impl Misfit<'_> {
    /// Where the class has, or lacks, what the topology needs.
    pub fn place_in(&self, class: &Class) -> FieldPath {
        match self {
            Self::Version(_) => FieldPath::of("spec.kubernetesVersions"),
            Self::WorkerClass(kind, _) => FieldPath::of("spec.workers").field(kind.list_field()),
            Self::HealthCheck { worker_class, .. } => Embedded::in_class(class, *worker_class).settings.path,
            Self::Replicas(_, worker_class) => worker_class.metadata.path.field("annotations"),
        }
    }

    /// As a fault of the Cluster.
    pub fn issue(&self, class: &Class) -> FieldError {
        let place = self.place_in(class);
        match self {
            Self::Version(version) => {
                let message = format!("the class does not list {version}");
                FieldError::new(&VERSION_NOT_IN_CLASS, FieldPath::of("spec.topology.version"), message)
                    .help(format!("choose from {}", some_of(&class.kubernetes_versions)))
                    .related(place, "the class's versions")
            }
            Self::WorkerClass(kind, worker) => {
                let names: Vec<_> = class.workers(*kind).iter().map(|it| it.name.as_str()).collect();
                let message = format!("{} has no {} class {:?}", class.name, kind.kind().name, worker.class);
                let help = match names.as_slice() {
                    [] => format!("add it to the ClusterClass's {place}"),
                    _ => format!("choose from {}", some_of(&names)),
                };
                FieldError::new(&UNKNOWN_WORKER_CLASS, worker.path.field("class"), message)
                    .help(help)
                    .did_you_mean(closest(&worker.class, names))
                    .related(place, "the classes that it has")
            }
            Self::HealthCheck { switch, .. } => {
                let message = "the health check is on, but neither the Cluster nor its class defines it";
                FieldError::new(&INVALID_HEALTH_CHECK, switch.clone(), message).help("define it in one of the two")
            }
            Self::Replicas(worker, _) => {
                let message = format!("worker class {:?} is autoscaled, so replicas cannot be set", worker.class);
                FieldError::new(&REPLICAS_WITH_AUTOSCALER, worker.path.field("replicas"), message)
                    .help("remove replicas")
                    .related(place, "the autoscaler's annotations")
            }
        }
    }
}
