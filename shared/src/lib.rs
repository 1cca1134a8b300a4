//! Predicts what Cluster API and Open Cluster Management do with a change.

mod gotemplate;
mod path;
mod release;
mod schema;
