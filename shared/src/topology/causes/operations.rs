//! Which operation of a patch's former version each of its operations was.

use std::collections::{HashMap, HashSet};

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::load::model::{Op, Operation, Patch};

/// An operation's pointer, and its value, variable and template.
type Content<'o> = (&'o str, &'o Option<Value>, &'o Option<String>, &'o Option<String>);

pub(super) enum Former<'o> {
    Same,
    Edited(&'o Operation),
    Absent,
}

#[derive(Default)]
pub(super) struct FormerOperations<'o> {
    all: HashSet<(Op, Content<'o>)>,
    /// By their place in the class, each with whether the patch no longer has it anywhere.
    by_place: HashMap<&'o FieldPath, (&'o Operation, bool)>,
    /// Several operations may append to one list: the former self of one is among those that are gone.
    first_gone: HashMap<&'o str, &'o Operation>,
}

impl<'o> FormerOperations<'o> {
    pub fn between(old: &'o Patch, new: &'o Patch) -> Self {
        let operations = |patch: &'o Patch| patch.definitions.iter().flat_map(|it| &it.json_patches);
        let present: HashSet<_> = operations(new).map(content).collect();
        let mut former = Self::default();
        for operation in operations(old) {
            let is_gone = !present.contains(&content(operation));
            former.all.insert((operation.op, content(operation)));
            former.by_place.insert(&operation.path, (operation, is_gone));
            if is_gone {
                former.first_gone.entry(&operation.pointer).or_insert(operation);
            }
        }
        former
    }

    pub fn of(&self, operation: &'o Operation) -> Former<'o> {
        let own = (operation.op, content(operation));
        let in_place = self.by_place.get(&operation.path).copied().filter(|(it, _)| it.pointer == operation.pointer);
        let edited = match in_place {
            Some((old, true)) if (old.op, content(old)) != own => Some(old),
            _ if self.all.contains(&own) => return Former::Same,
            _ => self.first_gone.get(operation.pointer.as_str()).copied().or(in_place.map(|(old, _)| old)),
        };
        edited.map_or(Former::Absent, Former::Edited)
    }
}

fn content(operation: &Operation) -> Content<'_> {
    (&operation.pointer, &operation.value, &operation.variable, &operation.template)
}
