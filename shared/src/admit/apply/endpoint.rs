//! How the API server handles one kind in one version: whether it is served, its schema, and the version it is stored in.

use std::borrow::Cow;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use capi_check_schema::{Schema, Violation, ViolationKind};
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::{CONTROL_PLANE_GROUP, Kind, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use crate::base::release::Release;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::api::crds::{Crd, Crds, Version};
use crate::load::api::go_types::{self, Shape};
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::report::codes::apply::KIND_NOT_SERVED;
use crate::report::codes::variables::{FAILED_RULE, INVALID_VALUE, NOT_CHECKED, UNKNOWN_FIELD};

/// A kind this close to one of Cluster API's own is a slip, and not some provider's kind.
const MAX_TYPOS: usize = 2;

pub(super) struct Endpoint<'a> {
    pub crds: &'a Crds,
    pub kind: Kind<'a>,
    /// Set for the kinds that we can convert.
    pub versions: Option<Versions>,
    api_version: &'a str,
    release: Release,
    crd: Option<&'a Crd>,
    crd_schema: Option<&'a Schema>,
    stand_in: Option<Arc<Schema>>,
    shape: Option<Shape>,
}

#[derive(Clone, Copy)]
pub(super) struct Versions {
    pub requested: ApiVersion,
    pub stored: ApiVersion,
}

impl<'a> Endpoint<'a> {
    pub fn new(api_version: &'a str, kind: &'a str, installation: &Installation, crds: &'a Crds) -> Self {
        let kind = Kind::of(api_version, kind);
        let release = installation.release_for(kind.group);
        let shape = go_types::spec_of(kind);
        let requested = shape.and_then(|_| ApiVersion::of(api_version));
        let crd = crds.get(kind);
        let crd_schema = crd.and_then(|crd| crd.version(api_version)?.schema().ok());
        let stand_in = match crd_schema {
            Some(_) => None,
            None => crds.stand_ins.get(kind, version_in(api_version), release),
        };
        let versions = requested.map(|requested| Versions { requested, stored: ApiVersion::stored_by(release) });
        Self { crds, kind, versions, api_version, release, crd, crd_schema, stand_in, shape }
    }

    pub fn schema(&self) -> Option<&Schema> {
        self.crd_schema.or(self.stand_in.as_deref())
    }

    /// Whether the kind is none of our business, so that its objects are merged and not checked.
    pub fn is_unrelated(&self) -> bool {
        self.crd.is_none() && !self.kind.is_cluster_api()
    }

    /// Whether the kind's CRD would let us check more than we do.
    pub fn lacks_crd(&self) -> bool {
        let is_in_tables = self.stand_in.is_some() && self.release.is_supported();
        self.crd.is_none() && self.kind.is_cluster_api() && !is_in_tables && self.refusal().is_none()
    }

    pub fn converts(&self) -> bool {
        self.versions.is_some_and(|versions| versions.requested != versions.stored)
    }

    /// The object as controllers and webhooks see it.
    pub fn to_stored(&self, object: Value) -> Value {
        match self.versions {
            Some(versions) => convert::to(object, versions.stored, self.crds),
            None => object,
        }
    }

