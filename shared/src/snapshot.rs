//! Saved states. A snapshot is a Kubernetes `List` whose first item says what was read, and in which format.

use capi_check_schema::withheld::Salt;
use rayon::prelude::*;

use crate::base::error::Error;
use crate::base::kinds::SNAPSHOT;
use crate::load::coverage::Coverage;
use crate::load::manifest::{Manifests, Object};
use crate::secrets::{Known, Withholder};

/// Whether these are the objects of a snapshot, of any format version.
pub fn is_snapshot(read: &Manifests) -> bool {
    read.faults().is_empty() && read.objects().first().is_some_and(|first| first.is(SNAPSHOT))
}

/// The text of a snapshot of a cluster's `state`, with every secret withheld. Each object has its own line.
///
/// `files` may hold classes that mark more variables as passwords. They are not saved.
pub fn text(state: &Manifests, files: &Manifests, salt: Salt) -> Result<String, Error> {
    let coverage = Coverage::all_in(state)?.pop().unwrap_or_default();
    let header = Coverage { salt: Some(salt.clone()), ..coverage }.to_object().json().into_owned();
    let known = Known::among([state, files]);
    let withholder = Withholder::for_objects(&known, salt);

    let mut objects: Vec<&Object> = state.objects().iter().map(|it| &**it).filter(|it| !it.is(SNAPSHOT)).collect();
    objects.par_sort_by_key(|&object| (object.group_kind(), object.namespace(), object.name()));
    let too_deep =
        |it: &Object| Error::BadInput(format!("{} {} is nested too deeply to be saved", it.kind(), it.name()));
    let lines = objects.into_par_iter().map(|object| withholder.stored_json(object).ok_or_else(|| too_deep(object)));
    let lines: Vec<_> = lines.collect::<Result<_, _>>()?;

    let start = ["{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n".into(), header.into()];
    let items = lines.into_iter().flat_map(|line| [",\n".into(), line]);
    Ok(start.into_iter().chain(items).chain(["\n]}\n".into()]).collect())
}
