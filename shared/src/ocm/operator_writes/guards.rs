//! What stands in front of the operator's rules: a step that would lose something is refused or warned of.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::task::{Step, Task};
use crate::base::json::Json;
use crate::load::field_error::FieldError;
use crate::ocm::types::{Address, CRD, NAMESPACE};
use crate::report::codes::ocm::{
    CUSTOM_OBJECTS_DELETED, DELETED_UNRECORDED, NAMESPACE_DELETED, NAMESPACE_MISMATCH, OUTSIDE_NAMESPACE, WRITE_FAILED,
};
use crate::report::{Advice, OperationAction};

impl Task {
    /// The step of the operator's rules, unless a guard refuses it.
    pub fn decide(&self, stored: Option<&Value>) -> Step {
        let mut step = self.follow_rules(stored);
        let objections = stored.map(|stored| objections(self, stored, step.operation.action)).unwrap_or_default();
        if objections.iter().any(FieldError::is_error) {
            return self.refuse(objections);
        }
        step.findings.extend(objections.into_iter().map(|issue| self.finding(issue)));
        step
    }
}

/// What speaks against the action that the rules chose for a stored object. An error refuses it.
fn objections(task: &Task, stored: &Value, action: OperationAction) -> Vec<FieldError> {
    let address = &task.address;
    let issue = |code, message: String| FieldError::new(code, FieldPath::of("metadata.name"), message);
    let mut issues = Vec::new();
    issues.extend(task.original.as_ref().and_then(|it| it.objection(address, stored, task.wanted(), action)));
    if action == OperationAction::Recreate && !stored.items_at("metadata.finalizers").is_empty() {
        let message = format!("{address} has finalizers, so it would be deleted and could not be made anew");
        issues.push(issue(&WRITE_FAILED, message).help("delete it yourself, and run this again once it is gone"));
    }
    if action != OperationAction::Delete {
        return issues;
    }
    if address.of == NAMESPACE {
        let message = format!("everything in the namespace {} is deleted with it", address.name);
        issues.push(issue(&NAMESPACE_DELETED, message));
    }
    if address.of == CRD {
        let kind = stored.at("spec.names.kind").as_str().unwrap_or("object");
        let message = format!("every {kind} in the cluster is deleted with the CRD {}", address.name);
        issues.push(issue(&CUSTOM_OBJECTS_DELETED, message));
    }
    if task.is_missing_from_inventory {
        issues
            .push(issue(&DELETED_UNRECORDED, format!("{address} is deleted, although the inventory does not list it")));
    }
    issues
}

/// For an object outside the namespace that the user asked for: a refusal to delete it, or a warning of its write.
pub(super) fn outside(task: &Task, asked: &str) -> Option<FieldError> {
    let Address { of, namespace, name } = &task.address;
    let is_deleted = task.wanted.is_none();
    let (field, own) = match of.is_namespaced {
        true => ("metadata.namespace", namespace),
        // Deleting it deletes all that is in it.
        false if *of == NAMESPACE && is_deleted => ("metadata.name", name),
        false => return None,
    };
    // As in kubectl, an empty one is not set.
    if asked.is_empty() || own == asked {
        return None;
    }
    let code = if is_deleted { &NAMESPACE_MISMATCH } else { &OUTSIDE_NAMESPACE };
    let message = format!("{} is outside the namespace {asked}, which was asked for", task.address);
    Some(FieldError::new(code, FieldPath::of(field), message).help(Advice::NoNamespace))
}
