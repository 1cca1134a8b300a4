//! kubectl's strict validation of the built-in kinds: no unknown field, and no value of the wrong type.
//!
//! The rules take single fields from a manifest, so the API server would never see a misspelt one. The manifest is
//! therefore decoded here, into the types of `k8s-openapi`. No issue quotes a value.

use std::cell::RefCell;

use capi_check_schema::path::FieldPath;
use capi_check_schema::same_quantity;
use capi_check_schema::syntax::closest;
use capi_check_schema::withheld::is_withheld;
use k8s_openapi::api::admissionregistration::v1 as admission;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::rbac::v1 as rbac;
use k8s_openapi::api::storage::v1 as storage;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

use super::wanted::PLACEMENT;
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::load::secret::is_valid_key;
use crate::report::codes::variables::{INVALID_VALUE, UNKNOWN_FIELD};

/// What Kubernetes v1.34 to v1.37 add to the types, which are those of v1.33. Only the API server checks their content.
const NEWER_FIELDS: [(&str, &[&str]); 22] = [
    ("ClusterTrustBundleProjection", &["user"]),
    ("ConfigMapVolumeSource", &["defaultUser"]),
    ("Container", &["restartPolicyRules"]),
    ("CSIDriverSpec", &["preventPodSchedulingIfMissing", "serviceAccountTokenInSecrets"]),
    ("CustomResourceDefinitionCondition", &["observedGeneration"]),
    ("CustomResourceDefinitionStatus", &["observedGeneration"]),
    ("DownwardAPIVolumeFile", &["user"]),
    ("DownwardAPIVolumeSource", &["defaultUser"]),
    ("EmptyDirVolumeSource", &["mode"]),
    ("EnvVarSource", &["fileKeyRef"]),
    ("EphemeralContainer", &["restartPolicyRules"]),
    ("GRPCAction", &["mode"]),
    ("HTTPGetAction", &["protocol"]),
    ("KeyToPath", &["user"]),
    ("PodSpec", &["evictionResponders", "hostnameOverride", "schedulingGroup", "workloadRef"]),
    (
        "PodStatus",
        &[
            "allocatedResources",
            "extendedResourceClaimStatus",
            "nodeAllocatableResourceClaimStatuses",
            "resources",
            "volumeHealth",
        ],
    ),
    ("ProjectedVolumeSource", &["defaultUser"]),
    ("ResourceHealth", &["message"]),
    ("SecretVolumeSource", &["defaultUser"]),
    ("ServiceAccountTokenProjection", &["user"]),
    ("VolumeMount", &["bindMountOptions"]),
    ("VolumeProjection", &["podCertificate"]),
];

/// Every unknown field of a manifest that is to be applied, and the first value of a wrong type.
pub(super) fn issues(manifest: &Value) -> Vec<FieldError> {
    let decode = match manifest.str_at("kind") {
        "ClusterRole" => decode::<rbac::ClusterRole>,
        "ClusterRoleBinding" => decode::<rbac::ClusterRoleBinding>,
        "ConfigMap" => decode::<core::ConfigMap>,
        "CSIDriver" => decode::<storage::CSIDriver>,
        "CustomResourceDefinition" => decode::<CustomResourceDefinition>,
        "Deployment" => decode::<Deployment>,
        "Endpoints" => decode::<core::Endpoints>,
        "MutatingWebhookConfiguration" => decode::<admission::MutatingWebhookConfiguration>,
        "Namespace" => decode::<core::Namespace>,
        "NetworkPolicy" => decode::<NetworkPolicy>,
        "Pod" => decode::<core::Pod>,
        "PodDisruptionBudget" => decode::<PodDisruptionBudget>,
        "Role" => decode::<rbac::Role>,
        "RoleBinding" => decode::<rbac::RoleBinding>,
        "Secret" => decode_secret,
        "Service" => decode::<core::Service>,
        "ServiceAccount" => decode::<core::ServiceAccount>,
        "StorageClass" => decode::<storage::StorageClass>,
        "ValidatingAdmissionPolicy" => decode::<admission::ValidatingAdmissionPolicy>,
        "ValidatingAdmissionPolicyBinding" => decode::<admission::ValidatingAdmissionPolicyBinding>,
        "ValidatingWebhookConfiguration" => decode::<admission::ValidatingWebhookConfiguration>,
        _ => return Vec::new(),
    };
    // The policies of v1beta1 have the fields of v1.
    let mut manifest = manifest.clone();
    manifest.take_at("apiVersion");
    decode(&manifest, FieldPath::root())
}

