//! Sending the calls of each step, and deciding afresh when the object has changed in between.

use std::collections::BTreeSet;

use capi_check_schema::withheld::is_withheld;
use serde_json::Value;

use super::read::{get, read_source};
use super::rehearsal::dry_run;
use super::{Api, Call, Failure, Method};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::request::Inputs;
use crate::load::secret;
use crate::ocm::operator_writes::{Batch, NO_NAME, Step, Task};
use crate::ocm::request::{ApplyOptions, SyncOptions, Verb};
use crate::ocm::types::{Address, SECRET};
use crate::ocm::view::unreadable;
use crate::ocm::{Inventory, finish};
use crate::report::{OperationAction, Report};
use crate::secrets::guard;

const ATTEMPTS: usize = 5;
const NOT_FOUND: Option<u16> = Some(404);
const CONFLICT: Option<u16> = Some(409);

/// Whether calls are sent in earnest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Nothing changes, and the report has all that the API server would refuse.
    DryRun,
    /// The cluster changes.
    Write,
}

/// Applies `inputs.files`, or deletes the objects that they name. If there is an inventory, `save` gets it before the
/// first write, with all that may be created, so that an interruption loses no record. The one to keep is returned.
pub fn run_batch<E: From<Error>>(
    api: &dyn Api,
    verb: Verb,
    inputs: &Inputs,
    options: &ApplyOptions,
    mode: WriteMode,
    save: impl FnOnce(&Inventory) -> Result<(), E>,
) -> Result<(Report, Option<Inventory>), E> {
    let batch = Batch::new(verb, inputs, options, |owner| Some(get(api, owner).ok()??.parse()))?;
    if mode == WriteMode::Write {
        batch.inventory_ahead().as_ref().map(save).transpose()?;
    }
    let mut created = BTreeSet::new();
    let (report, inventory) = batch.run(|task| {
        let step = perform(api, task, mode, &created);
        if step.operation.action == OperationAction::Create {
            created.insert(task.address.clone());
        }
        step
    });
    Ok((reported(report, inputs, mode)?, inventory))
}

/// Copies a Secret, or deletes the copy when the source's server says that there is no source.
pub fn sync_secret(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
    mode: WriteMode,
) -> Result<Report, Error> {
    let report = read_source(source, target, options).run(|task| perform(target, task, mode, &BTreeSet::new()));
    reported(report, inputs, mode)
}

fn reported(report: Report, inputs: &Inputs, mode: WriteMode) -> Result<Report, Error> {
    guard(inputs, |inputs| Ok(finish(Report { written: Some(mode == WriteMode::Write), ..report }, inputs)))
}

/// `created` has the objects that earlier steps made, or would have.
fn perform(api: &dyn Api, task: &Task, mode: WriteMode, created: &BTreeSet<Address>) -> Step {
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
        let (call, failure) = match send(api, address, &step.calls, mode, created) {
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
                is_uncertain: mode == WriteMode::Write && failure.status.is_none_or(|status| status >= 500),
                ..task.fail(&failure.message)
            };
        }
        attempt += 1;
    }
}

/// The last answer, or the call that failed.
fn send<'a>(
    api: &dyn Api,
    address: &Address,
    calls: &'a [Call],
    mode: WriteMode,
    created: &BTreeSet<Address>,
) -> Result<Value, (&'a Call, Failure)> {
    // Nothing is deleted for a successor that would be refused. A valid one fails only on the name being taken.
    if let [_, create] = calls
        && let Err(failure) = dry_run(api, create, address, &BTreeSet::new())
        && failure.status != CONFLICT
    {
        return Err((create, failure));
    }
    if mode == WriteMode::DryRun {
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
