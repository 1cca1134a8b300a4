//! One object to store or remove, and the calls that it takes from a given state.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use http::Method;
use serde_json::{Value, json};

use super::copies::Original;
use super::kinds::{ENDPOINTS, Rule};
use super::update::update;
use super::wanted::{SPEC_HASH, check_metadata, forget_origin};
use super::{compare, metadata};
use crate::base::json::Json;
use crate::load::diff::Difference;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::secret;
use crate::ocm::inventory::{Generation, is_untouched};
use crate::ocm::types::{Address, SECRET};
use crate::report::codes::ocm::WRITE_FAILED;
use crate::report::{Finding, ObjectRef, Operation, OperationAction as Action};

pub(in crate::ocm) struct Task {
    pub address: Address,
    /// The text that findings point into.
    pub(super) manifest: Option<Arc<Object>>,
    /// The object and its rule. `None` to remove it.
    pub(super) wanted: Option<(Value, Rule)>,
    /// Whether it belongs in the inventory.
    pub(super) is_recorded: bool,
    /// The generations that earlier writes left it at.
    pub(super) generations: Vec<Generation>,
    /// Whether there is an inventory, and it does not list the object.
    pub(super) is_missing_from_inventory: bool,
    /// The Secret that it is a copy of.
    pub(super) original: Option<Original>,
}

/// A decision about one object.
pub(in crate::ocm) struct Step {
    pub operation: Operation,
    pub calls: Vec<Call>,
    pub findings: Vec<Finding>,
    /// Whether a write may have gone through, although it seemed to fail.
    pub is_uncertain: bool,
    /// The generation that the object has once the calls have been answered.
    pub generation: Option<i64>,
}

/// A request that changes an object.
#[derive(Clone, Debug)]
pub(in crate::ocm) struct Call {
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
}

impl Task {
    /// A task to remove the object.
    pub(super) fn new(address: Address, manifest: Option<Arc<Object>>) -> Self {
        Self {
            address,
            manifest,
            wanted: None,
            is_recorded: false,
            generations: Vec::new(),
            is_missing_from_inventory: false,
            original: None,
        }
    }

    pub fn wanted(&self) -> Option<&Value> {
        self.wanted.as_ref().map(|(object, _)| object)
    }

    pub(super) fn refuse(&self, issues: Vec<FieldError>) -> Step {
        let findings = issues.into_iter().map(|issue| self.finding(issue)).collect();
        Step { findings, ..self.step(Action::Failed, Vec::new()) }
    }

    pub(super) fn follow_rules(&self, stored: Option<&Value>) -> Step {
        let is_going = stored.is_some_and(|stored| stored.has("metadata.deletionTimestamp"));
        let step = match (&self.wanted, stored) {
            (Some(_), _) if is_going => return self.fail("it is being deleted, and can be made anew once it is gone"),
            (Some((wanted, rule)), None) => self.create(wanted, *rule),
            (Some((wanted, rule)), Some(stored)) => self.update(stored, wanted, *rule),
            (None, None) => Ok(self.step(Action::Absent, Vec::new())),
            (None, Some(_)) if is_going => {
                Ok(self.step(Action::Absent, Vec::new()).because(Some("it is being deleted already")))
            }
            (None, Some(stored)) => Ok(self.step(Action::Delete, vec![self.delete_call(stored)])),
        };
        step.unwrap_or_else(|issue| Step::failed(self.address.reference(), self.finding(issue)))
    }

    pub fn fail(&self, cause: &str) -> Step {
        let verb = if self.wanted.is_some() { "written" } else { "deleted" };
        let message = format!("{} cannot be {verb}: {cause}", self.address);
        Step::failed(self.address.reference(), self.finding(FieldError::new(&WRITE_FAILED, FieldPath::root(), message)))
    }

    pub(super) fn finding(&self, issue: FieldError) -> Finding {
        let mut finding = match &self.manifest {
            Some(manifest) => issue.on(manifest),
            None => Finding { help: issue.help, ..Finding::new(issue.code, issue.message) },
        };
        if self.address.of == SECRET
            && let Some(source) = &mut finding.source
        {
            // A stray field may put a value on any line.
            source.snippet = None;
        }
        Finding { object: Some(self.address.reference()), ..finding }
    }

    fn create(&self, wanted: &Value, rule: Rule) -> Result<Step, FieldError> {
        // For these kinds the operator sends the keys that end in `-`, and the API server refuses them.
        if matches!(rule, Rule::Webhooks | Rule::Deployment) || self.address.of == ENDPOINTS {
            check_metadata(wanted)?;
        }
        let object = metadata::without_removals(wanted);
        Ok(self.step(Action::Create, vec![self.post(&object)]).with(compare::content(&object)))
    }

    fn update(&self, stored: &Value, wanted: &Value, rule: Rule) -> Result<Step, FieldError> {
        // A state that was written by hand may have `stringData`.
        let folded = (rule == Rule::Secret).then(|| secret::folded(stored));
        let stored = folded.as_ref().unwrap_or(stored);
        let mut update = update(rule, stored, wanted, is_untouched(&self.generations, &self.address, stored))?;
        let changes = compare::differences(stored, &update.object);
        let is_rehash =
            matches!(&*changes, [only] if only.path == FieldPath::of("metadata.annotations").key(SPEC_HASH));
        let mut step = if changes.is_empty() {
            let mut step = self.step(Action::Keep, Vec::new()).because(update.reason.filter(|_| rule == Rule::Service));
            step.operation.changed = rule == Rule::Webhooks && !update.warnings.is_empty();
            Step { generation: stored.at("metadata.generation").as_i64(), ..step }
        } else if update.recreates {
            forget_origin(&mut update.object);
            self.step(Action::Recreate, vec![self.delete_call(stored), self.post(&update.object)])
                .because(update.reason)
        } else {
            let call = Call { method: Method::PUT, path: self.address.path(), body: Some(update.object) };
            let rehash =
                is_rehash.then_some("only the hash differs, which the operator and this tool work out differently");
            self.step(Action::Update, vec![call]).because(update.reason.or(rehash))
        };
        step.findings.extend(update.warnings.into_iter().map(|issue| self.finding(issue)));
        Ok(step.with(changes))
    }

    fn post(&self, object: &Value) -> Call {
        let path = self.address.of.collection(&self.address.namespace);
        Call { method: Method::POST, path, body: Some(compare::trimmed(object)) }
    }

    /// Of the very object that was looked at, and not one that has taken its name since.
    fn delete_call(&self, stored: &Value) -> Call {
        let options = json!({"preconditions": {"uid": stored["metadata"]["uid"]}});
        Call { method: Method::DELETE, path: self.address.path(), body: Some(options) }
    }

    fn step(&self, action: Action, calls: Vec<Call>) -> Step {
        Step::new(self.address.reference(), action, calls)
    }
}

impl Step {
    fn new(object: ObjectRef, action: Action, calls: Vec<Call>) -> Self {
        let named = calls.iter().map(|call| format!("{} {}", call.method.as_str(), call.path)).collect();
        let operation =
            Operation { object, action, changed: !calls.is_empty(), reason: None, changes: Vec::new(), calls: named };
        Self { operation, calls, findings: Vec::new(), is_uncertain: false, generation: None }
    }

    pub fn failed(object: ObjectRef, finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::new(object, Action::Failed, Vec::new()) }
    }

    pub fn because(mut self, reason: Option<&str>) -> Self {
        self.operation.reason = reason.map(String::from);
        self
    }

    fn with(mut self, changes: Vec<Difference>) -> Self {
        self.operation.changes = changes.into_iter().map(Into::into).collect();
        self
    }
}
