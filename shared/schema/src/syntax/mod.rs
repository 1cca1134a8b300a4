//! Kubernetes' grammars of names and labels.

mod labels;
mod names;
mod suggest;
#[cfg(test)]
mod tests;

pub use labels::{annotations_fit, label_faults};
pub use names::{is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};
pub use suggest::{closest, closest_in_order};
