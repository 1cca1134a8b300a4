//! The patches' writes to one object, found by place.

use std::collections::HashMap;

use capi_check_schema::path::{ByPath, FieldPath, Step};

use crate::load::value_set::ValueSet;
use crate::topology::patches::Write;

/// Some of a trace's writes, the last first.
pub(in crate::topology) struct LastWrites<'o>(ByPath<&'o Write<'o>>);

impl<'o> LastWrites<'o> {
    pub fn of(writes: impl DoubleEndedIterator<Item = &'o Write<'o>>) -> Self {
        Self(writes.rev().map(|write| (write.path.clone(), write)).collect())
    }

    /// Those of `writes` that put what none of `others` does, by the same patch and pointer.
    pub fn unlike(writes: &'o [Write<'o>], others: &'o [Write<'o>]) -> Self {
        let mut values: HashMap<_, ValueSet> = HashMap::new();
        let key = |write: &'o Write| (&write.patch.name, &write.operation.pointer);
        others.iter().for_each(|other| values.entry(key(other)).or_default().insert(&other.value));
        Self::of(writes.iter().filter(|write| !values.get(&key(write)).is_some_and(|it| it.contains(&write.value))))
    }

    /// The last to reach `path`.
    pub fn at(&self, path: &FieldPath) -> Option<&'o Write<'o>> {
        self.0.first_overlapping(path).copied()
    }

    /// The last to reach `path`, or else the list that it is in, since items shift.
    pub fn near(&self, path: &FieldPath) -> Option<&'o Write<'o>> {
        let list = || path.steps().iter().take_while(|step| !matches!(step, Step::Index(_))).cloned().collect();
        self.at(path).or_else(|| self.at(&list()))
    }
}
