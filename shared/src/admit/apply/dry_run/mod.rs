//! `--dry-run=server`: what the real API server says to a write that our own rules admit.

pub(super) mod order;

use capi_check_schema::path::FieldPath;
use capi_check_schema::withheld::holds_withheld;
use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::server::ApiServer;
use crate::base::json::Json;
use crate::base::kinds::SECRET;
use crate::base::labels;
use crate::load::ask::{Answer, DryRun, DryRunReply, Question, Request};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::sops;
use crate::report::codes::dry_run::{DRY_RUN_FAILED, DRY_RUN_INCONCLUSIVE, DRY_RUN_REFUSED, DRY_RUN_WARNING};
use crate::report::{Code, ObjectRef};
use crate::sensitive::status_messages;

/// The dry runs of one object.
pub(crate) struct Trial<'t> {
    pub server: &'t ApiServer<'t>,
    /// The object as its writer wants it.
    pub object: &'t Value,
    /// What the topology controller creates just before it.
    pub siblings: Vec<ObjectRef>,
    /// What is to be said of the dry runs themselves. None of these refuses the object.
    pub remarks: Vec<FieldError>,
    pub refusal: Option<Refusal>,
}

pub(crate) struct Refusal {
    pub issue: FieldError,
    /// Whether Flux takes it for that of an immutable field.
    pub is_forcible: bool,
}

impl<'t> Trial<'t> {
    /// `None` unless dry runs were asked for.
    pub fn of(server: &'t ApiServer<'t>, object: &'t Value) -> Option<Self> {
        let is_wanted = server.installation.answers.consent.dry_runs;
        is_wanted.then(|| Self { server, object, siblings: Vec::new(), remarks: Vec::new(), refusal: None })
    }

    /// The object as the server would store it. Without one, there is a remark or a refusal.
    pub fn send(&mut self, run: DryRun) -> Option<Value> {
        if let Some(why) = order::other_judge(self.server, self.object) {
            return self.leave_open(why);
        }
        if holds_withheld(&run.body) || sops::is_in(&Object::derive(&run.body, None)) {
            return self.leave_open("it has an encrypted or withheld value");
        }
        let (answers, key) = (&self.server.installation.answers, run.key());
        let reply = match answers.get(key) {
            // The server decodes an escaped slash, and a subresource such as a Service's proxy ignores `dryRun`.
            _ if run.object.namespace.contains('/') || run.object.name.contains('/') => {
                Err("its name or namespace has a slash, which Kubernetes does not allow".into())
            }
            Some(Answer::Given(reply)) => DryRunReply::deserialize(reply).map_err(|error| error.to_string()),
            Some(Answer::Failed(failure, details)) => Err(format!("the API server {failure}: {details}")),
            None => {
                answers.pose(Question { key, about: run.object.clone(), request: Request::DryRun(run) });
                Err("it was not sent".into())
            }
        };
        reply.and_then(|reply| self.judge(reply)).unwrap_or_else(|cause| {
            self.remark(&DRY_RUN_FAILED, format!("the dry run of the {} failed: {cause}", self.kind()));
            None
        })
    }

    /// Says why the server's word on the object cannot be had.
    pub fn leave_open(&mut self, why: &str) -> Option<Value> {
        self.remark(&DRY_RUN_INCONCLUSIVE, format!("the dry run proves nothing about the {}: {why}", self.kind()));
        None
    }

