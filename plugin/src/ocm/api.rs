//! Sends the requests that the core asks for.

use std::sync::Arc;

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
