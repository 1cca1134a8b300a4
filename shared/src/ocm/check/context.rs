//! One resource before and after the change, with all that its rules look at.

use std::collections::{BTreeMap, BTreeSet};

use capi_check_schema::path::FieldPath;
use jiff::Timestamp;
use serde_json::Value;

use super::operator::Operators;
use super::pod::Pod;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::ocm::gates::Gates;
use crate::ocm::resource::OcmObject;
use crate::ocm::spec::{ClusterManagerSpec, KlusterletSpec, Located, OcmSpec, ResourceClass, Shape};
use crate::ocm::view::View;
use crate::report::codes::ocm::{IGNORED_SETTING, MISSING_IMAGE};
use crate::report::codes::variables::NOT_CHECKED;
use crate::report::{Code, Derived, Report};

pub(super) type AgentContext<'a> = CheckContext<'a, KlusterletSpec>;
pub(super) type HubContext<'a> = CheckContext<'a, ClusterManagerSpec>;

/// The names of the Klusterlets whose pods run in each namespace.
pub(super) type Tenants = BTreeMap<String, BTreeSet<String>>;

pub(super) struct CheckContext<'a, S> {
    pub view: &'a View,
    pub tenants: &'a Tenants,
    pub now: Timestamp,
    /// Major and minor.
    pub kube_version: Option<(u64, u64)>,
    pub operators: Operators,
    pub old: Option<OcmObject<S>>,
    pub new: OcmObject<S>,
}

impl<S: OcmSpec> CheckContext<'_, S> {
    /// Reports something about a field of the new resource.
    pub fn say(&self, report: &mut Report, code: &'static Code, path: &FieldPath, message: impl Into<String>) {
        self.raise(report, FieldError::new(code, path.clone(), message));
    }

    pub fn raise(&self, report: &mut Report, issue: FieldError) {
        report.findings.push(issue.on(&self.new.object));
    }

    pub fn could_not_read(&self, report: &mut Report, what: impl std::fmt::Display, cause: &str) {
        let message = format!("{what} could not be read, and so was not checked: {cause}");
        self.say(report, &NOT_CHECKED, &self.new.kind.path, message);
    }

    pub fn lacks_image(&self, report: &mut Report, suffix: &str, image: &Located<String>) {
        let message = format!("{}-{suffix} has no image: {} is empty", self.new.name(), image.path);
        self.say(report, &MISSING_IMAGE, &image.path, message);
    }

    /// Reports a setting that does nothing, if it is set.
    pub fn ignores(&self, report: &mut Report, field: &Located<impl Shape>, cause: &str) {
        if field.has_content() {
            self.say(report, &IGNORED_SETTING, &field.path, format!("{} does nothing: {cause}", field.path));
        }
    }

    pub fn check_resources(&self, report: &mut Report) {
        let resources = self.new.spec.resources();
        if !resources.class.is(ResourceClass::Custom) {
            self.ignores(report, &resources.amounts, "the type is not ResourceRequirement");
        }
    }

    /// Reports what is wrong with the values in the pods, each fault once.
    pub fn report_faults(&self, report: &mut Report, pods: &[Pod]) {
        let mut seen = BTreeSet::new();
        for fault in pods.iter().flat_map(|pod| &pod.faults).filter(|fault| seen.insert(&fault.path)) {
            self.raise(report, fault.clone());
        }
    }

    /// The fields that the change sets, edits or removes, and that no rule knows.
    pub fn changed_unknown_fields(&self) -> BTreeSet<&FieldPath> {
        let Some(old) = &self.old else { return BTreeSet::new() };
        let (was, is) = (&old.unknown, &self.new.unknown);
        let stays = |path| was.get(path).zip(is.get(path)).is_some_and(|(was, is)| diff::equal(was, is));
        was.keys().chain(is.keys()).filter(|path| !stays(*path)).collect()
    }

    pub fn report_gates(&self, report: &mut Report, components: &[Gates]) {
        for gates in components {
            gates.issues().into_iter().for_each(|issue| self.raise(report, issue));
            if let Some(resource) = report.operator_resources.last_mut() {
                resource.feature_gates.extend(gates.effective());
            }
        }
    }

    pub fn report_labels(&self, report: &mut Report, name: &str) {
        let syncs = self.operators.new.syncs_labels;
        let origin = match syncs {
            true => "the operator's own label and metadata.labels, since it runs with --enable-sync-labels",
            false => "the operator's own label only, since it runs without --enable-sync-labels",
        };
        derive(report, name, Value::from_iter(self.new.pod_labels(syncs)), origin);
    }

    /// Whether the resource is on its way out, which it reports.
    pub fn is_being_deleted(&self, report: &mut Report) -> bool {
        if self.new.is_being_deleted {
            let message = "the resource is being deleted, so the operator applies no change";
            self.say(report, &IGNORED_SETTING, &self.new.spec.path, message);
        }
        self.new.is_being_deleted
    }
}

/// Adds a derived value to the resource at hand.
pub(super) fn derive(report: &mut Report, name: &str, value: impl Into<Value>, origin: impl Into<String>) {
    if let Some(resource) = report.operator_resources.last_mut() {
        resource.values.push(Derived { name: name.into(), value: value.into(), origin: origin.into() });
    }
}
