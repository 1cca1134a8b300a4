//! Predicts what Cluster API and Open Cluster Management do with a change.
//!
//! Objects, options and a time go in, and a [`report::Report`] comes out:
//!
//! ```
//! use capi_check::{Inputs, Manifests, Options};
//!
//! let mut inputs = Inputs::at("2030-01-01T00:00:00Z".parse()?);
//! inputs.files = Manifests::read("broken.yaml", b"kind: [".to_vec());
//! let report = capi_check::validate(&inputs, &Options::default())?;
//! assert_eq!(report.findings[0].code, "unreadable-document");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod apply;
pub mod budget;
#[cfg(feature = "cluster")]
pub mod cluster;
mod crds;
mod diff;
mod gotemplate;
mod installation;
mod issue;
mod json;
mod kinds;
mod labels;
mod manifest;
mod model;
pub mod ocm;
mod owners;
mod path;
mod pipeline;
mod re2;
mod release;
pub mod report;
mod request;
pub mod rest;
mod rollout;
mod schema;
pub mod secrets;
pub mod snapshot;
mod state;
mod syntax;
#[cfg(test)]
mod testing;
mod topology;
mod variables;
mod world;

pub use manifest::{MAX_FILE_BYTES, Manifests, Object};
pub use pipeline::{plan, render, rollout, validate};
pub use request::{Error, Inputs, Options};
