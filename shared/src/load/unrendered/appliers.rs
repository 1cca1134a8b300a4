//! Objects of Flux and Argo CD whose output may change.

use std::collections::{HashMap, HashSet};

use super::change::{Change, Key, Namesakes, gap};
use crate::load::gitops::{ApplierKind, Reference, without_pacing};
use crate::report::NotRendered;

pub(super) fn changed(change: &Change) -> Vec<NotRendered> {
    let is_applier = |namesakes: &Namesakes| namesakes.all().any(|object| ApplierKind::of(object).is_some());
    let appliers: Vec<_> = change.objects.iter().filter(|(_, namesakes)| is_applier(namesakes)).collect();
    let readers = readers_of_changes(change, appliers.iter().map(|(key, _)| **key).collect());
    let gap_of = |(key, namesakes): (&Key, &Namesakes)| {
        let Namesakes { new, old, deleted, .. } = namesakes;
        if let Some(applier) = deleted.first() {
            return Some(gap(applier, "is deleted, and what it applied was not rendered"));
        }
        if let Some(applier) = new.first().filter(|_| change.inputs.past().is_none()) {
            return Some(gap(applier, "renders manifests that were not read"));
        }
        // One that is new makes objects, and takes none away.
        let running = old.first()?;
        match namesakes.changed() {
            Some(applier) if new.is_empty() => Some(gap(applier, "is removed, and what it applied was not rendered")),
            Some(applier) => Some(gap(applier, "changes, and was not rendered")),
            None if readers.contains(key) => {
                Some(gap(new.first().unwrap_or(running), "reads an object that changes, and was not rendered"))
            }
            None => None,
        }
    };
    appliers.into_iter().filter_map(gap_of).collect()
}

/// What names an object that changes, however indirectly: a HelmRelease may name a chart, which names its repository.
fn readers_of_changes<'a>(change: &Change<'a>, appliers: Vec<Key<'a>>) -> HashSet<Key<'a>> {
    let mut named_by: HashMap<Key, Vec<Key>> = appliers.iter().map(|key| (*key, Vec::new())).collect();
    let mut unread = appliers;
    while let Some(reader) = unread.pop() {
        let specs = change.objects[&reader].all().map(|object| without_pacing(object.spec()));
        for reference in specs.flat_map(|spec| Reference::all_in(&spec)) {
            let Some(named) = change.key_of(&reference) else { continue };
            if !named_by.contains_key(&named) {
                unread.push(named);
            }
            named_by.entry(named).or_default().push(reader);
        }
    }
    let mut reached: Vec<_> = named_by.keys().filter(|key| change.objects[key].changed().is_some()).collect();
    let mut readers = HashSet::new();
    while let Some(key) = reached.pop() {
        reached.extend(named_by[key].iter().filter(|reader| readers.insert(**reader)));
    }
    readers
}
