//! Objects of Flux and Argo CD whose output may change.

use std::collections::{HashMap, HashSet};

use super::change::{Change, Key, Namesakes, gap};
use crate::load::gitops::{ApplierKind, Reference, read_by, revisions, without_pacing};
use crate::load::manifest::Object;
use crate::report::NotRendered;

/// The appliers and all that they lead to, each with what names it.
pub(super) struct Reach<'a>(HashMap<Key<'a>, Vec<Key<'a>>>);

pub(super) fn changed(change: &Change, reach: &Reach) -> Vec<NotRendered> {
    let readers = reach.readers_of_changes(change);
    let gap_of = |(key, namesakes): (&Key, &Namesakes)| {
        let Namesakes { new, old, deleted, .. } = namesakes;
        let gap_at = |applier: &Object, what: &str| {
            let spec = without_pacing(applier.spec());
            let read = read_by(&spec, |reference| change.latest(reference, applier.namespace()));
            let at = revisions(&spec, &read).map(|revisions| format!("at {revisions} ")).unwrap_or_default();
            gap(applier, &format!("{at}{what}"))
        };
        if let Some(applier) = deleted.first() {
            return vec![gap(applier, "is deleted, and what it applied was not rendered")];
        }
        let each = |appliers: &[&Object], what| appliers.iter().map(|applier| gap_at(applier, what)).collect();
        if !new.is_empty() && change.inputs.past().is_none() {
            return each(new, "renders manifests that were not read");
        }
        match namesakes.changed() {
            // One that is new makes objects, and takes none away.
            _ if old.is_empty() => Vec::new(),
            Some(applier) if new.is_empty() => vec![gap(applier, "is removed, and what it applied was not rendered")],
            Some(_) => each(new, "changes, and was not rendered"),
            None if readers.contains(key) => {
                each(if new.is_empty() { old } else { new }, "reads an object that changes, and was not rendered")
            }
            None => Vec::new(),
        }
    };
    change.objects.iter().filter(|(_, namesakes)| is_applier(namesakes)).flat_map(gap_of).collect()
}

fn is_applier(namesakes: &Namesakes) -> bool {
    namesakes.all().any(|object| ApplierKind::of(object).is_some())
}

impl<'a> Reach<'a> {
    /// By the references of every version of each object.
    pub fn of(change: &Change<'a>) -> Self {
        let appliers = change.objects.iter().filter(|(_, namesakes)| is_applier(namesakes));
        let mut unread: Vec<_> = appliers.map(|(key, _)| *key).collect();
        let mut named_by: HashMap<Key, Vec<Key>> = unread.iter().map(|key| (*key, Vec::new())).collect();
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
        Self(named_by)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key<'a>> {
        self.0.keys()
    }

    /// What names an object that changes, however indirectly.
    fn readers_of_changes(&self, change: &Change<'a>) -> HashSet<Key<'a>> {
        let mut reached: Vec<_> = self.keys().filter(|key| change.objects[key].changed().is_some()).collect();
        let mut readers = HashSet::new();
        while let Some(key) = reached.pop() {
            reached.extend(self.0[key].iter().filter(|reader| readers.insert(**reader)));
        }
        readers
    }
}
