//! How the `ocm` commands are to run.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde_json::Value;

use super::inventory::Inventory;
use super::types::{Address, OcmRole, SECRET};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::manifest::Manifests;
use crate::load::request::Reading;
use crate::report::wire;

/// What is done to the objects that manifests name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// They are stored.
    Apply,
    /// They are deleted. Of the [`ApplyOptions`], only those count that [`CleanupOptions`] has too.
    Cleanup,
}

wire! {
    /// How to apply manifests under the operator's rules.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct ApplyOptions {
        /// Use the rules of this OCM release. Otherwise the newest.
        pub ocm_version: Option<String>,
        /// Where manifests that name no namespace go. A manifest of another gets a warning.
        pub namespace: Option<String>,
        /// Where manifests that name no namespace go, if `namespace` is not set. Otherwise `default`.
        pub default_namespace: Option<String>,
        /// The Klusterlet or ClusterManager that gives node placement, generations and the labels of CRDs.
        pub owner: Option<Value>,
        /// Labels to add to every object.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub labels: BTreeMap<String, String>,
        /// What was applied before. When set, the report has the inventory afterwards.
        pub inventory: Option<Inventory>,
        /// Refuse CRDs, as for a user with no rights to them.
        pub no_crds: bool,
        /// Set when the state was read from a cluster for this request.
        pub reading: Option<Reading>,
    }

    /// How to delete the objects that manifests name.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct CleanupOptions {
        /// Use the rules of this OCM release. Otherwise the newest.
        pub ocm_version: Option<String>,
        /// Where manifests that name no namespace are looked for. A manifest of another is refused.
        pub namespace: Option<String>,
        /// Where manifests that name no namespace are looked for, if `namespace` is not set. Otherwise `default`.
        pub default_namespace: Option<String>,
        /// What was applied before. When set, the report has the inventory afterwards.
        pub inventory: Option<Inventory>,
        /// Refuse CRDs and APIServices, as for a user with no rights to them.
        pub no_crds: bool,
        /// Set when the state was read from a cluster for this request.
        pub reading: Option<Reading>,
    }
}

impl From<CleanupOptions> for ApplyOptions {
    fn from(options: CleanupOptions) -> Self {
        let CleanupOptions { ocm_version, namespace, default_namespace, inventory, no_crds, reading } = options;
        Self { ocm_version, namespace, default_namespace, inventory, no_crds, reading, ..Self::default() }
    }
}

impl ApplyOptions {
    /// Takes the one Klusterlet or ClusterManager in `manifests` as the owner.
    pub fn set_owner(&mut self, manifests: &Manifests) -> Result<(), Error> {
        if let Some(fault) = manifests.faults().first() {
            return Err(Error::BadInput(format!("the owner cannot be read: {}", super::placed(fault))));
        }
        let mut owners = manifests.objects().iter().filter(|object| OcmRole::of(object).is_some());
        let (Some(owner), None) = (owners.next(), owners.next()) else {
            return Err(Error::BadInput("the owner must be exactly one Klusterlet or ClusterManager".into()));
        };
        let mut owner = owner.parse();
        owner.take_at("metadata.annotations");
        self.owner = Some(owner);
        Ok(())
    }
}

/// Which Secret to copy, and where to.
#[derive(Clone, Debug)]
pub struct SyncOptions {
    /// The Secret to copy.
    pub source: SecretName,
    /// The copy.
    pub target: SecretName,
    /// The labels of the copy. The source's own are not copied.
    pub labels: BTreeMap<String, String>,
}

/// `NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SecretName {
    namespace: String,
    name: String,
}

impl SecretName {
    pub(super) fn address(&self) -> Address {
        SECRET.at(&self.namespace, &self.name)
    }
}

impl FromStr for SecretName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match *text.split('/').collect::<Vec<_>>() {
            [namespace, name] if SECRET.at(namespace, name).is_one_object() => {
                Ok(Self { namespace: namespace.into(), name: name.into() })
            }
            _ => Err(Error::BadOption("a Secret is named as NAMESPACE/NAME".into())),
        }
    }
}
