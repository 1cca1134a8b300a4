//! The `ocm` commands against a cluster. The caller sends the requests, through [`Api`], and decides nothing.
//!
//! Each function that writes has a rehearsal. Write only if its report [permits](crate::report::Report::permits_write) it.

mod read;
mod rehearsal;
mod write;

use serde_json::Value;

pub use read::{kubeconfig, preview_sync_secret, read_for_apply, read_for_check, read_for_cleanup};
pub use rehearsal::{rehearse_apply, rehearse_cleanup, rehearse_sync_secret};
pub use write::{apply, cleanup, sync_secret};

/// One API server.
pub trait Api: Sync {
    /// Sends a request, and gives the body of a successful answer.
    fn send(&self, call: &Call) -> Result<Vec<u8>, Failure>;

    /// The server's address.
    fn server(&self) -> &str;
}

/// A request to an API server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The HTTP method.
    pub method: Method,
    /// With its query, and escaped.
    pub path: String,
    /// To be sent as JSON.
    pub body: Option<Value>,
}

/// The HTTP methods that are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Reads.
    Get,
    /// Creates.
    Post,
    /// Replaces.
    Put,
    /// Deletes.
    Delete,
}

/// Why a request did not succeed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The HTTP status. `None` when no answer came.
    pub status: Option<u16>,
    /// The server's own words, or what went wrong on the way.
    pub message: String,
}

impl Call {
    /// Has the server refuse a field that it would drop, which would be a difference at every run.
    fn strict(mut self) -> Self {
        if self.method != Method::Delete {
            self.path += "?fieldManager=capi-check&fieldValidation=Strict";
        }
        self
    }
}

impl Method {
    /// As HTTP spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Delete => "DELETE",
        }
    }
}
