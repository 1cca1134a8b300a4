//! The shapes of Cluster API's kinds: the CRDs at hand, the Go types, and conversion between API versions.

pub(crate) mod convert;
pub(crate) mod crds;
pub(crate) mod go_types;
pub(crate) mod kubeadm_spec;
mod newer_crds;
mod version;
