//! What an extension wrote, and which edit gave it something new.

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::Authorship;
use crate::load::ask::Hook;
use crate::load::diff::{self, Difference};
use crate::load::extensions::config_in;
use crate::load::model::Patch;
use crate::report::{Cause, Change, Source};
use crate::topology::generate::Desired;
use crate::topology::inputs::Place;
use crate::topology::patches::Answered;

impl<'o> Authorship<'o> {
    /// The extension that writes something else than before at `path` of the template.
    pub(super) fn changed_answer(&self, path: &FieldPath) -> Option<Cause> {
        let (new, old) = (&self.desired.trace.answered[..], self.previous.map_or(&[][..], |it| &it.trace.answered));
        let differing = |ours: &'o [Answered<'o>], theirs: &[Answered]| {
            let is_theirs = |write: &Difference| theirs.iter().flat_map(|it| &*it.writes).any(|it| is_like(it, write));
            ours.iter().rfind(|it| it.writes.iter().any(|write| meets(&write.path, path) && !is_theirs(write)))
        };
        Some(self.cause_in(differing(new, old).or_else(|| differing(old, new))?.patch))
    }

    /// The last external patch to write at `path` of the template, whether or not that is new.
    pub fn answer_at(&self, path: &FieldPath) -> Option<&'o Patch> {
        let mut answered = self.desired.trace.answered.iter();
        Some(answered.rfind(|it| it.writes.iter().any(|write| write.path.overlaps(path)))?.patch)
    }

    pub(super) fn cause_in(&self, patch: &Patch) -> Cause {
        let causes: Vec<_> = self.edits_of(patch).into_iter().filter_map(|edit| edit.cause).collect();
        let mut variables: Vec<_> = causes.iter().flat_map(|cause| cause.variables.clone()).collect();
        variables.dedup();
        Cause {
            patch: Some(patch.name.clone()),
            extension: patch.handler(Hook::GeneratePatches).map(String::from),
            variables,
            source: causes.into_iter().find_map(|cause| cause.source),
            ..Cause::default()
        }
    }

    /// How what the extension is given differs from before, apart from the template. Each edit has its line.
    pub fn edits_of(&self, patch: &Patch) -> Vec<Change> {
        let [old, new] = [self.previous, Some(self.desired)].map(|it| it.map_or(&Value::Null, |it| given(it, patch)));
        let in_class = FieldPath::of("spec.patches").key(&patch.name);
        let class_edit = |path: &FieldPath| self.class_choice().or_else(|| self.edited(&Place::Class(path.clone())));
        let in_patch = diff::between(&old["patch"], &new["patch"]).into_iter().map(|it| within(&in_class, it));
        let mut edits: Vec<_> = in_patch.map(|it| change(class_edit(&it.path), None, it)).collect();
        if old.is_null() || new.is_null() {
            return edits;
        }
        for (name, _) in keys_that_differ(&old["variables"], &new["variables"]) {
            let path = FieldPath::of("spec.topology.variables").key(name);
            let difference = Difference::new(path, &old["variables"][name], &new["variables"][name]);
            edits.push(change(self.variable_edit(name, &String::new), Some(name.into()), difference));
        }
        for difference in diff::between(&old["builtins"], &new["builtins"]) {
            let difference = within(&FieldPath::of("builtin"), difference);
            let read = difference.path.to_string();
            let source = self.variable_edit(&read, &String::new);
            // One edit, such as that of the version, shows in several builtins.
            if !edits.iter().any(|edit| edit.cause.as_ref().is_some_and(|cause| cause.source == source)) {
                edits.push(change(source, Some(read), difference));
            }
        }
        for (name, circumstances) in keys_that_differ(&old["extensions"], &new["extensions"]) {
            let config = config_in(self.reconcile.states.after, name).filter(|it| self.reconcile.states.is_edited(it));
            for difference in diff::between(&old["extensions"][name]["settings"], &circumstances["settings"]) {
                let difference = within(&FieldPath::of("spec.settings"), difference);
                let source = config.and_then(|config| self.reconcile.controller.locator.find(config, &difference.path));
                edits.push(change(source, None, difference));
            }
        }
        edits
    }
}

fn given<'d>(object: &'d Desired, patch: &Patch) -> &'d Value {
    let asked = object.trace.answered.iter().map(|it| (it.patch, &it.given));
    let mut all = asked.chain(object.trace.calls.iter().map(|(patch, given)| (*patch, given)));
    all.find(|(other, _)| other.name == patch.name).map_or(&Value::Null, |(_, given)| given)
}

/// Each with its new value.
fn keys_that_differ<'v>(old: &'v Value, new: &'v Value) -> Vec<(&'v str, &'v Value)> {
    let keys = |map: &'v Value| map.as_object().into_iter().flat_map(|map| map.keys());
    let all = keys(new).chain(keys(old).filter(|key| new.get(key).is_none()));
    all.filter(|key| !diff::equal(&old[key], &new[key])).map(|key| (key.as_str(), &new[key])).collect()
}

fn within(parent: &FieldPath, difference: Difference) -> Difference {
    Difference { path: parent.join(&difference.path), ..difference }
}

fn change(source: Option<Source>, variable: Option<String>, difference: Difference) -> Change {
    Change {
        cause: Cause { source, variables: Vec::from_iter(variable), ..Cause::default() }.if_known(),
        ..difference.into()
    }
}

/// The list that a path leads into, since items shift.
fn up_to_an_index(path: &FieldPath) -> FieldPath {
    path.steps().iter().take_while(|step| !matches!(step, Step::Index(_))).cloned().collect()
}

fn meets(written: &FieldPath, path: &FieldPath) -> bool {
    up_to_an_index(written).overlaps(&up_to_an_index(path))
}

fn is_like(one: &Difference, other: &Difference) -> bool {
    one.to == other.to && up_to_an_index(&one.path) == up_to_an_index(&other.path)
}
