//! A control plane, MachineDeployment, MachineSet or MachinePool, whatever its API version.

use std::ops::Deref;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::health_check::Retries;
use super::{AutoscalerBounds, OwnerRules, Spellings, rolling_part};
use crate::base::json::Json;
use crate::base::kinds::{CORE_GROUP, Kind};
use crate::base::labels;
use crate::load::before_after::ApiObject;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::Reference;
use crate::report::codes::topology::REPLICAS_CONTESTED;
use crate::report::{Finding, Size};

#[derive(Clone)]
pub(crate) struct MachineOwner {
    pub resource: ApiObject,
    pub rules: &'static OwnerRules,
    spec: Arc<Spec>,
}

/// A value, and where its owner has it or would have it.
pub(crate) struct Field<T> {
    pub value: T,
    path: Option<&'static str>,
}

pub(crate) struct Spec {
    pub created: Option<Timestamp>,
    pub replicas: Field<usize>,
    pub version: Field<Option<String>>,
    pub infrastructure: Field<Option<Reference>>,
    pub bootstrap: Field<Option<Reference>>,
    pub data_secret: Field<Option<String>>,
    pub failure_domain: Field<Option<String>>,
    /// These four are open in shape, and read with [`MachineOwner::written`].
    pub configuration: Field<()>,
    pub machine_spec: Field<()>,
    pub machine_labels: Field<()>,
    pub machine_annotations: Field<()>,
    pub rollout_after: Field<Option<Timestamp>>,
    pub certificates_expiry_days: Option<i64>,
    /// Whether it replaces a Machine only once somebody deletes it.
    pub rolls_on_delete: bool,
    pub max_surge: Option<Amount>,
    pub max_unavailable: Option<Amount>,
    pub deletion_order: DeletionOrder,
    /// How many unhealthy Machines it replaces at a time.
    pub max_in_flight: Option<Amount>,
    pub retries: Retries,
    /// `spec.paused`, under which a MachineDeployment still scales.
    pub is_rollout_paused: bool,
    /// The annotation, under which its controller does nothing.
    pub is_paused: bool,
    pub is_autoscaled: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Amount {
    Count(usize),
    Percent(usize),
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) enum DeletionOrder {
    Oldest,
    Newest,
    /// In truth by name, since ties are.
    #[default]
    #[serde(other)]
    Random,
}

/// What its controller reports.
pub(crate) struct Status {
    pub replicas: usize,
    pub version: Option<String>,
}

impl MachineOwner {
    pub fn new(resource: ApiObject) -> Self {
        let rules = OwnerRules::of(resource.kind());
        Self { spec: Arc::new(Spec::read(&resource.value, rules)), resource, rules }
    }

    /// The same object, taken to have another count.
    pub fn with_replicas(&self, replicas: usize) -> Self {
        let mut spec = Spec::read(&self.resource.value, self.rules);
        spec.replicas.value = replicas;
        Self { spec: Arc::new(spec), ..self.clone() }
    }

    pub fn kind(&self) -> Kind<'_> {
        self.resource.kind()
    }

    pub fn name(&self) -> &str {
        self.resource.name()
    }

    /// Empty when it has none.
    pub fn version(&self) -> &str {
        self.version.value.as_deref().unwrap_or_default()
    }

    /// One of its own fields as JSON, to show or to compare whole.
    pub fn written<T>(&self, field: &Field<T>) -> &Value {
        field.path.map_or(&Value::Null, |path| self.resource.value.at(path))
    }

    /// The references that a new Machine needs.
    pub fn templates(&self) -> [&Field<Option<Reference>>; 2] {
        [&self.bootstrap, &self.infrastructure]
    }

    /// `None` for an owner that the autoscaler leaves alone.
    pub fn autoscaler_bounds(&self) -> Option<Size> {
        AutoscalerBounds::of(&self.resource.value["metadata"]).filter(|_| self.kind().owns_workers())?.size()
    }

    /// A hosted control plane has no Machines, whatever its replicas are.
    pub fn makes_machines(&self) -> bool {
        self.kind().group == CORE_GROUP
            || !self.written(&self.machine_spec).is_null()
            || self.infrastructure.value.is_some()
    }

