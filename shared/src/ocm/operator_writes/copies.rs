//! The marks on the copy of a Secret, by which `sync-secret` tells it from a stranger of the same name.

use capi_check_schema::path::FieldPath;
use data_encoding::HEXLOWER;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::metadata;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::secret::{encoded, same_data};
use crate::ocm::types::Address;
use crate::report::codes::ocm::{NOT_A_COPY, SECRET_TAKEN_OVER};
use crate::report::{Code, OperationAction};

const COPY_OF: &str = "capi-check/copy-of";
const COPIED_FROM: &str = "capi-check/copied-from";
const SERVER_DIGEST_BYTES: usize = 8;

/// Where a source lies, seen from its copy.
#[derive(Clone, Copy)]
pub(in crate::ocm) enum Home<'a> {
    SameCluster,
    /// Another cluster, by the address of its API server.
    Server(&'a str),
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
    pub fn between(source_server: &'a str, target_server: &str) -> Self {
        if source_server == target_server { Self::SameCluster } else { Self::Server(source_server) }
    }
}

impl Original {
    pub fn new(address: &Address, home: Home, secret: Option<&Value>) -> Self {
        let cluster = match home {
            Home::SameCluster => Some(String::new()),
            // A digest, since those who read the copy need not learn the address.
            Home::Server(url) => {
                Some(HEXLOWER.encode(&Sha256::digest(url.trim_end_matches('/'))[..SERVER_DIGEST_BYTES]))
            }
            Home::Unknown => None,
        };
        let uid = secret.map(|secret| secret.at("metadata.uid").clone()).unwrap_or_default();
        Self { name: format!("{}/{}", address.namespace, address.name), cluster, uid }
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
        let issue = |code: &'static Code, message| FieldError::new(code, FieldPath::root(), message);
        if !self.uid.is_null() && self.uid == *stored.at("metadata.uid") {
            return Some(issue(&NOT_A_COPY, format!("{place} is the source itself")));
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
            Some(issue(&NOT_A_COPY, format!("{stranger}, and would {loss}")).help(format!(
                "check the names and the contexts. If it is the copy, mark it: \
                 kubectl annotate --overwrite -n {} secret {} {COPY_OF}={}{of_cluster}",
                place.namespace, place.name, self.name
            )))
        };
        match (action, wanted) {
            (OperationAction::Delete, _) => refusal("be deleted, since that source does not exist"),
            (OperationAction::Recreate, _) => refusal("be deleted and made anew"),
            (OperationAction::Update, Some(wanted)) if loses_keys(stored, wanted) => refusal("lose keys"),
            // The operator's rule, and the way for a copy without marks to get them.
            (OperationAction::Update, Some(wanted)) if !same_data(stored, wanted) => {
                Some(issue(&SECRET_TAKEN_OVER, format!("{stranger}, and its values are replaced")))
            }
            _ => None,
        }
    }
}

fn loses_keys(stored: &Value, wanted: &Value) -> bool {
    let kept = encoded(wanted);
    encoded(stored).keys().any(|key| !kept.contains_key(key))
}
