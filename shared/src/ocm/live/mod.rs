//! The `ocm` commands against a cluster. The caller sends the requests, through [`Api`], and decides nothing.
//!
//! Write only if the report of a dry run [permits](crate::report::Report::permits_write) it.

mod for_check;
mod read;
mod rehearsal;
mod write;

use std::sync::Arc;

use http::Method;
use serde_json::Value;

pub use for_check::{read_for_check, read_for_plan, read_for_snapshot};
pub use read::{kubeconfig, preview_sync_secret, read_for_batch};
pub use write::{WriteMode, run_batch, sync_secret};

use super::operator_writes::Call;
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
