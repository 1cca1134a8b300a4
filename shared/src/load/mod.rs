//! Files to objects, and objects to typed views of the management cluster. Holds no rule.

pub(crate) mod api;
pub(crate) mod ask;
pub(crate) mod before_after;
pub(crate) mod compiled;
pub(crate) mod controller_flags;
pub(crate) mod coverage;
pub(crate) mod diff;
pub(crate) mod extensions;
pub(crate) mod field_error;
pub mod gitops;
pub(crate) mod installation;
pub mod live;
pub(crate) mod manifest;
pub(crate) mod model;
pub(crate) mod owners;
pub(crate) mod provider_tables;
pub(crate) mod request;
pub(crate) mod secret;
pub mod sops;
pub(crate) mod state;
pub(crate) mod unrendered;
pub(crate) mod value_set;
