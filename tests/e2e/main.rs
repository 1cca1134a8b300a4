//! The end-to-end tests, in one binary so that they link once and share an API server.

mod harness;
mod live;
mod ocm;
mod server;
