//! The form of a report whose JSON has each long value once.

use std::collections::HashMap;

use super::{Replacer, SharedValue, lists_of};
use crate::base::error::Error;
use crate::report::Report;

impl Report {
    /// Moves the long values of changes to `values`. Only serialise the result: judging and wording need them in place.
    pub fn compact(&mut self) {
        let mut values = std::mem::take(&mut self.values);
        #[expect(clippy::mutable_key_type, reason = "all that changes in a value is the memory of its hash")]
        let mut indexes = HashMap::new();
        self.each_side(|value, index| {
            if let Some(value) = value.take_if(|value| value.is_long()) {
                *index = Some(*indexes.entry(value).or_insert_with_key(|value: &SharedValue| {
                    values.push(value.clone());
                    values.len() - 1
                }));
            }
        });
        self.values = values;
    }

    /// Undoes [`Self::compact`]. Fails if a change points past `values`.
    pub fn expand(&mut self) -> Result<(), Error> {
        let values = std::mem::take(&mut self.values);
        let mut is_whole = true;
        self.each_side(|value, index| {
            if let Some(index) = index.take() {
                *value = values.get(index).cloned();
                is_whole &= value.is_some();
            }
        });
        if is_whole { Ok(()) } else { Err(Error::BadInput("a change names a value that the report lacks".into())) }
    }

    /// In the order of the report, so that the indexes are the same on every run.
    fn each_side(&mut self, mut edit: impl FnMut(&mut Option<SharedValue>, &mut Option<usize>)) {
        let mut replacer = Replacer::default();
        for list in lists_of(&mut self.owners, &mut self.machines, &mut self.updates) {
            replacer.replace(list, |list| {
                list.edited(|changes| {
                    for change in changes {
                        edit(&mut change.from, &mut change.from_index);
                        edit(&mut change.to, &mut change.to_index);
                    }
                })
            });
        }
    }
}
