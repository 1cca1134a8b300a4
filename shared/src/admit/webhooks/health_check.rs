//! MachineHealthCheck, and the same settings inside a class or a topology.

use capi_check_go::parse_duration;
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::defaults::Mutation;
use super::label_selector;
use super::validation::{Checked, Validation};
use crate::base::json::Json;
use crate::base::labels;
use crate::base::release::Behaviour;
use crate::load::field_error::FieldError;
use crate::load::model::{Class, Cursor, WorkerClass};
use crate::report::codes::admission::{
    CONFLICTING_FIELDS, INVALID_HEALTH_CHECK, INVALID_LABEL_SELECTOR, INVALID_ROLLOUT_STRATEGY,
};

const MIN_STARTUP_SECONDS: f64 = 30.0;

pub(super) fn mutate(mutation: &mut Mutation) {
    mutation.label_with_cluster("metadata.labels");
    if mutation.is_v1beta2() {
        mutation.fill("spec.checks.nodeStartupTimeoutSeconds", 600);
    } else {
        mutation.fill("spec.nodeStartupTimeout", "10m0s");
        mutation.fill("spec.maxUnhealthy", "100%");
        mutation.fill_namespace("spec.remediationTemplate");
    }
}

pub(super) fn validate(validation: &mut Validation) -> Checked {
    let spec = validation.at("spec")?;
    let selector = spec.object("selector")?;
    if label_selector::read(validation, &selector)?.is_some_and(|requirements| requirements.is_empty()) {
        let issue = selector.issue(&INVALID_LABEL_SELECTOR, "", "the selector is empty");
        validation.push(issue.help("add matchLabels for the Machines to check"));
    }
    let cluster = spec.text("clusterName")?;
    if let Some(other) = selector.value["matchLabels"][labels::CLUSTER_NAME].as_str().filter(|name| *name != cluster) {
        let path = selector.path.field("matchLabels").key(labels::CLUSTER_NAME);
        let issue = FieldError::new(
            &CONFLICTING_FIELDS,
            path,
            format!("this selects {other:?}, but clusterName is {cluster:?}"),
        );
        validation.push(issue.help("name the same Cluster in both, or remove this label"));
    }
    validation.check_cluster_name_is_kept();
    check_settings(validation, &spec)
}

pub(super) fn check_settings(validation: &mut Validation, settings: &Cursor) -> Checked {
    let timeout = validation.named("checks.nodeStartupTimeoutSeconds", "nodeStartupTimeout");
    let seconds = if validation.is_v1beta2() {
        Some(settings.integer(timeout)?.unwrap_or_default() as f64)
    } else {
        parse_duration(settings.optional_text(timeout)?.unwrap_or("0")).map(|nanoseconds| nanoseconds as f64 / 1e9)
    };
    if seconds.is_none_or(|seconds| seconds != 0.0 && seconds < MIN_STARTUP_SECONDS) {
        let issue = settings.issue(&INVALID_HEALTH_CHECK, timeout, "this must be a time of at least 30 seconds");
        validation.push(issue.help("allow a Node longer to start, or write 0 for no limit"));
    }
    let threshold = validation.named("remediation.triggerIf.unhealthyLessThanOrEqualTo", "maxUnhealthy");
    validation.check_count_or_percentage(&INVALID_HEALTH_CHECK, settings, threshold);
    validation.check_count_or_percentage(&INVALID_ROLLOUT_STRATEGY, settings, "remediation.maxInFlight");
    if validation.has(Behaviour::HealthCheckNeedsConditions) && settings.items("unhealthyConditions")?.is_empty() {
        let issue = settings.issue(&INVALID_HEALTH_CHECK, "unhealthyConditions", "this release needs a condition");
        validation.push(issue.help("add one, such as Ready being False for 300s"));
    }
    validation.check_same_namespace(settings, "remediationTemplate")
}

/// The health check of a control plane or a worker, in a class or a topology of either API version.
pub(super) struct Embedded<'a> {
    pub settings: Cursor<'a>,
    is_v1beta1: bool,
}

impl<'a> Embedded<'a> {
    /// That of a worker class, or else of the class's control plane.
    pub fn in_class(class: &'a Class, worker: Option<&'a WorkerClass>) -> Self {
        let control_plane = || Self::of(&class.control_plane.raw, &class.control_plane.path);
        worker.map_or_else(control_plane, |worker| Self::of(&worker.raw, &worker.path))
    }

    pub fn of(entry: &'a Value, path: &FieldPath) -> Self {
        let entry = Cursor { value: entry, path: path.clone() };
        let field = entry.either("healthCheck", "machineHealthCheck");
        let settings = Cursor { value: entry.value.at(field), path: entry.path.field(field) };
        Self { settings, is_v1beta1: field == "machineHealthCheck" }
    }

    /// In a v1beta1 class even an empty one counts.
    pub fn is_defined_in_class(&self) -> bool {
        self.is_v1beta1 || self.has_settings()
    }

    /// Whether it says more than that it is on or off.
    pub fn has_settings(&self) -> bool {
        self.settings.value.as_object().is_some_and(|fields| fields.keys().any(|name| name != self.switch()))
    }

    /// Whether a topology turns it on and leaves the settings to the class.
    pub fn relies_on_class(&self) -> bool {
        self.settings.value[self.switch()] == Value::Bool(true) && !self.has_settings()
    }

    pub fn switch(&self) -> &'static str {
        if self.is_v1beta1 { "enable" } else { "enabled" }
    }

    /// Refuses a control plane's health check where the class has no Machines.
    pub fn without_machines(&self, class: &Class) -> Option<FieldError> {
        class.control_plane.machine_infrastructure.is_none().then(|| {
            (self.settings.issue(&INVALID_HEALTH_CHECK, "", "the class's control plane has no Machines to check"))
                .help("remove this, or give the class spec.controlPlane.machineInfrastructure")
        })
    }
}