/// The stray fields that may make a manifest name another object than was meant, as a misspelt `namespace` does.
pub(super) fn naming_issues(manifest: &Value) -> Vec<FieldError> {
    let mut issues = decode::<ObjectMeta>(&manifest["metadata"], FieldPath::of("metadata"));
    issues.retain(|issue| issue.code == &UNKNOWN_FIELD);
    if manifest.has("namespace") {
        issues.push(unknown(FieldPath::of("namespace")).help("indent it under metadata"));
    }
    issues
}

/// A mistake in the owner's placement, which would move every Deployment.
pub(super) fn placement_issue(owner: &Value) -> Option<FieldError> {
    const NAME: &str = "nodePlacement";
    let (spec, path) = (FieldPath::of("spec"), FieldPath::of("spec.nodePlacement"));
    let keys = |at| owner.at(at).as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let misspelt = keys("spec").filter(|key| closest(key, [NAME]).is_some()).map(|key| spec.field(key));
    let misplaced = keys("spec").filter(|key| PLACEMENT.contains(key)).map(|key| spec.field(key));
    let stray = keys("spec.nodePlacement").filter(|key| !PLACEMENT.contains(key)).map(|key| path.field(key));
    let first = misspelt.chain(misplaced).chain(stray).chain(owner.has(NAME).then(|| FieldPath::of(NAME))).next();
    first.map(unknown).or_else(|| decode::<core::PodSpec>(owner.at("spec.nodePlacement"), path).into_iter().next())
}

fn decode<T: DeserializeOwned>(value: &Value, path: FieldPath) -> Vec<FieldError> {
    let issues = RefCell::default();
    // What it fails on is among the issues.
    let _ = T::deserialize(Strict { value, path, issues: &issues });
    issues.into_inner()
}

/// An invalid key is refused first, since every other message would name it, and a missing colon puts a value in it.
fn decode_secret(secret: &Value, path: FieldPath) -> Vec<FieldError> {
    let has_invalid_key = |map: &Value| map.as_object().is_some_and(|it| !it.keys().all(|key| is_valid_key(key)));
    let maps = secret.as_object().into_iter().flatten().map(|(field, map)| (path.field(field), map));
    let Some((path, _)) = [(path.clone(), secret)].into_iter().chain(maps).find(|(_, map)| has_invalid_key(map)) else {
        return decode::<core::Secret>(secret, path);
    };
    let help = "a key has up to 253 letters, digits, '-', '_' and '.'. Look for a missing colon, or space after one";
    vec![FieldError::new(&INVALID_VALUE, path, "a key of the Secret is not valid").help(help)]
}

fn unknown(path: FieldPath) -> FieldError {
    FieldError::new(&UNKNOWN_FIELD, path.clone(), format!("unknown field \"{path}\""))
}

/// Feeds a value to a type as Go would decode it.
#[derive(Clone)]
struct Strict<'a> {
    value: &'a Value,
    path: FieldPath,
    issues: &'a RefCell<Vec<FieldError>>,
}

impl<'a> Strict<'a> {
    fn at(&self, path: FieldPath, value: &'a Value) -> Self {
        Self { value, path, issues: self.issues }
    }

    /// Go takes null for any type, and a digest stands for a value of any type.
    fn is_blank(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(is_withheld)
    }

