//! Trying every call of a write as a dry run, so that the whole can be judged before anything changes.

use std::collections::BTreeSet;

use super::{Api, Call, Failure, Method};
use crate::base::json::Json;
use crate::ocm::types::{Address, NAMESPACE};

const INVALID: Option<u16> = Some(422);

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
