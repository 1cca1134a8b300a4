//! The marks on the copy of a Secret, by which `sync-secret` tells it from a stranger of the same name.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use data_encoding::HEXLOWER;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::metadata;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::secret::same_data;
use crate::ocm::request::SecretName;
use crate::ocm::types::Address;
use crate::report::OperationAction;
use crate::report::codes::ocm::NOT_A_COPY;

const COPY_OF: &str = "capi-check/copy-of";
const COPIED_FROM: &str = "capi-check/copied-from";
const SERVER_DIGEST_BYTES: usize = 8;
/// How many marks are followed. They may form a circle of their own.
const LONGEST_CHAIN: usize = 20;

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

/// One of the two clusters of a sync, which may be the same.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ocm) enum Side {
    Source,
    Target,
}

/// Reads a Secret. `None` when there is none, and the error is why it could not be read.
pub(in crate::ocm) type ReadSecret<'a> = &'a dyn Fn(Side, &Address) -> Result<Option<Arc<Object>>, String>;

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

    /// Where the `original` of a `copy` on this side lies, by its mark [`COPIED_FROM`]. `None` for a third cluster.
    fn side_of(self, original: &Address, copy: &Address, side: Side, mark: Option<&str>) -> Option<Side> {
        match (self, mark) {
            (Self::SameCluster, None) => Some(Side::Target),
            (_, None) => Some(side),
            (Self::Server { target, .. }, Some(mark)) if mark == digest(target) => Some(Side::Target),
            (Self::Server { source, .. }, Some(mark)) if mark == digest(source) => Some(Side::Source),
            // Files name no server, and one name is often passed on from cluster to cluster.
            (Self::Unknown, _) if original != copy => {
                Some(if side == Side::Source { Side::Target } else { Side::Source })
            }
            _ => None,
        }
    }
}

/// The copies between a source and the Secret `to`, if the marks lead from the one to the other.
fn way_back(from: &Address, to: &Address, home: Home, source: &Value, read: ReadSecret) -> Option<Vec<String>> {
    let (mut copy, mut side, mut metadata) = (from.clone(), Side::Source, source["metadata"].clone());
    let mut way = Vec::new();
    while way.len() < LONGEST_CHAIN {
        let marks = &metadata["annotations"];
        let original = marks[COPY_OF].as_str()?.parse::<SecretName>().ok()?.address();
        side = home.side_of(&original, &copy, side, marks[COPIED_FROM].as_str())?;
        if side == Side::Target && original == *to {
            return Some(way);
        }
        metadata = read(side, &original).ok()??.metadata();
        way.push(name_of(&original));
        copy = original;
    }
    None
}

/// Refuses a source that is marked as a copy of the target, or of a copy of it. The original would pass for a copy, and
/// go with it.
pub(super) fn reversal(
    from: &Address,
    to: &Address,
    home: Home,
    source: &Value,
    read: ReadSecret,
) -> Option<FieldError> {
    let way = way_back(from, to, home, source, read)?;
    let mut message = format!("{to} is the original, of which the source {} is marked as a copy", name_of(from));
    if !way.is_empty() {
        message += &format!(", by way of {}", way.join(" and "));
    }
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
