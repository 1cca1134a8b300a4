//! Talking to an API server. It knows no verdict: the core says what to read and write.
//!
//! Everything here needs a Tokio runtime.

mod access;
mod connection;
mod credentials;
mod discovery;
mod exec;
mod kubeconfig;
mod list;
mod proxy;
mod retry;
mod source;
mod tls;
mod token;
mod transport;

pub use access::{Access, BadKubeconfig, Timeout};
pub use connection::Connection;
pub use list::Progress;
