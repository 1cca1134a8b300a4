//! What Go's libraries do with text: templates with Sprig, regular expressions, URLs, durations and networks.
//! Knows no Kubernetes.

#![allow(missing_docs, reason = "only capi-check calls this crate")]

pub mod budget;
mod cidr;
mod duration;
mod escape;
pub mod re2;
pub mod template;
pub mod url;

pub use cidr::{Cidr, parse_cidr};
pub use duration::{format_duration, parse_duration};
pub use escape::{control_character, control_letter};
