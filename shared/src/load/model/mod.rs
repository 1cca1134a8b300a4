//! Typed views of Cluster API's objects. Each reads the v1beta1 and the v1beta2 shape into one form.
//!
//! An absent or null field reads as empty. A field of the wrong type is a `FieldError` with its path.

mod class;
mod cluster;
mod condition;
mod cursor;
pub(crate) mod mention;
mod metadata;
mod named;
mod patch;
mod reference;
mod requirement;
mod selector;
mod topology;
mod version;

pub(crate) use class::{Class, Naming, WorkerClass};
pub(crate) use cluster::{ClusterSpec, control_plane_domains, topology_failure};
pub(crate) use condition::{Condition, Conditions, Truth};
pub(crate) use cursor::{Cursor, has_placeholder};
pub(crate) use metadata::Metadata;
pub(crate) use named::{HasName, Named};
pub(crate) use patch::{Definition, Op, Operation, Patch, Selector, Target};
pub(crate) use reference::{Reference, TemplateRef};
pub(crate) use requirement::Requirement;
pub(crate) use selector::LabelSelector;
pub(crate) use topology::{Topology, Variable, Worker};
pub(crate) use version::KubernetesVersion;

/// The two kinds of worker that a class and a topology list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum WorkerKind {
    Deployment,
    Pool,
}

impl WorkerKind {
    pub const ALL: [Self; 2] = [Self::Deployment, Self::Pool];

    /// The list under `workers`.
    pub fn list_field(self) -> &'static str {
        match self {
            Self::Deployment => "machineDeployments",
            Self::Pool => "machinePools",
        }
    }

    /// The kind of the object that an entry generates.
    pub fn kind(self) -> crate::base::kinds::Kind<'static> {
        match self {
            Self::Deployment => crate::base::kinds::MACHINE_DEPLOYMENT,
            Self::Pool => crate::base::kinds::MACHINE_POOL,
        }
    }
}
