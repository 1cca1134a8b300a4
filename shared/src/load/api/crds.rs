//! The CustomResourceDefinitions at hand. Each is read, and each version's schema compiled, when first asked for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use capi_check_schema::path::FieldPath;
use capi_check_schema::{Dialect, Node, Schema};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::kinds::{CORE_GROUP, CRD, Kind};
use crate::load::api::go_types::StandIns;
use crate::load::api::version::ApiVersion;
use crate::load::compiled::Compiled;
use crate::load::manifest::Object;
use crate::load::state::State;

#[derive(Debug, Default)]
pub(crate) struct Crds {
    by_group: HashMap<String, Vec<Crd>>,
    /// What we know of Cluster API's own kinds when their CRDs are missing.
    pub stand_ins: StandIns,
}

#[derive(Debug)]
pub(crate) struct Crd {
    pub object: Arc<Object>,
    spec: Arc<OnceLock<Spec>>,
    contract: OnceLock<Option<Contract>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    names: Names,
    versions: Vec<Version>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Names {
    kind: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Version {
    pub name: String,
    pub served: bool,
    storage: bool,
    #[serde(rename = "schema")]
    text: Option<Box<RawValue>>,
    #[serde(skip)]
    compiled: OnceLock<Result<Schema, String>>,
}

/// A Cluster API contract, and the provider's newest version that keeps it.
#[derive(Debug)]
struct Contract {
    name: ApiVersion,
    kept_by: String,
}

impl Crds {
    pub fn new(state: &State) -> Self {
        Self::reusing(state, &Compiled::default())
    }

    pub fn reusing(state: &State, compiled: &Compiled) -> Self {
        let mut crds = Self::default();
        for object in state.of_kind(CRD) {
            // The API server insists that a CRD is named `plural.group`.
            let group = object.name().split_once('.').map_or("", |(_, group)| group);
            let spec = compiled.of(object, None, OnceLock::new);
            let crd = Crd { object: object.clone(), spec, contract: OnceLock::new() };
            crds.by_group.entry(group.into()).or_default().push(crd);
        }
        crds
    }

    pub fn get(&self, kind: Kind) -> Option<&Crd> {
        let group = self.by_group.get(kind.group)?;
        let likely = group.iter().filter(|crd| is_plural_of(crd.object.name(), kind.name));
        likely.chain(group).find(|crd| crd.spec().names.kind == kind.name)
    }

    /// How a CRD of the same group writes this kind.
    pub fn kind_in_any_case(&self, kind: Kind) -> Option<&str> {
        let mut kinds = self.by_group.get(kind.group)?.iter().map(|crd| crd.spec().names.kind.as_str());
        kinds.find(|name| name.eq_ignore_ascii_case(kind.name))
    }

    pub fn schema(&self, api_version: &str, kind: &str) -> Option<&Schema> {
        self.get(Kind::of(api_version, kind))?.version(api_version)?.schema().ok()
    }

    /// The newest Cluster API contract in the CRD's labels.
    pub fn contract(&self, kind: Kind) -> Option<ApiVersion> {
        Some(self.get(kind)?.contract()?.name)
    }

    /// The `apiVersion` by which Cluster API reads this kind: the one its contract label names, or else the stored one.
    pub fn preferred_api_version(&self, kind: Kind) -> Option<String> {
        let crd = self.get(kind)?;
        let stored = || crd.versions().iter().find(|version| version.storage).map(|version| &version.name);
        let version = crd.contract().map(|contract| &contract.kept_by).or_else(stored)?;
        Some(format!("{}/{version}", kind.group))
    }
}

/// A guess that saves reading the group's other CRDs.
fn is_plural_of(crd_name: &str, kind: &str) -> bool {
    let plural = crd_name.split('.').next().unwrap_or_default();
    let stem = plural.get(..kind.len());
    stem.is_some_and(|stem| stem.eq_ignore_ascii_case(kind)) && plural.len() <= kind.len() + "es".len()
}

impl Crd {
    pub fn versions(&self) -> &[Version] {
        &self.spec().versions
    }

    pub fn version(&self, api_version: &str) -> Option<&Version> {
        self.versions().iter().find(|version| version.is(api_version))
    }

    /// Where the schema of this version stands in the CRD.
    pub fn schema_path(&self, api_version: &str) -> FieldPath {
        let index = self.versions().iter().position(|version| version.is(api_version)).unwrap_or_default();
        FieldPath::of("spec.versions").index(index).fields("schema.openAPIV3Schema")
    }

    fn spec(&self) -> &Spec {
        let read = || capi_check_go::budget::parse_json(self.object.spec_json()?).ok();
        self.spec.get_or_init(|| read().unwrap_or_default())
    }

    fn contract(&self) -> Option<&Contract> {
        let read = || {
            let metadata = self.object.metadata();
            [ApiVersion::V1Beta2, ApiVersion::V1Beta1].into_iter().find_map(|name| {
                let versions = metadata["labels"][format!("{CORE_GROUP}/{}", name.as_str())].as_str()?;
                let newest = versions.split('_').filter(|version| !version.is_empty()).max_by_key(|it| maturity(it))?;
                Some(Contract { name, kept_by: newest.into() })
            })
        };
        self.contract.get_or_init(read).as_ref()
    }
}

/// Kubernetes' order of versions: `v1alpha1`, `v2alpha1`, `v1beta1`, `v1beta2`, `v1`, `v2`.
fn maturity(version: &str) -> (u8, Vec<u32>) {
    let stage = if version.contains("alpha") { 0 } else { 2 - u8::from(version.contains("beta")) };
    (stage, version.split(char::is_alphabetic).filter_map(|number| number.parse().ok()).collect())
}

impl Version {
    /// The error is a clause that follows "the schema".
    pub fn schema(&self) -> Result<&Schema, &str> {
        let compile = || {
            let text = self.text.as_ref().map_or("null", |text| text.get());
            let value: Value =
                capi_check_go::budget::parse_json(text).map_err(|_| "is nested too deeply to be read")?;
            let root = value.get("openAPIV3Schema").ok_or("is missing")?;
            Ok(Schema::new(Node::read(root)?, Dialect::Resource))
        };
        self.compiled.get_or_init(compile).as_ref().map_err(String::as_str)
    }

    fn is(&self, api_version: &str) -> bool {
        api_version.rsplit('/').next() == Some(&self.name)
    }
}
