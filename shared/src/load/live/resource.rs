//! A kind as an API server serves it, and the paths of its objects.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::base::kinds::Kind;

/// Names come from users' files, and must not reach into the path or the query.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// A kind, in one version that the server serves. It prints as `plural.group`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Resource {
    /// The `apiVersion` of its objects.
    #[serde(skip)]
    pub api_version: String,
    /// The `kind` of its objects.
    pub kind: String,
    /// Its name in paths and in RBAC.
    #[serde(rename = "name")]
    pub plural: String,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

impl Resource {
    /// The path under which a server has the kinds of an `apiVersion`.
    pub fn root(api_version: &str) -> String {
        format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
    }

    /// The path of its objects in one namespace, or in all.
    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = Self::root(&self.api_version);
        match namespace {
            Some(namespace) => format!("{root}/namespaces/{}/{}", utf8_percent_encode(namespace, ESCAPED), self.plural),
            None => format!("{root}/{}", self.plural),
        }
    }

    /// The path of one object.
    pub fn object_path(&self, namespace: Option<&str>, name: &str) -> String {
        format!("{}/{}", self.path(namespace), utf8_percent_encode(name, ESCAPED))
    }

    pub(super) fn group_kind(&self) -> Kind<'_> {
        Kind::of(&self.api_version, &self.kind)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.group_kind().group {
            "" => f.write_str(&self.plural),
            group => write!(f, "{}.{group}", self.plural),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment_of_its_path() {
        let roles =
            Resource { api_version: "a.io/v1".into(), kind: "Role".into(), plural: "roles".into(), namespaced: true };
        assert_eq!(roles.object_path(None, "system:a-b_c.d"), "/apis/a.io/v1/roles/system:a-b_c.d");
        assert_eq!(
            roles.object_path(Some("a/b"), "c?d #%é"),
            "/apis/a.io/v1/namespaces/a%2Fb/roles/c%3Fd%20%23%25%C3%A9"
        );
    }
}
