//! What the API server and Cluster API's webhooks make of a write. Knows no Machine.

pub(crate) mod apply;
pub(crate) mod variables;
pub(crate) mod webhooks;