    /// As [`Self::to_stored`], with no copy of what needs no conversion.
    pub fn as_stored<'v>(&self, object: &'v Value) -> Cow<'v, Value> {
        let version = ApiVersion::of(object.str_at("apiVersion"));
        let is_stored = self.versions.is_none_or(|versions| version == Some(versions.stored));
        if is_stored { Cow::Borrowed(object) } else { Cow::Owned(self.to_stored(object.clone())) }
    }

    /// The object as a client of this endpoint sees it.
    pub fn to_requested(&self, mut object: Value) -> Value {
        if let Some(versions) = self.versions {
            return convert::to(object, versions.requested, self.crds);
        }
        // A provider's conversion is not known. What has the same name is taken to mean the same.
        if object["apiVersion"] != self.api_version {
            object.set_at("apiVersion", self.api_version.into());
            self.schema().map(|schema| schema.prune(&mut object));
        }
        object
    }

    /// Why no request to this endpoint can succeed.
    pub fn refusal(&self) -> Option<FieldError> {
        let name = self.kind.name;
        let version = self.crd.and_then(|crd| crd.version(self.api_version));
        let served: Vec<_> = match (self.crd, go_types::served_versions(self.kind, self.release)) {
            (None, None) => return self.mistaken_kind(),
            // The chosen release may differ from the one that the CRD came with.
            (_, Some(served)) if version.is_none_or(|it| it.served) && self.release.is_supported() => served,
            (None, Some(_)) => return None,
            (Some(crd), _) => crd.versions().iter().filter(|it| it.served).map(|it| it.name.as_str()).collect(),
        };
        let requested = version_in(self.api_version);
        if served.contains(&requested) {
            return None;
        }
        let help = match served.as_slice() {
            [] => "no version of this kind is served".into(),
            _ => format!("use {}", served.join(" or ")),
        };
        let message = format!("{name} is not served as {requested:?}");
        Some(FieldError::new(&KIND_NOT_SERVED, FieldPath::of("apiVersion"), message).help(help))
    }

    fn mistaken_kind(&self) -> Option<FieldError> {
        let Kind { group, name } = self.kind;
        let issue =
            |field| FieldError::new(&KIND_NOT_SERVED, FieldPath::of(field), format!("{group} has no kind {name:?}"));
        if !self.api_version.is_ascii() || !name.is_ascii() {
            return Some(issue(if name.is_ascii() { "apiVersion" } else { "kind" }).help("write it in ASCII letters"));
        }
        let is_near = |a: &str, b: &str| {
            a.len().abs_diff(b.len()) <= MAX_TYPOS
                && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= MAX_TYPOS
        };
        let mut known = go_types::SPECS.iter().map(|(kind, _)| kind);
        let is_in_other_group =
            |kind: &&Kind| kind.name == name && (self.kind.is_cluster_api() || is_near(kind.group, group));
        if let Some(meant) = known.clone().find(is_in_other_group) {
            return Some(issue("apiVersion").help(format!("{name} is in the group {}", meant.group)));
        }
        let meant = known.find(|kind| is_near(kind.group, group) && is_near(kind.name, name))?;
        Some(issue("kind").did_you_mean(Some(meant.name)))
    }

    /// What the schema and the Go types refuse in an object of this version.
    pub fn validate(&self, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
        let violations = self.schema().map(|schema| schema.validate(object, old)).unwrap_or_default();
        let mut issues: Vec<_> = violations.into_iter().map(|violation| self.issue(violation)).collect();
        if let Some(Err(fault)) = self.crd.and_then(|crd| crd.version(self.api_version)).map(Version::schema) {
            let message = format!("the object was not checked against its CRD, whose schema {fault}");
            issues.push(FieldError::new(&NOT_CHECKED, FieldPath::root(), message));
        }
        let mut of_contract = self.contract_faults(object);
        of_contract.retain(|fault| issues.iter().all(|issue| issue.path != fault.path));
        issues.extend(of_contract);
        issues
    }

    /// What the scale subresource and Cluster API's contract ask of an owner of Machines, with or without its CRD.
    /// The rules would read any other value as a default.
    pub fn contract_faults(&self, object: &Value) -> Vec<FieldError> {
        let is_control_plane = self.kind.group == CONTROL_PLANE_GROUP;
        let is_owner = is_control_plane || [MACHINE_DEPLOYMENT, MACHINE_SET, MACHINE_POOL].contains(&self.kind);
        let is_count = |value: &Value| value.as_u64().is_some_and(|count| i32::try_from(count).is_ok());
        let fields = [
            ("spec.replicas", is_owner && !is_count(object.at("spec.replicas")), "a whole number from 0 to 2147483647"),
            ("spec.version", is_control_plane && !object.at("spec.version").is_string(), "a string"),
        ];
        (fields.into_iter().filter(|(field, is_wrong, _)| *is_wrong && object.has(field)))
            .map(|(field, _, wanted)| {
                FieldError::new(&INVALID_VALUE, FieldPath::of(field), format!("{field} must be {wanted}"))
            })
            .collect()
    }

    pub fn type_faults(&self, object: &Value) -> Vec<FieldError> {
        let violations = self.schema().map(|schema| type_violations(schema, object)).unwrap_or_default();
        violations.into_iter().map(|violation| self.issue(violation)).collect()
    }

    pub fn bad_durations(&self, manifest: &Value) -> Vec<FieldError> {
        let (Some(shape), Some(versions)) = (self.shape, self.versions) else { return Vec::new() };
        let issue = |path: FieldPath| {
            let path = FieldPath::of("spec").join(&path);
            let message = format!("{path} must be a duration such as 90s, 10m or 1h30m");
            FieldError::new(&INVALID_VALUE, path, message)
        };
        shape.bad_durations(&manifest["spec"], versions.requested).into_iter().map(issue).collect()
    }

    pub fn issue(&self, violation: Violation) -> FieldError {
        // A release that we do not know may have other fields and other bounds.
        let is_certain = self.crd_schema.is_some() || self.release.is_supported();
        let code = match violation.kind {
            ViolationKind::UnknownField if is_certain => &UNKNOWN_FIELD,
            ViolationKind::Keyword if is_certain || is_of_type_keyword(&violation) => &INVALID_VALUE,
            ViolationKind::Rule if is_certain => &FAILED_RULE,
            _ => &NOT_CHECKED,
        };
        let subject = if violation.path.steps().is_empty() { "the object".into() } else { violation.path.to_string() };
        let issue = FieldError::new(code, violation.path, format!("{subject} {}", violation.message))
            .did_you_mean(violation.suggestion.as_deref());
        match self.crd.filter(|_| self.crd_schema.is_some()) {
            Some(crd) => issue.related(crd.schema_path(self.api_version).join(&violation.keyword), CRD_RULE),
            None => issue,
        }
    }
}

fn version_in(api_version: &str) -> &str {
    api_version.rsplit('/').next().unwrap_or_default()
}

pub(super) fn type_violations(schema: &Schema, object: &Value) -> Vec<Violation> {
    let is_set = |violation: &Violation| violation.path.get(object).is_some_and(|value| !value.is_null());
    schema.validate(object, None).into_iter().filter(|it| is_set(it) && is_of_type_keyword(it)).collect()
}

fn is_of_type_keyword(violation: &Violation) -> bool {
    violation.keyword.steps().last() == FieldPath::of("type").steps().last()
}

/// The label of a related place in a CRD.
pub(super) const CRD_RULE: &str = "the CRD's rule";
