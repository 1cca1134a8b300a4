//! Sending the calls of each step, and deciding afresh when the object has changed in between.

use serde_json::Value;

use super::read::{get, view_of};
use super::{Api, Call, Failure, Method};
use crate::json::Json;
use crate::ocm::objects::{Batch, NO_NAME, Step, Task, sync};
use crate::ocm::request::{ApplyOptions, CleanupOptions, SyncOptions};
use crate::ocm::types::SECRET;
use crate::ocm::view::unreadable;
use crate::ocm::{Inventory, finish, secret};
use crate::report::{OperationAction, Report};
use crate::request::{Error, Inputs};
use crate::secrets::{guard, is_withheld};

const ATTEMPTS: usize = 5;
const NOT_FOUND: Option<u16> = Some(404);
const CONFLICT: Option<u16> = Some(409);

/// Applies `inputs.files`. If there is an inventory, `save` gets it before the first write, with all that may be
/// created, so that an interruption loses no record. The inventory to keep is returned.
pub fn apply<E: From<Error>>(
    api: &dyn Api,
    inputs: &Inputs,
    options: &ApplyOptions,
    save: impl FnOnce(&Inventory) -> Result<(), E>,
) -> Result<(Report, Option<Inventory>), E> {
    let batch = Batch::apply(inputs, options, |owner| Some(get(api, owner).ok()??.parse()))?;
    batch.inventory_ahead().as_ref().map(save).transpose()?;
    Ok(run(api, &batch, inputs)?)
}

/// Deletes the objects that `inputs.files` name, and gives the inventory without them.
pub fn cleanup(api: &dyn Api, inputs: &Inputs, options: &CleanupOptions) -> Result<(Report, Option<Inventory>), Error> {
    run(api, &Batch::cleanup(inputs, options)?, inputs)
}

/// Copies a Secret, or deletes the copy when the source's server says that there is no source.
pub fn sync_secret(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
) -> Result<Report, Error> {
    let address = options.source.address();
    written(sync(options, view_of(source, &address).stored(&address), |task| perform(target, task)), inputs)
}

fn run(api: &dyn Api, batch: &Batch, inputs: &Inputs) -> Result<(Report, Option<Inventory>), Error> {
    let (report, inventory) = batch.run(|task| perform(api, task));
    Ok((written(report, inputs)?, inventory))
}

fn written(report: Report, inputs: &Inputs) -> Result<Report, Error> {
    guard(inputs, |inputs| Ok(finish(Report { written: Some(true), ..report }, inputs)))
}

fn perform(api: &dyn Api, task: &Task) -> Step {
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
        let (method, failure) = match send(api, &step.calls) {
            Ok(answer) => {
                step.generation = answer.at("metadata.generation").as_i64().or(step.generation);
                return step;
            }
            Err(failed) => failed,
        };
        if step.operation.action == OperationAction::Delete && failure.status == NOT_FOUND {
            return task.decide(None).because(Some("something else deleted it first"));
        }
        let has_moved = failure.status == CONFLICT || (failure.status == NOT_FOUND && method != Method::Post);
        if !has_moved || attempt == ATTEMPTS {
            return Step {
                is_uncertain: failure.status.is_none_or(|status| status >= 500),
                ..task.fail(&failure.message)
            };
        }
        attempt += 1;
    }
}

/// The last answer, or the call that failed.
fn send(api: &dyn Api, calls: &[Call]) -> Result<Value, (Method, Failure)> {
    let send = |call: &Call, query: &str| {
        // A field that the server drops would be a difference at every run.
        let strict = if call.method == Method::Delete { "" } else { "?fieldManager=capi-check&fieldValidation=Strict" };
        api.send(&Call { path: format!("{}{strict}{query}", call.path), ..call.clone() })
            .map_err(|it| (call.method, it))
    };
    // Nothing is deleted for a successor that would be refused. A valid one fails only on the name being taken.
    if let [_, create] = calls {
        send(create, "&dryRun=All")
            .or_else(|failed| if failed.1.status == CONFLICT { Ok(Vec::new()) } else { Err(failed) })?;
    }
    let mut answer = Vec::new();
    for call in calls {
        answer = send(call, "")?;
    }
    Ok(serde_json::from_slice(&answer).unwrap_or_default())
}
