//! What every changed field of one object asks again. Each part is worked out when the first field needs it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};

use capi_check_schema::path::Lookup;
use serde_json::Value;

use super::operations::{Former, FormerOperations};
use super::writes::LastWrites;
use super::{Authorship, Hint};
use crate::load::model::{Operation, Patch};
use crate::topology::edited_line::{Edits, Spot};
use crate::topology::patches::Write;

#[derive(Default)]
pub(super) struct Tables<'o> {
    writes: OnceCell<[LastWrites<'o>; 2]>,
    changed_writes: [OnceCell<LastWrites<'o>>; 2],
    /// By the name of a patch that is off, the variables that decide so.
    switches: OnceCell<HashMap<&'o str, BTreeSet<&'o String>>>,
    classes: OnceCell<Option<[Lookup<'o>; 2]>>,
    /// By the name of their patch.
    operations: RefCell<HashMap<&'o str, FormerOperations<'o>>>,
    /// By the addresses of two values of the inputs.
    edits: RefCell<HashMap<[usize; 2], Edits>>,
}

impl<'o> Authorship<'o> {
    /// Before and after the change.
    fn traces(&self) -> [&'o [Write<'o>]; 2] {
        [self.previous.map_or(&[], |it| &it.trace.writes), &self.desired.trace.writes]
    }

    /// Before and after the change.
    pub fn writes(&self) -> &[LastWrites<'o>; 2] {
        self.tables.writes.get_or_init(|| self.traces().map(|writes| LastWrites::of(writes.iter())))
    }

    pub(super) fn lost_writes(&self) -> &LastWrites<'o> {
        let [old, new] = self.traces();
        self.tables.changed_writes[0].get_or_init(|| LastWrites::unlike(old, new))
    }

    pub(super) fn added_writes(&self) -> &LastWrites<'o> {
        let [old, new] = self.traces();
        self.tables.changed_writes[1].get_or_init(|| LastWrites::unlike(new, old))
    }

    /// The variables by which the patch is off after the change.
    pub(super) fn switches_of(&self, patch: &str) -> impl Iterator<Item = &String> {
        let switches = self.tables.switches.get_or_init(|| {
            let mut switches: HashMap<_, BTreeSet<_>> = HashMap::new();
            for (patch, reads) in &self.desired.trace.disabled {
                switches.entry(patch.name.as_str()).or_default().extend(reads);
            }
            switches
        });
        switches.get(patch).into_iter().flatten().copied()
    }

    /// Before and after the change.
    pub(super) fn classes(&self) -> Option<&[Lookup<'o>; 2]> {
        let both =
            || Some([self.reconcile.old?, self.reconcile.new].map(|it| Lookup::new(it.blueprint.stored.value())));
        self.tables.classes.get_or_init(both).as_ref()
    }

    /// `old` and `new` are the two versions of the operation's patch.
    pub(super) fn former_self(&self, old: &'o Patch, new: &'o Patch, operation: &'o Operation) -> Former<'o> {
        let mut known = self.tables.operations.borrow_mut();
        known.entry(&new.name).or_insert_with(|| FormerOperations::between(old, new)).of(operation)
    }

    /// See [`Edits::closest_to`].
    pub(super) fn edited_line(&self, old: &'o Value, new: &'o Value, hint: Hint) -> Option<Spot> {
        let mut known = self.tables.edits.borrow_mut();
        let key = [old, new].map(|value| std::ptr::from_ref(value).addr());
        known.entry(key).or_insert_with(|| Edits::between(old, new)).closest_to(hint)
    }
}
