//! What the end-to-end tests stand on: a real API server, real kubectl, and this workspace's programs.
//!
//! Everything here panics with a message when it cannot do its job, which fails the test that called it.

mod access;
mod api_server;
mod audit;
mod crds;
mod objects;
mod planting;
mod process;
mod programs;

pub use access::{Grant, User};
pub use api_server::ApiServer;
pub use audit::AuditEvent;
pub use crds::{cluster_api_crds, open_crd, open_crds_for};
pub use objects::{Reply, objects_in, read_objects};
pub use process::{Process, free_port, wait_for};
pub use programs::{Outcome, Run, kubectl, plugin, repository, server_binary, tool};
