//! The record of what was read from a cluster. It travels among the objects, so every check sees it.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::withheld::Salt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::error::Error;
use crate::base::kinds::{self, Kind, SNAPSHOT};
use crate::load::manifest::{Manifests, Object};

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Coverage {
    /// The salt of the withheld secrets. Absent while they are as stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub salt: Option<Salt>,
    /// The namespaces that were read in full. Absent for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<BTreeSet<String>>,
    /// The kinds of Cluster API and its providers that the server has.
    pub served: BTreeSet<KindName>,
    /// The kinds that were listed.
    pub listed: BTreeSet<KindName>,
    pub gaps: Vec<Gap>,
    /// Absent unless a snapshot looked for Open Cluster Management. A reader that ignores it takes OCM's objects as
    /// it takes those of `kubectl get`, so it needs no format of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ocm: Option<OcmCoverage>,
}

/// What a snapshot asked for on behalf of OCM's rules. Objects and lists go by their paths in the API.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct OcmCoverage {
    pub kube_version: Option<String>,
    /// What was found, or is known not to exist.
    pub read: BTreeSet<String>,
    /// What could not be read, and why.
    pub unreadable: Vec<(String, String)>,
}

/// Objects that were wanted and not read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub need: Need,
    pub kind: KindName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// What objects were wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Need {
    /// The webhooks look at them.
    Admission,
    /// Any of them may use a class that was read.
    ClassUsers,
    /// Some of them do use such a class, but their namespace was not asked for.
    ClassUsersOutOfScope,
    /// Manifests are compared with them.
    Counterparts,
    Extensions,
    FeatureGates,
    Release,
    Schemas,
}

/// A kind as `Kind.group`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, derive_more::Display)]
pub(crate) struct KindName(String);

/// Whether applying this may change a class, and so reach Clusters in other namespaces.
pub(crate) fn bears_on_classes(object: &Object) -> bool {
    object.is(kinds::CLUSTER_CLASS) || (object.group_kind().is_cluster_api() && object.group_kind().is_template())
}

impl Coverage {
    /// One for each snapshot in the state. Objects from anywhere else come with none.
    pub fn all_in(state: &Manifests) -> Result<Vec<Self>, Error> {
        state.objects().iter().filter(|object| object.is(SNAPSHOT)).map(|header| Self::read(header)).collect()
    }

    pub fn read(header: &Object) -> Result<Self, Error> {
        let spec = header.spec();
        match spec["formatVersion"].as_u64() {
            Some(version) if version > FORMAT_VERSION => Err(Error::BadInput(format!(
                "the snapshot has format version {version}, and this capi-check reads up to version {FORMAT_VERSION}\n\
                 Upgrade capi-check, or take the snapshot again with this one."
            ))),
            version => (version.and_then(|_| Self::deserialize(&spec).ok())).ok_or_else(|| {
                Error::BadInput("the snapshot's first item is damaged\nTake the snapshot again.".into())
            }),
        }
    }

    pub fn to_object(&self) -> Arc<Object> {
        let mut spec = json!(self);
        spec["formatVersion"] = FORMAT_VERSION.into();
        let api_version = format!("{}/v1", SNAPSHOT.group);
        let header =
            json!({"apiVersion": api_version, "kind": SNAPSHOT.name, "metadata": {"name": "state"}, "spec": spec});
        Object::derive(&header, None)
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_none_or(|namespaces| namespaces.contains(namespace))
    }
}

impl Gap {
    pub fn new(need: Need, kind: Kind, namespace: Option<&str>) -> Self {
        Self { need, kind: kind.into(), namespace: namespace.map(Into::into) }
    }
}

impl KindName {
    pub fn kind(&self) -> Kind<'_> {
        let (name, group) = self.0.split_once('.').unwrap_or((&self.0, ""));
        Kind::new(group, name)
    }
}

impl From<Kind<'_>> for KindName {
    fn from(kind: Kind) -> Self {
        Self(if kind.group.is_empty() { kind.name.into() } else { format!("{}.{}", kind.name, kind.group) })
    }
}
