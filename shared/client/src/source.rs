//! An API server as the source of a check's state.

use std::sync::Arc;

use capi_check::live::{Answer, Denial, Error, Lookup, Resource, Source};
use capi_check::{Manifests, Object};
use http::Method;

use crate::Connection;

impl Source for Connection {
    fn server(&self) -> &str {
        &self.server
    }

    fn version(&self) -> Answer<'_, Option<String>> {
        Box::pin(async {
            let answer = match self.send(Method::GET, "/version", None).await {
                Err(Error::Forbidden(_)) => return Ok(None),
                answer => answer?,
            };
            let version: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
            Ok(version["gitVersion"].as_str().map(String::from))
        })
    }

    fn resources<'a>(&'a self, is_wanted: &'a dyn Fn(&str) -> bool) -> Answer<'a, Vec<Resource>> {
        Box::pin(self.discover(is_wanted))
    }

    fn find<'a>(&'a self, lookup: Lookup<'a>) -> Answer<'a, Vec<Arc<Object>>> {
        Box::pin(async move {
            let Lookup { resource, namespace, labels, name } = lookup;
            // No object has such a name. The server decodes an escaped slash, which could lead to a Service's proxy.
            if namespace.into_iter().chain(name).any(|it| it.contains('/')) {
                return Ok(Vec::new());
            }
            let (verb, mut found) = match name {
                Some(name) => ("get", self.get(resource.object_path(namespace, name)).await),
                None => ("list", self.list(resource, namespace, labels).await.map(|list| list.objects)),
            };
            // The user is told what to ask for, in the terms of RBAC.
            if let Err(Error::Forbidden(denials)) = &mut found {
                for Denial { action, namespace: place, .. } in denials {
                    (*action, *place) = (format!("{verb} {resource}"), namespace.map(Into::into));
                }
            }
            found
        })
    }
}

impl Connection {
    /// Empty only when the server says that there is no such object.
    async fn get(&self, path: String) -> Result<Vec<Arc<Object>>, Error> {
        let read = match self.send(Method::GET, &path, None).await {
            Err(error) if error.status() == Some(404) => return Ok(Vec::new()),
            answer => Manifests::read("", answer?),
        };
        Ok(vec![read.objects().first().ok_or(Error::Garbled { path })?.clone()])
    }
}
