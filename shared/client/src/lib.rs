//! Talking to an API server and its runtime extensions. It knows no verdict: the core says what to read and write.
//!
//! Everything here needs a Tokio runtime.

mod access;
mod asking;
mod connection;
mod credentials;
mod discovery;
mod dry_run;
mod exec;
mod extensions;
mod kubeconfig;
mod list;
mod proxy;
mod retry;
mod source;
mod tls;
mod token;
mod transport;

pub use access::{Access, BadKubeconfig, Timeout};
pub use asking::until_answered;
pub use connection::Connection;
pub use extensions::{BadExtensionAccess, ExtensionAccess, ExtensionUrl, Extensions};
pub use list::Progress;
