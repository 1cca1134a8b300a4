//! Sends the requests that the core asks for.

use std::sync::Arc;

use anyhow::Result;
use capi_check::Object;
use capi_check::live::{Error, Resource, Source};
use capi_check::ocm::live::Api;
use http::Method;
use serde_json::Value;

use crate::connection::Session;

impl Api for Session {
    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Vec<u8>, Error> {
        self.wait_quietly(self.connection.send(method, path, body))
    }

    fn list(&self, resource: &Resource) -> Result<Vec<Arc<Object>>, Error> {
        Ok(self.wait_quietly(self.connection.list(resource, None, None))?.objects)
    }

    fn server(&self) -> &str {
        self.connection.server()
    }
}

/// The server's Kubernetes version. A cluster that does not answer at all ends the run here, and not object by object.
pub(super) fn greet(session: &Session) -> Result<Option<String>> {
    let answer = match session.wait(session.connection.send(Method::GET, "/version", None)) {
        Err(Error::Forbidden(_)) => return Ok(None),
        answer => answer?,
    };
    let version: Value = serde_json::from_slice(&answer).unwrap_or_default();
    Ok(version["gitVersion"].as_str().map(String::from))
}
