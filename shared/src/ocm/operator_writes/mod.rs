//! The operator's rules for writing objects, and previews of what they do to a state.

mod batch;
mod compare;
mod copies;
mod defaults;
mod guards;
mod kinds;
mod metadata;
mod strict;
mod sync;
mod task;
mod update;
mod wanted;

pub(super) use batch::Batch;
pub(super) use copies::{Home, Side};
pub(super) use sync::SecretSync;
pub(super) use task::{Call, Step, Task};

use capi_check_schema::path::FieldPath;

use super::finish;
use super::request::{ApplyOptions, CleanupOptions, SyncOptions, Verb};
use super::types::{Address, NAMESPACE};
use super::view::{Seen, View, unreadable};
use crate::base::error::Error;
use crate::load::field_error::FieldError;
use crate::load::manifest::Manifests;
use crate::load::request::Inputs;
use crate::report::codes::ocm::INVALID_ON_A_CLUSTER;
use crate::report::{OperationAction, Report};
use crate::secrets::guard;

pub(super) const NO_NAME: &str = "it has no usable name";

/// What would applying `inputs.files` to `inputs.state` under the operator's rules do?
pub fn apply(inputs: &Inputs, options: &ApplyOptions) -> Result<Report, Error> {
    preview(Verb::Apply, inputs, options)
}

/// What would cleaning up the objects that `inputs.files` name do to `inputs.state`?
pub fn cleanup(inputs: &Inputs, options: &CleanupOptions) -> Result<Report, Error> {
    preview(Verb::Cleanup, inputs, &options.clone().into())
}

/// [`apply`] or [`cleanup`].
pub fn preview(verb: Verb, inputs: &Inputs, options: &ApplyOptions) -> Result<Report, Error> {
    guard(inputs, |inputs| {
        preview_batch(verb, inputs, options, &View::of_state(&inputs.state, options.reading.as_ref()))
    })
}

/// What would syncing a Secret of `inputs.state` do? `target_state` is the copy's cluster, if that is another.
pub fn sync_secret(inputs: &Inputs, target_state: Option<&Manifests>, options: &SyncOptions) -> Result<Report, Error> {
    if let Some(fault) = inputs.state.faults().first() {
        // The source may be the very document, and is then not absent.
        return Err(Error::BadInput(format!("the state cannot be read: {}", super::placed(fault))));
    }
    let views = [&inputs.state, target_state.unwrap_or(&inputs.state)].map(|state| View::of_state(state, None));
    let inputs = Inputs { base: target_state.cloned(), ..inputs.clone() };
    let home = if target_state.is_some() { Home::Unknown } else { Home::SameCluster };
    let read = |side: Side, address: &Address| Ok(views[side as usize].stored(address).found().cloned());
    let sync = SecretSync::new(options, home, &read);
    guard(&inputs, |inputs| Ok(finish(preview_sync(&sync, &views[Side::Target as usize]), inputs)))
}

pub(super) fn preview_sync(sync: &SecretSync, target: &View) -> Report {
    Report { written: Some(false), ..sync.run(|task| preview_task(task, target, |_| false)) }
}

pub(super) fn preview_batch(verb: Verb, inputs: &Inputs, options: &ApplyOptions, view: &View) -> Result<Report, Error> {
    let batch = Batch::new(verb, inputs, options, |owner| view.stored(owner).found().map(|owner| owner.parse()))?;
    let (report, _) = batch.run(|task| preview_task(task, view, |namespace| batch.makes_namespace(namespace)));
    Ok(finish(Report { written: Some(false), ..report }, inputs))
}

fn preview_task(task: &Task, view: &View, makes_namespace: impl Fn(&str) -> bool) -> Step {
    let address = &task.address;
    if !address.is_one_object() && view.is_live() {
        return task.fail(NO_NAME);
    }
    let mut step = match view.stored(address) {
        Seen::Unreadable(cause) => return Step::failed(address.reference(), unreadable(address, cause)),
        seen => task.decide(seen.found().map(|stored| stored.parse()).as_ref()),
    };
    if !address.is_one_object() {
        let message = format!("a {} needs a usable name", address.of.kind);
        step.findings.push(task.finding(FieldError::new(
            &INVALID_ON_A_CLUSTER,
            FieldPath::of("metadata.name"),
            message,
        )));
    }
    let needs_namespace =
        step.operation.action == OperationAction::Create && address.of.is_namespaced && view.is_live();
    let namespace = NAMESPACE.at("", &address.namespace);
    if needs_namespace && !makes_namespace(&namespace.name) && matches!(view.stored(&namespace), Seen::Absent) {
        return task.fail(&format!("{namespace} does not exist"));
    }
    step
}
