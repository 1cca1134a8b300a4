//! Moves a class's kubeadm references to v1beta2, with the patches that select them.

mod argument_list;
mod arguments;
mod assembly;
mod builtins;
mod history;
mod nulls;
mod operation;
mod parents;
mod timeouts;
mod translation;
mod variables;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use self::assembly::Use;
pub(crate) use self::builtins::derive_ip_family;
use self::operation::{Operation, Step};
use self::translation::Subject;
use self::variables::Variables;
use super::formula::Formula;
use super::obstacle::Obstacle;
use crate::base::json::Json;
use crate::base::kinds::{KUBEADM_CONFIG_TEMPLATE, KUBEADM_CONTROL_PLANE_TEMPLATE, Kind};
use crate::load::api::convert::ApiVersion;
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::model::{Class, Target, TemplateRef, WorkerKind};
use crate::report::codes::migration::MIGRATION_REVIEW;

/// Why some patches stay as they are.
enum Fault {
    Step(Blocked),
    /// The condition of the patch at this index is needed inside another.
    Condition(usize),
}

struct Blocked(FieldPath, Obstacle);

impl Blocked {
    fn at(step: &Step, obstacle: Obstacle) -> Self {
        Self(step.written.map(|written| written.path.field("path")).unwrap_or_default(), obstacle)
    }
}

fn is_old_kubeadm(api_version: &str, kind: &str) -> bool {
    [KUBEADM_CONFIG_TEMPLATE, KUBEADM_CONTROL_PLANE_TEMPLATE].contains(&Kind::of(api_version, kind))
        && ApiVersion::of(api_version) == Some(ApiVersion::V1Beta1)
}

/// `object` is in v1beta2 already. `stored` gives a template as the API server stores it.
pub(super) fn rewrite(
    object: &mut Value,
    stored: &dyn Fn(&TemplateRef) -> Option<Value>,
    crds: &Crds,
) -> Vec<FieldError> {
    derive_ip_family(object);
    let class = match Class::read(object) {
        Ok(class) => class,
        Err(issue) => return vec![issue],
    };
    let mut references = vec![(Target::ControlPlane, &class.control_plane.template)];
    for kind in WorkerKind::ALL {
        references.extend(class.workers(kind).iter().map(|it| (Target::worker(kind, &it.name), &it.bootstrap)));
    }
    references.retain(|(_, reference)| is_old_kubeadm(&reference.api_version, &reference.kind));

    let mut issues = builtins::reviews(&class);
    if !references.is_empty() {
        let external = class.patches.iter().filter(|it| it.external.as_ref().is_some_and(|it| it.generate.is_some()));
        issues.extend(external.map(|patch| Obstacle::ExternalPatch.at(patch.path.field("external"))));
    }
    let variables = Variables(object.items_at("spec.variables"));
    let mut uses = Vec::new();
    for (target, reference) in references {
        let steps = steps(&class, variables, target, reference);
        let rewritten = match stored(reference) {
            Some(stored) => {
                let subject = Subject { kind: reference.group_kind(), stored, variables, crds };
                patches(&class, &subject, steps, &mut issues)
            }
            None => {
                issues.extend((!steps.is_empty()).then(|| Obstacle::MissingTemplate.at(reference.path.clone())));
                parents::Rewritten::default()
            }
        };
        uses.push(Use { target, reference, rewritten });
    }
    issues.extend(assembly::apply(object, &class, &uses).into_iter().map(|patch| tangled(&class, patch)));
    issues
}

fn tangled(class: &Class, patch: usize) -> FieldError {
    Obstacle::TangledCondition.at(class.patches[patch].path.field("enabledIf"))
}

/// The operations that reach a template, in their order.
fn steps<'c>(class: &'c Class, variables: Variables, target: Target, reference: &TemplateRef) -> Vec<Step<'c>> {
    let mut steps = Vec::new();
    for (index, patch) in class.patches.iter().enumerate() {
        let twin = class.patches.iter().position(|other| other.enabled_if == patch.enabled_if).unwrap_or(index);
        let when = variables.condition(patch.enabled_if.as_deref()).unwrap_or(Formula::Sealed(twin));
        // A patch that is switched off for good is still rewritten, for the day that it is switched on.
        let when = if when.is_possible() { when } else { Formula::Pipeline("false".into()) };
        let selecting =
            patch.definitions.iter().filter(|it| it.selector.matches(&reference.api_version, &reference.kind, target));
        let step = |written| Step { patch: index, when: when.clone(), written: Some(written), operations: Vec::new() };
        steps.extend(selecting.flat_map(|definition| &definition.json_patches).map(step));
    }
    steps
}

/// An operation that needs a person stays as it is written.
fn patches(class: &Class, subject: &Subject, mut steps: Vec<Step>, issues: &mut Vec<FieldError>) -> parents::Rewritten {
    let (lists, end) = (arguments::lists(subject), class.patches.len());
    for step in &mut steps {
        let Some(old) = step.written.map(Operation::read) else { continue };
        let list = lists.iter().find(|list| old.pointer.starts_with(list));
        if list.is_some_and(|list| old.pointer.len() > list.len()) {
            continue;
        }
        match subject.translate(&old) {
            Ok(operations) => step.operations = operations,
            // The rewrite of arguments may yet take it in.
            Err(_) if list.is_some() => {}
            Err(obstacle) => {
                let Blocked(path, obstacle) = Blocked::at(step, obstacle);
                issues.push(obstacle.at(path));
                step.operations = vec![old];
            }
        }
    }
    for list in &lists {
        let of_list = |step: &Step| step.written.map(Operation::read).filter(|old| old.pointer.starts_with(list));
        match arguments::rewrite(subject, list, &mut steps, end) {
            Ok(false) => {}
            Ok(true) => {
                let last = steps.iter().rev().find(|step| of_list(step).is_some()).and_then(|step| step.written);
                issues.push(copied(last.map(|it| it.path.field("path")).unwrap_or_default(), subject, list));
            }
            Err(fault) => {
                issues.push(match fault {
                    Fault::Step(Blocked(path, obstacle)) => obstacle.at(path),
                    Fault::Condition(patch) => tangled(class, patch),
                });
                for step in steps.iter_mut().filter(|step| step.operations.is_empty()) {
                    step.operations = Vec::from_iter(of_list(step));
                }
            }
        }
    }
    timeouts::restore(subject, &mut steps, end);
    parents::complete(subject, &steps, end)
}

fn copied(path: FieldPath, subject: &Subject, list: &[String]) -> FieldError {
    let (field, name) = (list[list.len().saturating_sub(3)..].join("."), subject.stored.str_at("metadata.name"));
    let message = format!("to keep its order, a patch now sets {field} whole, with the arguments of template {name}");
    FieldError::new(&MIGRATION_REVIEW, path, message).help("from now on, edit those arguments in the patch too")
}
