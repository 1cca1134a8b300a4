//! An extension gets all of a Cluster's templates in one request. So unless it answers, what is new for one owner may
//! change what it writes for any other.

use serde_json::Value;

use super::generate::Desired;
use super::reconcile::{GroupStep, Reconcile};
use super::role::Group;
use super::unpredictable::changed_call;
use crate::load::ask::Hook;
use crate::load::diff::Difference;
use crate::report::codes::topology::EXTERNAL_PATCH;
use crate::report::{Advice, Cause, Change, Reason};

/// Whether an external patch that has no answer gets something new for one of a group's templates.
pub(super) fn has_new_inputs(previous: &[Desired], desired: &[Desired]) -> bool {
    desired.iter().any(|new| changed_call(previous.iter().find(|old| old.part == new.part), new).is_some())
}

/// Why no Machine of the Cluster is sure to stay.
pub(super) fn doubt_of_all(reconcile: &Reconcile, steps: &[GroupStep]) -> Option<Reason> {
    let mut doubts = steps.iter().filter(|step| step.has_new_inputs && !step.is_preexisting).flat_map(|it| &it.doubts);
    doubts.find(|doubt| doubt.code == EXTERNAL_PATCH.name).cloned().or_else(|| of_other_workers(reconcile))
}

/// A worker that comes or goes changes the request too.
fn of_other_workers(reconcile: &Reconcile) -> Option<Reason> {
    let (old, new) = (&reconcile.old?.cluster, &reconcile.new.cluster);
    let patches = &reconcile.new.blueprint.class().patches;
    let patch = patches.iter().find(|patch| patch.handler(Hook::GeneratePatches).is_some())?;
    let group = new.groups().chain(old.groups()).find(|it| old.worker(*it).is_some() != new.worker(*it).is_some())?;
    let script = reconcile.consultation?.script(reconcile.new, Group::ControlPlane, &new.topology.version);
    if !matches!(script, Ok(None)) {
        return None;
    }
    let [was, is] = [old, new].map(|it| it.worker(group).map_or(Value::Null, |worker| worker.name.as_str().into()));
    let path = new.worker(group).or(old.worker(group))?.path.clone();
    let cause = Cause { source: reconcile.controller.locator.find(&new.object, &path), ..Cause::default() }.if_known();
    let verb = if is.is_null() { "loses" } else { "gains" };
    let message = format!(
        "the external patch {:?} {verb} the templates of {group}; only its extension can say what it writes",
        patch.name
    );
    Some(Reason {
        changes: vec![Change { cause, ..Difference::new(path, &was, &is).into() }].into(),
        help: (!reconcile.is_asking()).then(|| Advice::CallExtensions.into()),
        ..Reason::new(&EXTERNAL_PATCH, message)
    })
}
