//! Sending the calls of each step, and deciding afresh when the object has changed in between.

use std::collections::BTreeSet;

use capi_check_schema::withheld::is_withheld;
use serde_json::Value;

use super::read::{get, view_of};
use super::rehearsal::dry_run;
use super::{Api, Call, Failure, Method};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::request::Inputs;
use crate::load::secret;
use crate::ocm::operator_writes::{Batch, Home, NO_NAME, Step, Task, sync};
use crate::ocm::request::{ApplyOptions, CleanupOptions, SyncOptions};
use crate::ocm::types::{Address, SECRET};
use crate::ocm::view::unreadable;
use crate::ocm::{Inventory, finish};
use crate::report::{OperationAction, Report};
use crate::secrets::guard;

const ATTEMPTS: usize = 5;
const NOT_FOUND: Option<u16> = Some(404);
const CONFLICT: Option<u16> = Some(409);

/// Whether calls are sent in earnest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode<'a> {
    Write,
    /// With the objects that earlier steps would have made.
    DryRun {
        created: &'a BTreeSet<Address>,
    },
}

impl Mode<'_> {
    pub const DRY_RUN: Self = Self::DryRun { created: &BTreeSet::new() };
}

/// Applies `inputs.files`. If there is an inventory, `save` gets it before the first write, with all that may be
/// created, so that an interruption loses no record. The inventory to keep is returned.
pub fn apply<E: From<Error>>(
    api: &dyn Api,
    inputs: &Inputs,
    options: &ApplyOptions,
    save: impl FnOnce(&Inventory) -> Result<(), E>,
) -> Result<(Report, Option<Inventory>), E> {
    let batch = batch_to_apply(api, inputs, options)?;
    batch.inventory_ahead().as_ref().map(save).transpose()?;
    Ok(run_batch(api, &batch, inputs, Mode::Write)?)
}

/// Deletes the objects that `inputs.files` name, and gives the inventory without them.
pub fn cleanup(api: &dyn Api, inputs: &Inputs, options: &CleanupOptions) -> Result<(Report, Option<Inventory>), Error> {
    run_batch(api, &Batch::cleanup(inputs, options)?, inputs, Mode::Write)
}

/// Copies a Secret, or deletes the copy when the source's server says that there is no source.
pub fn sync_secret(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
) -> Result<Report, Error> {
    sync_with(source, target, inputs, options, Mode::Write)
}

pub(super) fn sync_with(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
    mode: Mode,
) -> Result<Report, Error> {
    let (address, home) = (options.source.address(), Home::between(source.server(), target.server()));
    let report = sync(options, view_of(source, &address).stored(&address), home, |task| perform(target, task, mode));
    reported(report, inputs, mode)
}

pub(super) fn batch_to_apply(api: &dyn Api, inputs: &Inputs, options: &ApplyOptions) -> Result<Batch, Error> {
    Batch::apply(inputs, options, |owner| Some(get(api, owner).ok()??.parse()))
}

pub(super) fn run_batch(
    api: &dyn Api,
    batch: &Batch,
    inputs: &Inputs,
    mode: Mode,
) -> Result<(Report, Option<Inventory>), Error> {
    let (report, inventory) = batch.run(|task| perform(api, task, mode));
    Ok((reported(report, inputs, mode)?, inventory))
}

pub(super) fn reported(report: Report, inputs: &Inputs, mode: Mode) -> Result<Report, Error> {
    guard(inputs, |inputs| Ok(finish(Report { written: Some(mode == Mode::Write), ..report }, inputs)))
}

pub(super) fn perform(api: &dyn Api, task: &Task, mode: Mode) -> Step {
    let address = &task.address;
    if !address.is_one_object() {
        return task.fail(NO_NAME);
    }
    let withholds_data =
        |it: &Value| address.of == SECRET && secret::encoded(it).values().any(|it| secret::is_withheld_entry(it));
    if task.wanted().is_some_and(|wanted| withholds_data(wanted) || is_withheld(&wanted.to_string())) {
        return task.fail("it holds a digest in place of a secret");
    }
    let mut attempt = 1;
    loop {
        let mut step = match get(api, address) {
            Ok(stored) => task.decide(stored.map(|stored| stored.parse()).as_ref()),
            Err(failure) => return Step::failed(address.reference(), unreadable(address, &failure.message)),
        };
        let (call, failure) = match send(api, address, &step.calls, mode) {
            Ok(answer) => {
                step.generation = answer.at("metadata.generation").as_i64().or(step.generation);
                return step;
            }
            Err(failed) => failed,
        };
        if step.operation.action == OperationAction::Delete && failure.status == NOT_FOUND {
            return task.decide(None).because(Some("something else deleted it first"));
        }
        let has_moved = failure.status == CONFLICT || (failure.status == NOT_FOUND && call.method != Method::POST);
        if !has_moved || attempt == ATTEMPTS {
            return Step {
                is_uncertain: mode == Mode::Write && failure.status.is_none_or(|status| status >= 500),
                ..task.fail(&failure.message)
            };
        }
        attempt += 1;
    }
}

/// The last answer, or the call that failed.
fn send<'a>(api: &dyn Api, address: &Address, calls: &'a [Call], mode: Mode) -> Result<Value, (&'a Call, Failure)> {
    // Nothing is deleted for a successor that would be refused. A valid one fails only on the name being taken.
    if let [_, create] = calls
        && let Err(failure) = dry_run(api, create, address, &BTreeSet::new())
        && failure.status != CONFLICT
    {
        return Err((create, failure));
    }
    if let Mode::DryRun { created } = mode {
        let Some(first) = calls.first() else { return Ok(Value::Null) };
        return dry_run(api, first, address, created).map(|()| Value::Null).map_err(|it| (first, it));
    }
    let mut answer = Vec::new();
    for (position, call) in calls.iter().enumerate() {
        answer = call.clone().strict().send(api).map_err(|mut failure| {
            if position > 0 {
                failure.message = format!("it was deleted, and its successor failed: {}", failure.message);
            }
            (call, failure)
        })?;
    }
    Ok(serde_json::from_slice(&answer).unwrap_or_default())
}
