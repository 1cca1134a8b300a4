//! The places in a topology that objects are generated for.

use std::fmt;

use crate::base::kinds::Kind;
use crate::load::model::WorkerKind;
use crate::load::owners::{OwnerRole, OwnerRules};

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

    pub fn owners_role(self) -> OwnerRole {
        if self == Self::ControlPlane { OwnerRole::ControlPlane } else { OwnerRole::Workers(Some(self.to_string())) }
    }

    /// Whether the part is a copy of a template, which gets a new name when its spec changes.
    pub fn rotates(self, part: Part) -> bool {
        matches!(part, Part::Infrastructure | Part::Bootstrap) && !matches!(self, Self::Worker(WorkerKind::Pool, _))
    }
}

impl Part {
    /// Where an owner of this kind may refer to this part, the newest API version first.
    pub fn reference_fields(self, owner: Kind) -> &'static [&'static str] {
        match self {
            Self::Infrastructure => OwnerRules::of(owner).fields.infrastructure,
            Self::Bootstrap => OwnerRules::of(owner).fields.bootstrap,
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
