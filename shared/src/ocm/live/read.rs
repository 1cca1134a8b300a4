//! Fetching just the objects that the rules look at.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Api, Failure, GARBLED, Method};
use crate::base::error::Error;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Reading, Unreadable};
use crate::ocm::operator_writes::{Home, SecretSync, Side};
use crate::ocm::request::{ApplyOptions, SecretName, SyncOptions, Verb};
use crate::ocm::types::{Address, SECRET, Type};
use crate::ocm::view::{Look, View};
use crate::ocm::{finish, operator_writes};
use crate::report::Report;
use crate::secrets::guard;

/// Adds what [`crate::ocm::preview`] needs to `inputs.state` and `options`.
pub fn read_for_batch(api: &dyn Api, verb: Verb, inputs: &mut Inputs, options: &mut ApplyOptions) -> Result<(), Error> {
    let rules = |inputs: &Inputs, view: &View| operator_writes::preview_batch(verb, inputs, options, view);
    options.reading = Some(gather(api, inputs, rules)?);
    Ok(())
}

/// [`crate::ocm::kubeconfig`], with the Secrets of a cluster.
pub fn kubeconfig(api: &dyn Api, inputs: &Inputs, secret: Option<&SecretName>) -> Result<Report, Error> {
    let mut inputs = inputs.clone();
    let report =
        |inputs: &Inputs, view: &View| crate::ocm::kubeconfig::report(inputs, secret, Some(api.server()), view);
    let reading = gather(api, &mut inputs, report)?;
    guard(&inputs, |inputs| report(inputs, &View::of_change(inputs, None, Some(&reading))))
}

/// What [`super::sync_secret`] would do. It only reads.
pub fn preview_sync_secret(
    source: &dyn Api,
    target: &dyn Api,
    inputs: &Inputs,
    options: &SyncOptions,
) -> Result<Report, Error> {
    let (sync, mut inputs) = (read_source(source, target, options), inputs.clone());
    let reading = gather(target, &mut inputs, |_, view| Ok(operator_writes::preview_sync(&sync, view)))?;
    let target = View::of_state(&inputs.state, Some(&reading));
    guard(&inputs, |inputs| Ok(finish(operator_writes::preview_sync(&sync, &target), inputs)))
}

pub(super) fn read_source<'a>(source: &dyn Api, target: &dyn Api, options: &'a SyncOptions) -> SecretSync<'a> {
    SecretSync::new(options, Home::between(source.server(), target.server()), &|side, address| {
        get(if side == Side::Source { source } else { target }, address).map_err(|failure| failure.message)
    })
}

/// `None` only when the server says that there is no such object.
pub(super) fn get(api: &dyn Api, address: &Address) -> Result<Option<Arc<Object>>, Failure> {
    if !address.is_one_object() {
        return Ok(None);
    }
    match api.send(Method::GET, &address.path(), None).map_err(Failure::from) {
        Ok(body) => {
            let read = Manifests::read("", body);
            let found = read.objects().iter().find(|it| it.is(address.of.group_kind()) && it.name() == address.name);
            found.cloned().map(Some).ok_or_else(|| Failure { status: None, message: GARBLED.into() })
        }
        // A proxy's 404 does not name the Secret, and must not get its copies deleted.
        Err(failure) if address.of == SECRET && !failure.message.contains(&format!("{:?}", address.name)) => {
            Err(failure)
        }
        Err(failure) if failure.status == Some(404) => Ok(None),
        Err(failure) => Err(failure),
    }
}

/// Runs the rules and fetches what they looked for, until they look for nothing new.
fn gather(
    api: &dyn Api,
    inputs: &mut Inputs,
    rules: impl Fn(&Inputs, &View) -> Result<Report, Error>,
) -> Result<Reading, Error> {
    let (mut reading, mut done) = (Reading::default(), BTreeSet::new());
    loop {
        let view = View::of_state(&inputs.state, Some(&reading));
        rules(inputs, &view)?;
        let looks: Vec<_> = view.into_looks().into_iter().filter(|look| done.insert(look.clone())).collect();
        if looks.is_empty() {
            return Ok(reading);
        }
        let fetch = |look: &Look| match look {
            Look::Get(address) => (address.path(), get(api, address).map(Vec::from_iter)),
            Look::List(of) => (of.collection(""), list(api, *of)),
        };
        // A list's pages are parsed on rayon's threads, so none of those may wait for one.
        let (gets, lists): (Vec<_>, Vec<_>) = looks.iter().partition(|look| matches!(look, Look::Get(_)));
        let answers: Vec<_> = gets.into_par_iter().map(fetch).collect();
        let mut fetched = Vec::new();
        for (path, answer) in answers.into_iter().chain(lists.into_iter().map(fetch)) {
            match answer {
                Ok(objects) => fetched.extend(objects),
                Err(failure) => reading.unreadable.push(Unreadable { path, cause: failure.message }),
            }
        }
        // Of two versions the later counts, and what the caller has read already must stay.
        inputs.state = [Manifests::from_iter(fetched), std::mem::take(&mut inputs.state)].into_iter().collect();
    }
}

/// A type that is not served has no objects.
fn list(api: &dyn Api, of: Type) -> Result<Vec<Arc<Object>>, Failure> {
    match api.list(&of.resource()) {
        Err(error) if error.status() == Some(404) => Ok(Vec::new()),
        listed => Ok(listed?),
    }
}
