//! Trying every call of a write as a dry run, so that the whole can be judged before anything changes.

use std::collections::BTreeSet;

use super::write::{Mode, batch_to_apply, perform, reported, run_batch, sync_with};
use super::{Api, Call, Failure, Method};
use crate::base::error::Error;
use crate::base::json::Json;
use crate::load::request::Inputs;
use crate::ocm::operator_writes::Batch;
use crate::ocm::request::{ApplyOptions, CleanupOptions, SyncOptions};
use crate::ocm::types::{Address, NAMESPACE};
use crate::report::{OperationAction, Report};

const INVALID: Option<u16> = Some(422);

/// What [`super::apply`] would do, with all that the API server would refuse. It changes nothing.
pub fn rehearse_apply(api: &dyn Api, inputs: &Inputs, options: &ApplyOptions) -> Result<Report, Error> {
    let mut created = BTreeSet::new();
    let (report, _) = batch_to_apply(api, inputs, options)?.run(|task| {
        let step = perform(api, task, Mode::DryRun { created: &created });
        if step.operation.action == OperationAction::Create {
            created.insert(task.address.clone());
        }
        step
    });
    reported(report, inputs, Mode::DRY_RUN)
}

/// As [`rehearse_apply`], for [`super::cleanup`].
pub fn rehearse_cleanup(api: &dyn Api, inputs: &Inputs, options: &CleanupOptions) -> Result<Report, Error> {
    Ok(run_batch(api, &Batch::cleanup(inputs, options)?, inputs, Mode::DRY_RUN)?.0)
}

/// As [`rehearse_apply`], for [`super::sync_secret`].
pub fn rehearse_sync_secret(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
) -> Result<Report, Error> {
    sync_with(source, target, inputs, options, Mode::DRY_RUN)
}

/// Has the API server judge a call and store nothing. `created` is what the batch will have made by then.
pub(super) fn dry_run(api: &dyn Api, call: &Call, of: &Address, created: &BTreeSet<Address>) -> Result<(), Failure> {
    let Err(failure) = as_dry_run(call.clone()).send(api) else { return Ok(()) };
    let lacks = |address: &Address| failure.message.contains(&format!("{:?} not found", address.name));
    if failure.message == format!("namespaces {:?} not found", of.namespace) {
        let is_coming = created.contains(&NAMESPACE.at("", &of.namespace));
        return if is_coming { validate_elsewhere(api, call, of) } else { Err(failure) };
    }
    // Such as a Pod's ServiceAccount, or a binding's Role.
    let is_near = |address: &&Address| address.namespace.is_empty() || address.namespace == of.namespace;
    if created.iter().filter(is_near).any(lacks) { Ok(()) } else { Err(failure) }
}

/// No dry run gets past a namespace that is yet to be made, but what is invalid there is invalid in any.
fn validate_elsewhere(api: &dyn Api, call: &Call, of: &Address) -> Result<(), Failure> {
    const ALWAYS_THERE: &str = "default";
    let mut body = call.body.clone().unwrap_or_default();
    body.set_at("metadata.namespace", ALWAYS_THERE.into());
    let moved = Call { method: Method::POST, path: of.of.collection(ALWAYS_THERE), body: Some(body) };
    let is_about_content = |failure: &Failure| {
        (failure.status == INVALID && failure.message.contains(&format!("{:?} is invalid: ", of.name)))
            || failure.message.contains("cannot be handled as a")
    };
    as_dry_run(moved).send(api).err().filter(is_about_content).map_or(Ok(()), Err)
}

fn as_dry_run(call: Call) -> Call {
    let Call { method, path, mut body } = call.strict();
    if method != Method::DELETE {
        return Call { method, path: format!("{path}&dryRun=All"), body };
    }
    // The API server ignores the query of a DELETE that has a body.
    body.get_or_insert_default().set_at("dryRun", ["All"].into());
    Call { method, path: format!("{path}?dryRun=All"), body }
}
