//! Sends the requests that the core asks for.

use anyhow::Result;
use capi_check::cluster::Error;
use capi_check::ocm::live::{Api, Call, Failure};
use serde_json::Value;

use crate::connection::Session;

impl Api for Session {
    fn send(&self, call: &Call) -> Result<Vec<u8>, Failure> {
        let method = call.method.as_str().parse().expect("it is an HTTP method");
        self.wait_quietly(self.connection.send(method, &call.path, call.body.as_ref())).map_err(failure)
    }

    fn server(&self) -> &str {
        self.connection.server()
    }
}

/// The server's Kubernetes version. A cluster that does not answer at all ends the run here, and not object by object.
pub(super) fn greet(session: &Session) -> Result<Option<String>> {
    let answer = match session.wait(session.connection.send("GET".parse()?, "/version", None)) {
        Err(Error::Forbidden(_)) => return Ok(None),
        answer => answer?,
    };
    let version: Value = serde_json::from_slice(&answer).unwrap_or_default();
    Ok(version["gitVersion"].as_str().map(String::from))
}

fn failure(error: Error) -> Failure {
    let status = error.status();
    let message = match error {
        Error::Forbidden(denials) => denials.into_iter().map(|denial| denial.message).collect(),
        Error::Refused { message, .. } | Error::Unreachable { cause: message, .. } => message,
        other => other.to_string().lines().take(1).collect(),
    };
    Failure { status, message }
}
