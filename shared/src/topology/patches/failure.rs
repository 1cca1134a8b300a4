//! Why a patch fails, in words that say what to change.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::collections::HashSet;

use capi_check_go::template::ErrorKind;
use capi_check_schema::path::FieldPath;
use capi_check_schema::syntax::closest;
use capi_check_schema::withheld::MASK;
use serde_json::{Value, json};

use super::pointer::Missing;
use super::values::{Fault, variable_name};
use super::{Scope, Trace, blame};
use crate::admit::variables::password_fields;
use crate::load::field_error::FieldError;
use crate::load::model::{Op, Operation, Patch};
use crate::report::codes::input::LIMIT_EXCEEDED;
use crate::report::codes::pools::PATCH_PARENT_UNSEEN;
use crate::report::codes::topology::PATCH_FAILED;
use crate::sensitive::looks_secret;
use crate::topology::blueprint::ClassTemplate;
use crate::topology::failure::Failure;

const QUOTE_IT: &str = "pass text that may hold `:`, `#` or a line break through `quote` or `toJson`";

fn subject(scope: &Scope, patch: &Patch) -> String {
    format!("patch {:?} of class {}", patch.name, scope.inputs.blueprint.class().name)
}

pub(super) fn of_value(
    scope: &Scope,
    patch: &Patch,
    place: FieldPath,
    template: Option<&str>,
    fault: Fault,
) -> Failure {
    let subject = subject(scope, patch);
    let is_limit = fault.kind() == ErrorKind::Limit;
    let code = if is_limit { &LIMIT_EXCEEDED } else { &PATCH_FAILED };
    let mut suspects: Vec<_> =
        scope.data.keys().filter(|name| template.is_some_and(|it| it.contains(*name))).cloned().collect();
    let class = scope.inputs.blueprint.stored.value();
    let passwords = LazyCell::new(|| password_fields(class).into_iter().map(|it| it.0).collect::<HashSet<_>>());
    let is_secret = |(name, value): (&String, &Value)| looks_secret(name, value) || passwords.contains(name);
    let may_quote_secret = template.is_some_and(|text| scope.in_reach(text).any(is_secret));
    let issue = match fault {
        // Only the text given to `fail` can hold data, and none does that the template spells out.
        Fault::Template(error)
            if may_quote_secret
                && error.raised.as_ref().zip(template).is_some_and(|(why, text)| !text.contains(why)) =>
        {
            FieldError::new(
                code,
                place,
                format!("{subject} fails in line {} of its template: fail: {MASK}", error.line),
            )
        }
        Fault::NotYaml(_) if may_quote_secret => {
            FieldError::new(code, place, format!("{subject} writes text that is not YAML")).help(QUOTE_IT)
        }
        Fault::Template(error) => FieldError::new(
            code,
            place,
            format!("{subject} fails in line {} of its template: {}", error.line, error.message),
        ),
        Fault::NotYaml(why) => {
            FieldError::new(code, place, format!("{subject} writes text that is not YAML: {why}")).help(QUOTE_IT)
        }
        Fault::NoSuchVariable(path) => {
            suspects.push(variable_name(&path).into());
            let help = if path.starts_with("builtin.") {
                "a template sees only its own owner's builtins, and an empty one is absent"
            } else {
                "give the variable a default, or guard the patch with enabledIf"
            };
            FieldError::new(code, place, format!("{subject} needs {path}, which has no value")).help(help)
        }
    };
    if is_limit { Failure::Limit(issue.into(), suspects) } else { Failure::in_class(issue, suspects) }
}

pub(super) fn of_unseen_parent(
    scope: &Scope,
    template: &ClassTemplate,
    patch: &Patch,
    operation: &Operation,
    missing: &Missing,
) -> FieldError {
    let (kind, name) = (&template.reference.kind, &template.reference.name);
    let message =
        format!("{} fails unless its provider gives {kind} {name} {}", subject(scope, patch), missing.pointer);
    FieldError::new(&PATCH_PARENT_UNSEEN, operation.path.field("path"), message)
        .help("a patch creates no parents: give the template that field, or add its CRD to settle this")
}

pub(super) fn of_pointer(
    scope: &Scope,
    template: &ClassTemplate,
    trace: &Trace,
    patch: &Patch,
    operation: &Operation,
    missing: Missing,
    reads: BTreeSet<String>,
) -> Failure {
    let reference = &template.reference;
    let message =
        format!("{} fails: {} {} has no {}", subject(scope, patch), reference.kind, reference.name, missing.pointer);
    let help = match operation.op {
        _ if missing.is_parent => {
            "a patch creates no parents: give the template that field, or add it in an earlier patch"
        }
        Op::Add => "the list is shorter than that",
        Op::Replace => "replace needs the field to exist; add works either way",
        Op::Remove => "remove needs the field to exist",
    };
    let name = missing.pointer.rsplit('/').next().unwrap_or_default();
    let meant = closest(name, missing.siblings.iter().map(String::as_str).filter(|sibling| *sibling != name));
    let mut issue =
        FieldError::new(&PATCH_FAILED, operation.path.field("path"), message).help(help).did_you_mean(meant);
    let written = template.object.manifest().and_then(|it| it.value().pointer(&missing.pointer));
    let is_empty = |value: &Value| *value == json!([]) || *value == json!({});
    if written.is_some_and(is_empty) && template.value.pointer(&missing.pointer).is_none() {
        issue =
            issue.help("it is empty in the template, and so dropped when that is stored: add it in an earlier patch");
    }
    if let Some(blame) = blame::of(scope, template, trace, operation, &missing) {
        issue = issue.help(blame);
    }
    Failure::in_class(issue, reads.into_iter().collect())
}
