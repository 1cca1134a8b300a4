//! A write that the API server judges and does not store.

use http::header::{ACCEPT, CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::form_urlencoded;

use super::Key;
use crate::report::ObjectRef;

/// A patch of one object. Its body can be had only inside a request that has `dryRun=All`.
#[derive(Clone, Debug)]
pub struct DryRun {
    pub(crate) object: ObjectRef,
    pub(crate) patch: Patch,
    pub(crate) manager: String,
    pub(crate) body: Value,
    /// Otherwise a class generates it.
    pub(crate) is_manifest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Patch {
    Merge,
    Apply,
    ForcedApply,
}

/// What the API server says to a dry run. As JSON, it is what a front files as the answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DryRunReply {
    /// The HTTP status.
    pub status: u16,
    /// The object as it would be stored, or a `Status`.
    pub body: Value,
    /// The texts of its `Warning` headers.
    pub warnings: Vec<String>,
}

impl DryRun {
    /// The object to patch.
    pub fn object(&self) -> &ObjectRef {
        &self.object
    }

    /// The request, given the path of [`Self::object`].
    pub fn request(&self, path: &str) -> Result<http::Request<Vec<u8>>, http::Error> {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("dryRun", "All").append_pair("fieldManager", &self.manager);
        if self.is_manifest {
            query.append_pair("fieldValidation", "Strict");
        }
        if self.patch == Patch::ForcedApply {
            query.append_pair("force", "true");
        }
        let media_type = match self.patch {
            Patch::Merge => "application/merge-patch+json",
            Patch::Apply | Patch::ForcedApply => "application/apply-patch+yaml",
        };
        // Either would cut the query off.
        let path = path.replace('?', "%3F").replace('#', "%23");
        let request = http::Request::patch(format!("{path}?{}", query.finish()));
        request.header(CONTENT_TYPE, media_type).header(ACCEPT, "application/json").body(self.body.to_string().into())
    }

    pub(crate) fn key(&self) -> Key {
        let Self { object, patch, manager, body, is_manifest } = self;
        Key::of(&json!([object, patch, manager, body, is_manifest]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_manager_keeps_a_request_from_being_a_dry_run() {
        let text = || String::from("a#?&dryRun=");
        let object = ObjectRef { api_version: text(), kind: text(), namespace: text(), name: text() };
        let run = DryRun { object, patch: Patch::Apply, manager: text(), body: json!({}), is_manifest: false };
        let request = run.request(&format!("/api/{}", text())).unwrap();
        assert_eq!(request.uri().query(), Some("dryRun=All&fieldManager=a%23%3F%26dryRun%3D"));
    }
}
