//! An object that the states, or the base, give more than once.

use std::collections::HashMap;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use capi_check_schema::withheld::holds_withheld;
use serde_json::Value;

use crate::base::error::Error;
use crate::base::json::Json;
use crate::base::kinds::SNAPSHOT;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::codes::scope::AMBIGUOUS_BASE;
use crate::report::{Effect, Finding};

/// One state from several. Copies may differ only in what controllers report, and then the newer counts.
/// Also says whether they did.
pub(super) fn merge_states(objects: Vec<Arc<Object>>) -> Result<(State, bool), Error> {
    let state = State::new(objects.iter().cloned());
    let mut newest: HashMap<*const Object, &Arc<Object>> = HashMap::new();
    let mut has_drifted = false;
    for (copy, kept) in superseded(&objects, &state).filter(|(copy, _)| !copy.is(SNAPSHOT)) {
        let best = newest.entry(Arc::as_ptr(kept)).or_insert(kept);
        let [ours, theirs] = [copy, *best].map(|object| Revision::of(object));
        if !ours.agrees_with(&theirs) {
            return Err(Error::BadInput(format!(
                "the states disagree on {} {}: {} and {}\nGive one state, or several of the same moment.",
                copy.kind(),
                copy.name(),
                place(copy),
                place(best),
            )));
        }
        has_drifted |= !diff::equal(&ours.status, &theirs.status);
        if ours.number > theirs.number {
            *best = copy;
        }
    }
    Ok((state.with(newest.into_values().cloned()), has_drifted))
}

/// A past commit cannot be mended, so this is no error.
pub(super) fn ambiguous(base: &[Arc<Object>], merged: &State) -> Vec<Finding> {
    let differing = superseded(base, merged).filter(|(copy, kept)| {
        let kind = copy.group_kind();
        (kind.is_cluster_api() || kind.is_ocm()) && !diff::equal(&copy.parse_intent(), &kept.parse_intent())
    });
    let finding = |(copy, kept): (&Arc<Object>, &Arc<Object>)| {
        let name = FieldPath::of("metadata.name");
        let message = format!("the base gives {} {} twice, with different content", copy.kind(), copy.name());
        let issue = FieldError::new(&AMBIGUOUS_BASE, name.clone(), message).related(name, "the other one");
        let effects: &[Effect] = if copy.group_kind().is_ocm() { &Effect::ALL } else { &[] };
        issue.causing(effects).between(copy, Some(kept)).into_blind_spot()
    };
    differing.map(finding).collect()
}

/// Each of `objects` that `merged` has another copy of, with that copy.
fn superseded<'a>(
    objects: &'a [Arc<Object>],
    merged: &'a State,
) -> impl Iterator<Item = (&'a Arc<Object>, &'a Arc<Object>)> {
    let candidates = if merged.all().len() < objects.len() { objects } else { &[] };
    let named = candidates.iter().filter(|copy| !copy.name().is_empty());
    named.filter_map(|copy| Some((copy, merged.counterpart(copy).filter(|kept| !Arc::ptr_eq(kept, copy))?)))
}

struct Revision {
    /// The `resourceVersion`, which grows with each write.
    number: Option<u64>,
    uid: Value,
    intent: Value,
    status: Value,
}

impl Revision {
    fn of(object: &Object) -> Self {
        let mut intent = object.parse_intent();
        let mut take = |path| intent.take_at(path).unwrap_or_default();
        let (number, uid) = (take("metadata.resourceVersion"), take("metadata.uid"));
        take("metadata.generation");
        Self { number: number.as_str().and_then(|text| text.parse().ok()), uid, intent, status: object.status() }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        if self.uid != other.uid && !self.uid.is_null() && !other.uid.is_null() {
            return false;
        }
        let order = self.number.zip(other.number).map(|(ours, theirs)| ours.cmp(&theirs));
        if diff::equal(&self.intent, &other.intent) {
            return order.is_some() || diff::equal(&self.status, &other.status);
        }
        // One revision reads differently in two API versions, and under the salts of two snapshots.
        let reads_differently = self.intent["apiVersion"] != other.intent["apiVersion"]
            || holds_withheld(&self.intent)
            || holds_withheld(&other.intent);
        reads_differently && order.is_some_and(|order| order.is_eq())
    }
}

/// The file and line of an object, or its file alone when it is a snapshot's.
pub(super) fn place(object: &Object) -> String {
    let source = object.locate(&FieldPath::of("metadata.name"));
    source.map_or_else(|| object.file_name().into(), |source| format!("{}:{}", source.file, source.line))
}
