//! The `ocm` commands against a cluster. The caller sends the requests, through [`Api`], and decides nothing.
//!
//! Each function that writes has a rehearsal. Write only if its report [permits](crate::report::Report::permits_write) it.

mod read;
mod rehearsal;
mod write;

use std::sync::Arc;

pub(super) use http::Method;
use serde_json::Value;

pub use read::{kubeconfig, preview_sync_secret, read_for_apply, read_for_check, read_for_cleanup};
pub use rehearsal::{rehearse_apply, rehearse_cleanup, rehearse_sync_secret};
pub use write::{apply, cleanup, sync_secret};

use crate::load::live::{Error, Resource};
use crate::load::manifest::Object;

const GARBLED: &str = "the answer is not what Kubernetes sends";

/// One API server.
pub trait Api: Sync {
    /// Sends a request, and gives the body of a successful answer. The path has its query, and is escaped.
    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Vec<u8>, Error>;

    /// The objects of a kind in all namespaces.
    fn list(&self, resource: &Resource) -> Result<Vec<Arc<Object>>, Error>;

    /// The server's address.
    fn server(&self) -> &str;
}

/// A request that changes an object.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
}

/// Why a request did not succeed.
struct Failure {
    /// `None` when no answer came.
    status: Option<u16>,
    /// The server's own words, or what went wrong on the way.
    message: String,
}

impl Call {
    /// Has the server refuse a field that it would drop, which would be a difference at every run.
    fn strict(mut self) -> Self {
        if self.method != Method::DELETE {
            self.path += "?fieldManager=capi-check&fieldValidation=Strict";
        }
        self
    }

    fn send(self, api: &dyn Api) -> Result<Vec<u8>, Failure> {
        Ok(api.send(self.method, &self.path, self.body.as_ref())?)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = error.status();
        let message = match error {
            Error::Forbidden(denials) => denials.into_iter().map(|denial| denial.message).collect(),
            Error::Refused { message, .. } | Error::Unreachable { cause: message, .. } => message,
            Error::Garbled { .. } => GARBLED.into(),
            other => other.headline(),
        };
        Self { status, message }
    }
}
