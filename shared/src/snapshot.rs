//! Saved states. A snapshot is a Kubernetes `List` whose first item says what was read, and in which format.

use capi_check_schema::withheld::Salt;
use rayon::prelude::*;

use crate::base::error::Error;
use crate::base::kinds::SNAPSHOT;
use crate::load::ask::{Answer, Question, Request};
use crate::load::coverage::Coverage;
use crate::load::manifest::{Manifests, Object};
use crate::load::state::State;
use crate::secrets::{Known, Withholder};

/// Whether these are the objects of a snapshot, of any format version.
pub fn is_snapshot(read: &Manifests) -> bool {
    read.faults().is_empty() && read.objects().first().is_some_and(|first| first.is(SNAPSHOT))
}

/// The text of a snapshot of a cluster's `state`, with every secret withheld. Each object has its own line.
///
/// `files` may hold classes that mark more variables as passwords. They are not saved. Of `heard`, what extensions
/// have answered is.
pub fn text(state: &Manifests, files: &Manifests, heard: &[(Question, Answer)], salt: Salt) -> Result<String, Error> {
    let coverage = Coverage::all_in(state)?.pop().unwrap_or_default();
    let header = Coverage { salt: Some(salt.clone()), ..coverage }.to_object().json().into_owned();
    let known = Known::among([state, files]).with_discovered(heard.iter().map(|(_, answer)| answer));
    let withholder = Withholder::for_objects(&known, salt);

    let mut objects: Vec<&Object> = state.objects().iter().map(|it| &**it).filter(|it| !it.is(SNAPSHOT)).collect();
    objects.par_sort_by_key(|&object| (object.group_kind(), object.namespace(), object.name()));
    let too_deep =
        |it: &Object| Error::BadInput(format!("{} {} is nested too deeply to be saved", it.kind(), it.name()));
    let lines = objects.into_par_iter().map(|object| withholder.stored_json(object).ok_or_else(|| too_deep(object)));
    let mut lines: Vec<_> = lines.collect::<Result<_, _>>()?;
    if !heard.is_empty() {
        lines.extend(
            answers(&withholder, &State::new(state.objects().iter().cloned()), heard).into_iter().map(Into::into),
        );
    }

    let start = ["{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n".into(), header.into()];
    let items = lines.into_iter().flat_map(|line| [",\n".into(), line]);
    Ok(start.into_iter().chain(items).chain(["\n]}\n".into()]).collect())
}

fn answers(withholder: &Withholder, state: &State, heard: &[(Question, Answer)]) -> Vec<String> {
    let line = |(question, answer): &(Question, Answer)| match (&question.request, answer) {
        (Request::Hook(call), Answer::Given(answer)) => {
            Some(withholder.saved_answer(state, question, call, answer)?.to_json())
        }
        _ => None,
    };
    let mut lines: Vec<_> = heard.par_iter().filter_map(line).collect();
    lines.sort();
    lines
}
