//! The marks on the copy of a Secret, by which `sync-secret` tells it from a stranger of the same name.

use capi_check_schema::path::FieldPath;
use data_encoding::HEXLOWER;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::metadata;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::secret::same_data;
use crate::ocm::types::Address;
use crate::report::OperationAction;
use crate::report::codes::ocm::NOT_A_COPY;

const COPY_OF: &str = "capi-check/copy-of";
const COPIED_FROM: &str = "capi-check/copied-from";
const SERVER_DIGEST_BYTES: usize = 8;

/// Where a source lies, seen from its copy.
#[derive(Clone, Copy)]
pub(in crate::ocm) enum Home<'a> {
    SameCluster,
    /// Another cluster, with the addresses of both API servers.
    Server {
        source: &'a str,
        target: &'a str,
    },
    /// Another cluster, of which there are only files.
    Unknown,
}

/// The Secret that a task copies.
pub(super) struct Original {
    /// `NAMESPACE/NAME`.
    name: String,
    /// The value of [`COPIED_FROM`], empty for the copy's own cluster. `None` when it is not known.
    cluster: Option<String>,
    uid: Value,
}

impl<'a> Home<'a> {
    pub fn between(source: &'a str, target: &'a str) -> Self {
        if source == target { Self::SameCluster } else { Self::Server { source, target } }
    }
}

/// Refuses a source that is marked as a copy of the target. The original would pass for a copy, and go with it.
pub(super) fn reversal(from: &Address, to: &Address, home: Home, source: &Value) -> Option<FieldError> {
    let marks = source.at("metadata.annotations");
    let cluster = marks[COPIED_FROM].as_str();
    let is_from_there = match home {
        Home::SameCluster => cluster.is_none(),
        Home::Server { target, .. } => cluster == Some(&digest(target)),
        // Files name no server, and one name is often passed on from cluster to cluster.
        Home::Unknown => cluster.is_some() && from != to,
    };
    if !is_from_there || marks[COPY_OF] != name_of(to) {
        return None;
    }
    let message = format!("{to} is the original, of which the source {} is marked as a copy", name_of(from));
    Some(FieldError::new(&NOT_A_COPY, FieldPath::root(), message).help(format!(
        "check the order of the names. If the source is to be the original, unmark it: \
         kubectl annotate -n {} secret {} {COPY_OF}- {COPIED_FROM}-",
        from.namespace, from.name
    )))
}

impl Original {
    pub fn new(address: &Address, home: Home, secret: Option<&Value>) -> Self {
        let cluster = match home {
            Home::SameCluster => Some(String::new()),
            Home::Server { source, .. } => Some(digest(source)),
            Home::Unknown => None,
        };
        let uid = secret.map(|secret| secret.at("metadata.uid").clone()).unwrap_or_default();
        Self { name: name_of(address), cluster, uid }
    }

    pub fn mark(&self, copy: &mut Value) {
        // The source may be a copy itself.
        if let Some(annotations) = copy.at_mut("metadata.annotations").and_then(Value::as_object_mut) {
            annotations.remove(COPIED_FROM);
        }
        metadata::add(copy, "annotations", [(COPY_OF, &*self.name)]);
        match self.cluster.as_deref() {
            Some("") => metadata::remove(copy, "annotations", COPIED_FROM),
            digest => metadata::add(copy, "annotations", digest.map(|digest| (COPIED_FROM, digest))),
        }
    }

    /// What speaks against doing this to the Secret that is `stored` in the copy's place.
    pub fn objection(
        &self,
        place: &Address,
        stored: &Value,
        wanted: Option<&Value>,
        action: OperationAction,
    ) -> Option<FieldError> {
        let issue = |message| FieldError::new(&NOT_A_COPY, FieldPath::root(), message);
        if !self.uid.is_null() && self.uid == *stored.at("metadata.uid") {
            return Some(issue(format!("{place} is the source itself")));
        }
        let marks = stored.at("metadata.annotations");
        let cluster = marks[COPIED_FROM].as_str().unwrap_or_default();
        let is_of_this_name = marks[COPY_OF] == *self.name;
        let stranger = match marks[COPY_OF].as_str() {
            None => format!("{place} is not marked as a copy of {}", self.name),
            Some(other) if !is_of_this_name => format!("{place} is a copy of {other}, not of {}", self.name),
            Some(_) if self.cluster.as_ref().is_none_or(|own| own == cluster) => return None,
            Some(_) => format!("{place} was copied from {} in another cluster", self.name),
        };
        let refusal = |loss| {
            let digest = self.cluster.as_deref().filter(|own| *own != cluster);
            let of_cluster = match digest {
                Some("") => format!(" {COPIED_FROM}-"),
                Some(digest) => format!(" {COPIED_FROM}={digest}"),
                None => String::new(),
            };
            Some(issue(format!("{stranger}, and would {loss}")).help(format!(
                "check the names and the contexts. If it is the copy, mark it: \
                 kubectl annotate --overwrite -n {} secret {} {COPY_OF}={}{of_cluster}",
                place.namespace, place.name, self.name
            )))
        };
        match (action, wanted) {
            (OperationAction::Delete, _) => refusal("be deleted, since that source does not exist"),
            (OperationAction::Recreate, _) => refusal("be deleted and made anew"),
            (OperationAction::Update, Some(wanted)) if !same_data(stored, wanted) => refusal("have its data replaced"),
            // With equal data nothing is lost, and a copy without marks gets them.
            _ => None,
        }
    }
}

fn name_of(secret: &Address) -> String {
    format!("{}/{}", secret.namespace, secret.name)
}

/// Those who read the copy need not learn the server's address.
fn digest(server: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(server.trim_end_matches('/'))[..SERVER_DIGEST_BYTES])
}
