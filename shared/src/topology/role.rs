//! The places in a topology that objects are generated for.

use std::fmt;

use crate::model::WorkerKind;

/// Objects that the controller writes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group<'a> {
    InfrastructureCluster,
    ControlPlane,
    /// By its name in the topology.
    Worker(WorkerKind, &'a str),
}

/// An object's place in its group, in the order of writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    HealthCheck,
    Infrastructure,
    Bootstrap,
    /// The infrastructure cluster, control plane, MachineDeployment or MachinePool itself.
    Owner,
}

impl Group<'_> {
    pub fn role(self, part: Part) -> String {
        match (self, part) {
            (_, Part::Owner) => self.to_string(),
            (Self::ControlPlane, Part::Infrastructure) => "controlPlaneMachineTemplate".into(),
            (_, Part::Infrastructure) => format!("{self}/infrastructure"),
            (_, Part::Bootstrap) => format!("{self}/bootstrap"),
            (_, Part::HealthCheck) => format!("{self}/healthCheck"),
        }
    }

    /// Whether the part is a copy of a template, which gets a new name when its spec changes.
    pub fn rotates(self, part: Part) -> bool {
        matches!(part, Part::Infrastructure | Part::Bootstrap) && !matches!(self, Self::Worker(WorkerKind::Pool, _))
    }
}

impl Part {
    /// Where an owner may refer to this part, whatever its kind and API version.
    pub fn reference_fields(self) -> &'static [&'static str] {
        match self {
            Self::Infrastructure => &[
                "spec.template.spec.infrastructureRef",
                "spec.machineTemplate.spec.infrastructureRef",
                "spec.machineTemplate.infrastructureRef",
            ],
            Self::Bootstrap => &["spec.template.spec.bootstrap.configRef"],
            Self::Owner | Self::HealthCheck => &[],
        }
    }
}

/// The name under which roles, builtins and naming templates know a kind of worker.
pub(super) fn worker_key(kind: WorkerKind) -> &'static str {
    match kind {
        WorkerKind::Deployment => "machineDeployment",
        WorkerKind::Pool => "machinePool",
    }
}

impl fmt::Display for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InfrastructureCluster => f.write_str("infrastructureCluster"),
            Self::ControlPlane => f.write_str("controlPlane"),
            Self::Worker(kind, name) => write!(f, "{}/{name}", worker_key(*kind)),
        }
    }
}
