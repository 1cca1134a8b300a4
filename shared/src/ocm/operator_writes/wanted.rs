//! From a manifest to the object that the operator would send.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::label_faults;
use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::compare::trimmed;
use super::kinds::Rule;
use super::metadata;
use crate::base::json::{Json, strings};
use crate::load::field_error::FieldError;
use crate::load::secret;
use crate::ocm::types::{Address, CLUSTER_MANAGER, CRD};
use crate::report::codes::apply::INVALID_METADATA;
use crate::report::codes::ocm::{IGNORED_SETTING, WRITE_FAILED};
use crate::report::codes::variables::INVALID_VALUE;

pub(super) const SPEC_HASH: &str = "operator.openshift.io/spec-hash";
pub(super) const PLACEMENT: [&str; 2] = ["nodeSelector", "tolerations"];
const CSI_PROFILE: &str = "security.openshift.io/csi-ephemeral-volume-profile";
const SET_BY_SERVER: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "selfLink"];

/// What is added to every manifest.
pub(super) struct Additions<'a> {
    pub labels: &'a BTreeMap<String, String>,
    pub owner: Option<&'a Value>,
}

impl Additions<'_> {
    /// The object, and warnings about it.
    pub fn to(&self, mut object: Value, address: &Address, rule: Rule) -> Result<(Value, Vec<FieldError>), FieldError> {
        forget_origin(&mut object);
        object.set_at("metadata.namespace", address.namespace.as_str().into());
        let hub = self.owner.filter(|owner| owner["kind"] == CLUSTER_MANAGER.kind && address.of == CRD);
        metadata::add(&mut object, "labels", hub.into_iter().flat_map(|hub| strings(hub.at("metadata.labels"))));
        metadata::add(&mut object, "labels", self.labels.iter().map(|(key, value)| (&**key, &**value)));
        let mut warnings = Vec::new();
        match (rule, self.owner) {
            (Rule::Deployment, Some(owner)) => warnings = place(&mut object, owner.at("spec.nodePlacement")),
            (Rule::Secret, _) => fold_string_data(&mut object)?,
            (Rule::CsiDriver, _) => check_csi_profile(&object)?,
            _ => {}
        }
        let mut object = trimmed(&object);
        if matches!(rule, Rule::Deployment | Rule::Service | Rule::CsiDriver) {
            let hash = HEXLOWER.encode(&Sha256::digest(object["spec"].to_string()));
            metadata::add(&mut object, "annotations", [(SPEC_HASH, hash.as_str())]);
        }
        check_metadata(&metadata::without_removals(&object))?;
        Ok((object, warnings))
    }
}

/// Removes what ties an object to the one that it was read from.
pub(super) fn forget_origin(object: &mut Value) {
    object.take_at("status");
    for field in SET_BY_SERVER {
        object.take_at(&format!("metadata.{field}"));
    }
}

pub(super) fn check_metadata(object: &Value) -> Result<(), FieldError> {
    let Some((path, clause)) = label_faults(&object["metadata"]).into_iter().next() else { return Ok(()) };
    let path = FieldPath::of("metadata").join(&path);
    Err(FieldError::new(&INVALID_METADATA, path.clone(), format!("{path} {clause}")))
}

/// The owner's placement replaces the manifest's, even when it is empty.
fn place(deployment: &mut Value, placement: &Value) -> Vec<FieldError> {
    let mut warnings = Vec::new();
    for name in PLACEMENT {
        let field = format!("spec.template.spec.{name}");
        let [own, given] = [deployment.at(&field), &placement[name]].map(|value| trimmed(&json!({ name: value })));
        if own.has(name) && own != given {
            let message = format!("the owner's spec.nodePlacement replaces the manifest's {name}");
            warnings.push(FieldError::new(&IGNORED_SETTING, FieldPath::of(&field), message));
        }
        deployment.set_at(&field, placement[name].clone());
    }
    warnings
}

fn fold_string_data(object: &mut Value) -> Result<(), FieldError> {
    let (data, text) = (json!({"data": object["data"]}), json!({"stringData": object["stringData"]}));
    let (data, text) = (secret::encoded(&data), secret::encoded(&text));
    let clashes =
        |(key, value): &(&&str, &String)| data.get(*key).is_some_and(|other| !secret::same_entry(other, value));
    if let Some((key, _)) = text.iter().find(clashes) {
        let message = format!("data and stringData give the key {key:?} different values");
        return Err(FieldError::new(&INVALID_VALUE, FieldPath::of("stringData").key(key), message));
    }
    *object = secret::folded(object);
    Ok(())
}

fn check_csi_profile(driver: &Value) -> Result<(), FieldError> {
    const MODES: &str = "spec.volumeLifecycleModes";
    if driver.items_at(MODES).iter().any(|mode| mode == "Ephemeral")
        && driver.at("metadata.labels").get(CSI_PROFILE).is_none()
    {
        let message = format!("the operator applies an ephemeral CSI driver only with the label {CSI_PROFILE}");
        return Err(FieldError::new(&WRITE_FAILED, FieldPath::of(MODES), message));
    }
    Ok(())
}
