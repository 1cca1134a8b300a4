//! Predicts what Cluster API and Open Cluster Management do with a change.

mod gotemplate;
mod path;
mod re2;
mod release;
mod schema;
mod syntax;
