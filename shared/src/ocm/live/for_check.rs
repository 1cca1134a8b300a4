//! Reading what the check of a change looks at: for `ocm check`, for a plan, and for a snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::try_join_all;

use super::Failure;
use crate::admit::apply::Mode;
use crate::load::coverage::{Coverage, OcmCoverage};
use crate::load::live::{Error, Lookup, Source};
use crate::load::manifest::{Manifests, Object, first_namespace};
use crate::load::request::{CheckOptions, Inputs, Options, Reading, Unreadable};
use crate::load::state::State;
use crate::ocm::check::{self, Change};
use crate::ocm::departures::Departures;
use crate::ocm::view::{Look, View};
use crate::ocm::{plan, saved};
use crate::report::Command;

/// Adds what [`crate::ocm::check()`] needs to `inputs.state` and `options`.
pub async fn read_for_check(source: &dyn Source, inputs: &mut Inputs, options: &mut CheckOptions) -> Result<(), Error> {
    let version = source.version().await?;
    options.kube_version = options.kube_version.take().or(version);
    options.reading = Some(gather(source, inputs, options, |_| {}).await?.1);
    Ok(())
}

/// Does the same for `plan` and `validate`, if the change may bear on OCM. Call it once the rest has been read.
pub async fn read_for_plan(source: &dyn Source, inputs: &mut Inputs, options: &mut Options) -> Result<(), Error> {
    let leaving = inputs.leaving();
    if inputs.files.objects().iter().chain(leaving.objects()).any(|object| plan::may_bear_on_ocm(object)) {
        let mut ocm = plan::options_of(options);
        read_for_check(source, inputs, &mut ocm).await?;
        options.ocm = Some(ocm);
    }
    Ok(())
}

/// Adds to the state of a snapshot what a check of any stored resource, or of `inputs.files`, looks at.
pub async fn read_for_snapshot(source: &dyn Source, inputs: &mut Inputs, namespace: &str) -> Result<(), Error> {
    let kube_version = source.version().await?;
    let options = CheckOptions { kube_version, namespace: Some(namespace.into()), ..CheckOptions::default() };
    let (asked, reading) = gather(source, inputs, &options, check::look_ahead).await?;
    let unreadable: Vec<_> = reading.unreadable.into_iter().map(|it| (it.path, it.cause)).collect();
    let mut read: BTreeSet<_> = asked.iter().map(Look::path).collect();
    for (path, _) in &unreadable {
        read.remove(path);
    }
    let ocm = Some(OcmCoverage { kube_version: options.kube_version, read, unreadable });
    let coverage = Coverage::all_in(&inputs.state).ok().and_then(|mut all| all.pop()).unwrap_or_default();
    let header = Manifests::from_iter([Coverage { ocm, ..coverage }.to_object()]);
    inputs.state = [std::mem::take(&mut inputs.state), header].into_iter().collect();
    Ok(())
}

/// Runs the rules and `more`, and fetches what they looked for, until they look for nothing new.
async fn gather(
    source: &dyn Source,
    inputs: &mut Inputs,
    options: &CheckOptions,
    more: fn(&Change),
) -> Result<(BTreeSet<Look>, Reading), Error> {
    let (mut asked, mut reading) = (BTreeSet::new(), Reading::default());
    let namespace = options.namespace.as_deref();
    let deleted = inputs.leaving().or_in_namespace(first_namespace([namespace]));
    // What leaves the files may stay after all, and an applier may keep or drop the fields that a manifest leaves out.
    let (merged, replaced) = (State::default(), State::new(inputs.files.objects().iter().cloned()));
    let mut outcomes = vec![(&[][..], &merged), (&[][..], &replaced)];
    outcomes.extend((!deleted.objects().is_empty()).then_some((deleted.objects(), &merged)));
    loop {
        let mut looks = Vec::new();
        for (deleted, applied) in &outcomes {
            let view = View::of_change(inputs, namespace, Some(&reading));
            let view = view.losing(Departures::new(deleted, &[])).applied_as(applied);
            let change = Change { inputs, options, view: &view, mode: &Mode::ClientSide };
            // The check itself reports what is wrong with its options.
            check::evaluate(&change, Command::Plan).ok();
            more(&change);
            looks.extend(view.into_looks().into_iter().filter(|look| asked.insert(look.clone())));
        }
        if looks.is_empty() {
            return Ok((asked, reading));
        }
        let mut fetched = Vec::new();
        for (look, answer) in looks.iter().zip(try_join_all(looks.iter().map(|look| fetch(source, look))).await?) {
            match answer {
                Ok(objects) => fetched.extend(objects.into_iter().map(saved::kept)),
                Err(failure) => reading.unreadable.push(Unreadable { path: look.path(), cause: failure.message }),
            }
        }
        // What has been read already stays as it is, and is there once.
        let known = State::new(inputs.state.objects().iter().cloned());
        let new = State::new(fetched.into_iter().filter(|object| known.counterpart(object).is_none()));
        inputs.state = [std::mem::take(&mut inputs.state), new.all().iter().cloned().collect()].into_iter().collect();
    }
}

/// A type that is not served has no objects. Only a source that cannot answer at all ends the run.
async fn fetch(source: &dyn Source, look: &Look) -> Result<Result<Vec<Arc<Object>>, Failure>, Error> {
    let (of, namespace, name) = match look {
        Look::Get(address) if !address.is_one_object() => return Ok(Ok(Vec::new())),
        Look::Get(address) => {
            (address.of, address.of.is_namespaced.then_some(&*address.namespace), Some(&*address.name))
        }
        Look::List(of) => (*of, None, None),
    };
    let resource = of.resource();
    if !source.resources(&|group| group == of.group_kind().group).await?.contains(&resource) {
        return Ok(Ok(Vec::new()));
    }
    match source.find(Lookup { resource: &resource, namespace, labels: None, name }).await {
        Err(error @ Error::Unavailable(_)) => Err(error),
        found => Ok(found.map_err(Failure::from)),
    }
}