    fn expect<T>(&self, expected: &str, outcome: Result<T, Error>) -> Result<T, Error> {
        outcome.inspect_err(|_| self.refuse(expected))
    }

    /// Only the innermost value is blamed for an error.
    fn refuse(&self, expected: &str) {
        let mut issues = self.issues.borrow_mut();
        if !issues.iter().any(|issue| issue.code == &INVALID_VALUE) {
            issues.push(FieldError::new(
                &INVALID_VALUE,
                self.path.clone(),
                format!("{} must be {expected}", self.path),
            ));
        }
    }

    /// `None` for a blank. Any other type than `read` takes is refused.
    fn read<T>(&self, expected: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<Option<T>, Error> {
        if self.is_blank() {
            return Ok(None);
        }
        self.expect(expected, read(self.value).map(Some).ok_or_else(|| serde::de::Error::custom(expected)))
    }

    /// The fields that a struct has. The others are reported.
    fn fields(&self, of: &str, known: &[&str]) -> Result<Vec<(&'a str, Self)>, Error> {
        let newer = NEWER_FIELDS.iter().find(|(name, _)| *name == of).map_or(&[][..], |(_, fields)| fields);
        let mut fields = Vec::new();
        for (name, value) in self.read("a map", Value::as_object)?.into_iter().flatten() {
            if known.contains(&name.as_str()) {
                fields.push((name.as_str(), self.at(self.path.field(name), value)));
            } else if !newer.contains(&name.as_str()) {
                let meant = closest(name, known.iter().chain(newer).copied());
                self.issues.borrow_mut().push(unknown(self.path.field(name)).did_you_mean(meant));
            }
        }
        Ok(fields)
    }

    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // kubectl sends 1.0 as 1.
        let whole =
            |value: &Value| value.as_i64().or(value.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64));
        self.expect("a smaller number", visitor.visit_i64(self.read("an integer", whole)?.unwrap_or_default()))
    }
}

impl<'de> IntoDeserializer<'de, Error> for Strict<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Strict<'de> {
    type Error = Error;

    /// Types with several forms decode themselves, and in Go they then take unknown fields too.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.expect("of the field's type", self.value.deserialize_any(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let fields = self.fields(name, fields)?;
        self.expect("of the field's type", visitor.visit_map(MapDeserializer::new(fields.into_iter())))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = self.read("a map", Value::as_object)?.into_iter().flatten().filter(|(_, it)| !it.is_null());
        let entries: Vec<_> = entries.map(|(key, value)| (key.as_str(), self.at(self.path.key(key), value))).collect();
        visitor.visit_map(MapDeserializer::new(entries.into_iter()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.read("a list", Value::as_array)?.into_iter().flatten().enumerate();
        let items: Vec<_> = items.map(|(index, item)| self.at(self.path.index(index), item)).collect();
        visitor.visit_seq(SeqDeserializer::new(items.into_iter()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_blank() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        // A struct without fields, which `k8s-openapi` takes for free JSON.
        if name == "CustomResourceSubresourceStatus" {
            self.fields(name, &[])?;
        }
        if name == "Quantity" {
            let is_quantity =
                |value: &Value| value.as_str().map_or(value.is_number(), |it| same_quantity(it.trim(), it.trim()));
            self.read("a quantity, such as 500m or 2Gi", |value| is_quantity(value).then_some(()))?;
            return visitor.visit_str("");
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.read("a string", Value::as_str)?.unwrap_or_default())
    }

    /// Text that is parsed further. Go lets base64 run over several lines.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.read("a string", Value::as_str)?.unwrap_or_default().replace(['\r', '\n'], "");
        let is_time = format!("{}", &visitor as &dyn serde::de::Expected).contains("time");
        self.expect(if is_time { "a time" } else { "base64" }, visitor.visit_str(&text))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.read("true or false", Value::as_bool)?.unwrap_or_default())
    }

    fn deserialize_i32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(visitor)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.integer(visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier ignored_any
    }
}