    /// The error says why the object was not judged.
    fn judge(&mut self, DryRunReply { status, body, warnings }: DryRunReply) -> Result<Option<Value>, String> {
        if matches!(status, 200 | 201) {
            if body["kind"] != self.object["kind"] {
                return Err("the answer is not what Kubernetes sends".into());
            }
            for warning in warnings {
                let message = format!("the API server warns about the {}: {}", self.kind(), self.quotable(&warning));
                self.remark(&DRY_RUN_WARNING, message);
            }
            return Ok(Some(body));
        }
        let message = body.str_at("message");
        if let Some(right) = missing_right(status, message) {
            return Err(right);
        }
        let quoted = self.quotable(message);
        if !is_refusal(status, message) {
            return Err(format!("the API server answers {status}: {quoted}"));
        }
        if let Some(other) = order::awaited(self.server, self.object, &self.siblings, &body) {
            // Without the kind, so that all that waits for one Namespace is one finding.
            let message = format!("the dry run proves nothing while {other} is not stored: {quoted}");
            self.remark(&DRY_RUN_INCONCLUSIVE, message);
            return Ok(None);
        }
        let issue = FieldError::new(&DRY_RUN_REFUSED, field_in(message), format!("the API server says: {quoted}"));
        let is_forcible = matches!(status, 409 | 422) || message.contains("immutable");
        self.refusal = Some(Refusal { issue, is_forcible });
        Ok(None)
    }

    /// The report's mask finds the secrets of every other kind.
    fn quotable(&self, message: &str) -> String {
        if self.kind() == SECRET.name { status_messages::without_values(message) } else { message.into() }
    }

    fn kind(&self) -> &'t str {
        self.object.str_at("kind")
    }

    fn remark(&mut self, code: &'static Code, message: String) {
        self.remarks.push(FieldError::new(code, FieldPath::of("metadata.name"), message));
    }
}

/// Gives `predicted` the spec, labels and annotations of what the server would store.
pub(crate) fn adopt(server: &ApiServer, predicted: &mut Value, mut real: Value) {
    // The rules count on Cluster API's own defaults, which a server without its webhooks leaves out.
    server.admission.mutate(&mut real, Some(predicted));
    let mut annotations = labels::without_records(real.at("metadata.annotations"));
    let record = labels::take_annotation(predicted, labels::LAST_APPLIED);
    annotations.extend(record.map(|record| (labels::LAST_APPLIED.into(), record)));
    let conversion = labels::take_annotation(predicted, labels::CONVERSION_DATA);
    annotations.extend(conversion.map(|record| (labels::CONVERSION_DATA.into(), record)));
    real.set_at("metadata.annotations", if annotations.is_empty() { Value::Null } else { annotations.into() });
    for field in ["apiVersion", "spec", "metadata.labels", "metadata.annotations"] {
        predicted.take_at(field);
        real.take_at(field).into_iter().for_each(|value| predicted.set_at(field, value));
    }
}

pub(crate) fn reference_to(object: &Value) -> ObjectRef {
    let [api_version, kind, namespace, name] =
        ["apiVersion", "kind", "metadata.namespace", "metadata.name"].map(|field| object.str_at(field).to_owned());
    ObjectRef { api_version, kind, namespace, name }
}

/// Admission answers 403 too, so only its words tell the authorizer's refusal apart.
fn missing_right(status: u16, message: &str) -> Option<String> {
    let denial = regex!(
        r#"forbidden: User ".*?" cannot (\w+) resource "([^"]*)" in API group "([^"]*)"( in the namespace "[^"]*")?"#
    );
    let found = denial.captures(message).filter(|_| status == 403)?;
    let (dot, place) = (if found[3].is_empty() { "" } else { "." }, found.get(4).map_or("", |it| it.as_str()));
    Some(format!("you lack the right to {} {}{dot}{}{place}", &found[1], &found[2], &found[3]))
}

/// A webhook may choose any status, and an apply that does not fit the schema gets 500.
fn is_refusal(status: u16, message: &str) -> bool {
    let is_about_object = matches!(status, 400 | 403 | 404 | 409 | 413 | 422);
    let is_judged = ["denied the request", "denied request", "failed to create typed patch object"];
    is_about_object || is_judged.iter().any(|words| message.contains(words))
}

/// The first field that a message names, or else the root.
fn field_in(message: &str) -> FieldPath {
    let written = regex!(r"(?:^|[^\w/-])((?:spec|metadata)(?:\.\w+|\[[0-9]+\])+)").captures(message);
    let steps = written.iter().flat_map(|found| found[1].split(['.', '[', ']'])).filter(|step| !step.is_empty());
    steps.fold(FieldPath::root(), |path, step| step.parse().map_or_else(|_| path.field(step), |at| path.index(at)))
}
