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

mod account;
mod admit;
pub mod ask;
mod base;
#[cfg(test)]
mod floors;
mod load;
mod migrate;
pub mod ocm;
pub mod overview;
mod pipeline;
pub mod report;
pub mod rest;
mod rollout;
pub mod secrets;
mod sensitive;
pub mod snapshot;
#[cfg(test)]
mod testing;
mod timeline;
mod topology;

pub use base::error::Error;
pub use capi_check_go::budget;
pub use capi_check_schema::syntax::closest;
pub use capi_check_schema::withheld::MASK;
pub use load::compiled::Compiled;
pub use load::gitops;
pub use load::live;
pub use load::manifest::{Intake, MAX_FILE_BYTES, Manifests, Object, parse_yaml};
pub use load::request::{Applier, Delivery, Inputs, Options, providers};
pub use load::sops;
pub use migrate::SourceFile;
pub use pipeline::census::{Census, Excerpt, LeftOut};
pub use pipeline::migration::{Migrated, migrate};
pub use pipeline::{plan, render, rollout, validate};