    /// What a Machine's spec is made from, but for the typed fields and those that change in place.
    pub fn rest_of_machine_spec(&self) -> Value {
        let mut rest = rolling_part(&self.resource.value);
        let typed = [self.version.path, self.infrastructure.path, self.failure_domain.path];
        for path in typed.into_iter().flatten() {
            rest.take_at(path);
        }
        let mut rest = self.machine_spec.path.and_then(|path| rest.take_at(path)).unwrap_or_default();
        rest.take_at("bootstrap");
        rest
    }

    /// `None` for an owner that no controller has seen, or that is yet to be written.
    pub fn status(&self) -> Option<Status> {
        let status = Some(self.resource.object.as_ref()?.status()).filter(Value::is_object)?;
        // Zero is left out of a status.
        let replicas = status["replicas"].as_u64().unwrap_or(0) as usize;
        Some(Status { replicas, version: text(&status["version"]) })
    }
}

impl Deref for MachineOwner {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.spec
    }
}

impl Spec {
    fn read(owner: &Value, OwnerRules { fields, .. }: &OwnerRules) -> Self {
        let time = |value: &Value| value.as_str()?.parse().ok();
        let strategy = Field::read(owner, fields.strategy, |it| it).value;
        let remediation = Field::read(owner, fields.remediation, |it| it).value;
        Self {
            created: time(owner.at("metadata.creationTimestamp")),
            replicas: Field::read(owner, &["spec.replicas"], |it| it.as_u64().unwrap_or(1) as usize),
            version: Field::read(owner, fields.version, text),
            infrastructure: Field::read(owner, fields.infrastructure, Reference::read),
            bootstrap: Field::read(owner, fields.bootstrap, Reference::read),
            data_secret: Field::read(owner, fields.data_secret, text),
            failure_domain: Field::read(owner, fields.failure_domain, text),
            configuration: Field::read(owner, fields.configuration, drop),
            machine_spec: Field::read(owner, fields.machine_spec, drop),
            machine_labels: Field::read(owner, fields.machine_labels, drop),
            machine_annotations: Field::read(owner, fields.machine_annotations, drop),
            rollout_after: Field::read(owner, fields.rollout_after, time),
            certificates_expiry_days: Field::read(owner, fields.certificates_expiry_days, Value::as_i64).value,
            rolls_on_delete: strategy["type"] == "OnDelete",
            max_surge: Amount::read(strategy.at("rollingUpdate.maxSurge")),
            max_unavailable: Amount::read(strategy.at("rollingUpdate.maxUnavailable")),
            deletion_order: Field::read(owner, fields.deletion_order, DeletionOrder::deserialize)
                .value
                .unwrap_or_default(),
            max_in_flight: Amount::read(&remediation["maxInFlight"]),
            retries: Retries::read(remediation),
            is_rollout_paused: *owner.at("spec.paused") == true,
            is_paused: owner.at("metadata.annotations")[labels::PAUSED].is_string(),
            is_autoscaled: AutoscalerBounds::of(&owner["metadata"]).is_some(),
        }
    }
}

impl<T> Field<T> {
    pub(super) fn read<'v>(owner: &'v Value, spellings: Spellings, read: impl FnOnce(&'v Value) -> T) -> Self {
        let path = spellings.iter().find(|path| owner.has(path)).or(spellings.first()).copied();
        Self { value: read(path.map_or(&Value::Null, |path| owner.at(path))), path }
    }

    pub fn path(&self) -> FieldPath {
        FieldPath::of(self.path.unwrap_or("spec"))
    }
}

impl Amount {
    pub fn read(value: &Value) -> Option<Self> {
        let Some(text) = value.as_str() else { return Some(Self::Count(value.as_u64()? as usize)) };
        text.strip_suffix('%').map_or_else(|| text.parse().map(Self::Count), |it| it.parse().map(Self::Percent)).ok()
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

pub(crate) fn replicas_issue(path: FieldPath) -> FieldError {
    FieldError::new(
        &REPLICAS_CONTESTED,
        path,
        "the autoscaler sets the replicas too, and each undoes what the other wrote",
    )
    .help("leave replicas out, or remove the autoscaler's annotations")
}

/// For a manifest that sets the replicas of an owner which the autoscaler has taken on.
pub(crate) fn contested_replicas(manifest: &Object, stored: &Object) -> Option<Finding> {
    let is_contested = manifest.group_kind().owns_workers()
        && manifest.spec().has("replicas")
        && AutoscalerBounds::of(&stored.metadata()).is_some();
    is_contested.then(|| replicas_issue(FieldPath::of("spec.replicas")).on(manifest))
}
