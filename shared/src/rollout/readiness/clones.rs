//! Copies of an owner's templates that the API server would refuse. A new object is forgiven nothing that a stored one is.

use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::syntax::label_faults;
use capi_check_schema::{Schema, Violation, ViolationKind};
use serde_json::{Value, json};

use super::obstacle::{Cause, Configuration, Obstacle};
use crate::admit::webhooks::Context;
use crate::base::json::Json;
use crate::base::kinds::KUBEADM_CONFIG;
use crate::load::api::convert::ApiVersion;
use crate::load::api::kubeadm_spec;
use crate::load::before_after::{ApiObject, BeforeAfter};

/// What is wrong with a copy.
struct Refusal {
    /// From the root of the copy.
    path: FieldPath,
    message: String,
    unless: Option<&'static str>,
}

/// For the KubeadmConfig that each new Machine gets. One that joins has no `initConfiguration`.
pub(super) fn of_kubeadm(states: BeforeAfter, configuration: &Configuration, is_first: bool) -> Vec<Obstacle> {
    let source = &configuration.object;
    let release = states.installation.release_for(KUBEADM_CONFIG.group);
    let version = ApiVersion::stored_by(release);
    let api_version = format!("{}/{}", KUBEADM_CONFIG.group, version.as_str());
    // What a topology is yet to write has just been admitted, by the same rules.
    if source.object.is_none() || ApiVersion::of(source.api_version()) != Some(version) {
        return Vec::new();
    }
    let mut spec = configuration.value().clone();
    if !is_first && !source.kind().is_template() {
        spec.take_at("initConfiguration");
    }
    kubeadm_spec::as_go_reads(&mut spec, version);
    if spec.as_object().is_none_or(|fields| fields.is_empty()) {
        return Vec::new();
    }
    let copy = copy_of(&api_version, KUBEADM_CONFIG.name, spec);

    let crd = states.crds.schema(&api_version, KUBEADM_CONFIG.name);
    let stand_in = states.crds.stand_ins.get(KUBEADM_CONFIG, version.as_str(), release);
    let is_guess = states.installation.is_guessed() || !release.is_supported();
    let unless = (crd.is_none() && is_guess).then_some("another release of Cluster API runs");
    let violations = crd.or(stand_in.as_deref()).map(|schema| violations(schema, copy.clone())).unwrap_or_default();
    let mut refusals: Vec<_> = violations.into_iter().map(|it| Refusal::of(it, unless)).collect();
    // The webhook has seen an object that the change writes.
    if refusals.is_empty() && source.object.as_ref().is_some_and(|it| !states.is_edited(it)) {
        let issues = Context::new(states.installation, states.after, states.after).validate(&copy, None);
        let errors = issues.into_iter().filter(|issue| issue.is_error());
        refusals.extend(errors.map(|it| Refusal { path: it.path, message: it.message, unless }));
    }
    refusals.into_iter().map(|it| it.in_source(source, &configuration.at, KUBEADM_CONFIG.name)).collect()
}

/// For any template. Its spec is checked where the CRD of the copy is at hand, and its provider is not kubeadm's.
pub(super) fn of_template(states: BeforeAfter, template: &ApiObject) -> Vec<Obstacle> {
    let Some(kind) = template.kind().name.strip_suffix("Template") else { return Vec::new() };
    let mut found = Vec::new();
    for (path, fault) in label_faults(template.value.at("spec.template.metadata")) {
        let (path, clause) = (FieldPath::of("spec.template.metadata").join(&path), format!("metadata.{path} {fault}"));
        found.push(obstacle(template, path, kind, &clause));
    }
    let schema = states.crds.schema(template.api_version(), kind).filter(|_| kind != KUBEADM_CONFIG.name);
    if let Some(schema) = schema {
        let at = FieldPath::of("spec.template.spec");
        let spec = at.get(&template.value).cloned().unwrap_or_else(|| json!({}));
        for violation in violations(schema, copy_of(template.api_version(), kind, spec)) {
            let unless = may_be_defaulted(&violation).then_some("its provider's webhook fills in what is lacking");
            found.push(Refusal::of(violation, unless).in_source(template, &at, kind));
        }
    }
    found
}

fn copy_of(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "copy"}, "spec": spec})
}

/// Controllers send what they have, and the API server drops the fields that it does not know.
fn violations(schema: &Schema, mut copy: Value) -> Vec<Violation> {
    schema.prune(&mut copy);
    schema.apply_defaults(&mut copy);
    let spec = FieldPath::of("spec");
    schema.validate(&copy, None).into_iter().filter(|it| it.is_refusal() && it.path.starts_with(&spec)).collect()
}

fn may_be_defaulted(violation: &Violation) -> bool {
    let asks_for_more = |keyword: &Step| matches!(keyword, Step::Field(name) if ["required", "minProperties", "oneOf", "anyOf"].contains(&name.as_str()));
    violation.kind == ViolationKind::Rule || violation.keyword.steps().last().is_some_and(asks_for_more)
}

impl Refusal {
    fn of(Violation { path, message, .. }: Violation, unless: Option<&'static str>) -> Self {
        Self { message: format!("{path} {message}"), path, unless }
    }

    /// `at` is where the source has the copy's spec.
    fn in_source(self, source: &ApiObject, at: &FieldPath, kind: &str) -> Obstacle {
        let path = at.join(&self.path.strip_prefix(&FieldPath::of("spec")).unwrap_or_else(FieldPath::root));
        Obstacle { unless: self.unless, ..obstacle(source, path, kind, &self.message) }
    }
}

fn obstacle(source: &ApiObject, path: FieldPath, kind: &str, clause: &str) -> Obstacle {
    let fault = format!("the API server refuses the {kind} that is cloned from it ({clause})");
    let help = format!("correct that field of {} {}", source.kind().name, source.name());
    Obstacle::new(Cause::RefusedClone, source, path, fault, help)
}
