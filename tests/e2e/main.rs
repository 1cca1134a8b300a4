//! The end-to-end tests, in one binary so that they link once and share an API server.

mod apply;
mod asking;
mod codes;
mod harness;
mod live;
mod ocm;
mod offline;
mod schema_agreement;
mod server;
