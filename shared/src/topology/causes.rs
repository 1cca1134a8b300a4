//! Who wrote a field of a generated object, and which line of the manifests made it change.

mod external;
mod operations;
mod tables;
mod writes;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use parking_lot::Mutex;
use serde_json::Value;

use super::edited_line::Spot;
use super::generate::Desired;
use super::inputs::{Place, TopologyInputs};
use super::patches::Write;
use super::reconcile::Reconcile;
use super::role::Group;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::api::convert::{self, ApiVersion};
use crate::load::diff;
use crate::load::manifest::Object;
use crate::load::model::{Operation, Patch};
use crate::report::{Cause, Source};
use operations::Former;
use tables::Tables;

pub(super) use writes::LastWrites;

/// One generated object, as the inputs after and before the change give it.
pub(super) struct Authorship<'o> {
    pub reconcile: &'o Reconcile<'o>,
    pub group: Group<'o>,
    pub desired: &'o Desired<'o>,
    pub previous: Option<&'o Desired<'o>>,
    tables: Tables<'o>,
}

/// Finds each place in a class or a template once, however many Clusters point at it.
#[derive(Default)]
pub(super) struct Locator {
    /// By the address of the object, which the states keep alive.
    found: Mutex<HashMap<(usize, Spot), Option<Source>>>,
}

impl Locator {
    pub fn find(&self, object: &Arc<Object>, path: &FieldPath) -> Option<Source> {
        self.find_spot(object, (path.clone(), None))
    }

    fn find_spot(&self, object: &Arc<Object>, spot: Spot) -> Option<Source> {
        let mut found = self.found.lock();
        found.entry((Arc::as_ptr(object).addr(), spot)).or_insert_with_key(|(_, spot)| locate(object, spot)).clone()
    }
}

impl<'o> Authorship<'o> {
    pub fn new(
        reconcile: &'o Reconcile<'o>,
        group: Group<'o>,
        desired: &'o Desired<'o>,
        previous: Option<&'o Desired<'o>>,
    ) -> Self {
        Self { reconcile, group, desired, previous, tables: Tables::default() }
    }

    /// Why the field at `path` of the stored object is not as it was.
    pub fn cause_of(&self, path: &FieldPath) -> Cause {
        let path = self.in_desired_version(path);
        if let Some(place) = self.desired.setter_of(&path).or_else(|| self.previous?.setter_of(&path)) {
            return Cause { source: self.edited(place).or_else(|| self.class_choice()), ..Cause::default() };
        }
        let in_template = self.desired.path_in_template(&path);
        let template = self.template_name();
        if let Some(cause) = self.changed_answer(&in_template) {
            let source = cause.source.clone().or_else(|| self.changed_write(&in_template)?.source);
            return Cause { template, source: source.or_else(|| self.template_edit(&in_template)), ..cause };
        }
        if let Some(cause) = self.changed_write(&in_template) {
            return Cause { template, ..cause };
        }
        let source = self.template_edit(&in_template);
        let last_asked = self.desired.trace.answered.last().map(|it| it.patch).filter(|_| source.is_none());
        match self.answer_at(&in_template).or(last_asked) {
            // Another build of the extension has answered for both sides.
            Some(patch) if self.reconcile.tries_a_build() => Cause { template, ..self.cause_in(patch) },
            _ => Cause { template, source, ..Cause::default() },
        }
    }

    /// The last to write the field at `path` of the desired object, whether or not that is new.
    pub fn author_of(&self, path: &FieldPath) -> (Option<&'o Write<'o>>, Option<Source>) {
        let (TopologyInputs { blueprint, cluster }, locator) = (self.reconcile.new, &self.reconcile.controller.locator);
        let in_template = self.desired.path_in_template(path);
        let [_, writes] = self.writes();
        match (self.desired.setter_of(path), writes.near(&in_template)) {
            (Some(Place::Cluster(place)), _) => (None, cluster.object.locate(place)),
            (Some(Place::Class(place)), _) => (None, locator.find(&blueprint.object, place)),
            (None, Some(write)) => (Some(write), locator.find(&blueprint.object, &write.operation.path)),
            (None, None) => (None, self.desired.template.and_then(|it| locator.find(&it.object, &in_template))),
        }
    }

    /// A template may be written in an older API version than the one that its object is stored in.
    pub fn in_desired_version(&self, path: &FieldPath) -> FieldPath {
        let api_version = self.desired.value.str_at("apiVersion");
        let kind = Kind::of(api_version, self.desired.value.str_at("kind"));
        let stored = ApiVersion::stored_by(self.reconcile.states.installation.release_for(kind.group));
        let is_older = ApiVersion::of(api_version).is_some_and(|version| version < stored);
        if is_older { convert::path_in_v1beta1(kind, path) } else { path.clone() }
    }

    fn template_name(&self) -> Option<String> {
        self.desired.template.map(|it| format!("{}/{}", it.reference.kind, it.reference.name))
    }

    fn changed_write(&self, path: &FieldPath) -> Option<Cause> {
        let added = self.added_writes().near(path);
        let write = added.or_else(|| self.lost_writes().near(path))?;
        let name = &write.patch.name;

        let reads = write.reads.iter().chain(self.switches_of(name));
        let changed: BTreeSet<_> = reads.filter(|read| self.has_changed(read)).cloned().collect();
        let class = self.reconcile.new.blueprint.class();
        let hint = || {
            let value = path.strip_prefix(&write.path).and_then(|rest| rest.get(&write.value)).unwrap_or(&write.value);
            format!("{path} {value}")
        };
        let in_class = || match class.patches.first_named(name) {
            Some(patch) => self.patch_edit(patch, added.map(|write| write.operation), &hint),
            None => self.edited(&Place::Class(FieldPath::of("spec.patches"))),
        };
        let source = (changed.iter().find_map(|read| self.variable_edit(read, &hint)))
            .or_else(|| self.class_choice())
            .or_else(in_class);
        Some(Cause { patch: Some(name.clone()), variables: changed.into_iter().collect(), source, ..Cause::default() })
    }

    /// The edited line of the operation that now writes the field, or else of the rest of its patch.
    fn patch_edit(&self, patch: &'o Patch, operation: Option<&'o Operation>, hint: Hint) -> Option<Source> {
        let whole = || self.edited(&Place::Class(operation.map_or(&patch.path, |it| &it.path).clone()));
        let old = self.reconcile.old.and_then(|old| old.blueprint.class().patches.first_named(&patch.name));
        let Some(old) = old else { return whole() };
        let Some(operation) = operation else { return self.class_edit(&old.path, &patch.path, hint).or_else(whole) };
        let edit = match self.former_self(old, patch, operation) {
            Former::Same => self.class_edit(&old.path, &patch.path, hint),
            Former::Edited(former) => self.class_edit(&former.path, &operation.path, hint),
            Former::Absent => None,
        };
        edit.or_else(whole)
    }

    /// Where the part of the class at `new` differs from that of the former class at `old`.
    fn class_edit(&self, old: &FieldPath, new: &FieldPath, hint: Hint) -> Option<Source> {
        let [before, after] = self.classes()?;
        let object = Some(&self.reconcile.new.blueprint.object).filter(|it| self.reconcile.states.is_edited(it))?;
        let (below, offset) = self.edited_line(before.get(old)?, after.get(new)?, hint)?;
        self.reconcile.controller.locator.find_spot(object, (new.join(&below), offset))
    }

    fn has_changed(&self, read: &str) -> bool {
        let Some((old, previous)) = self.reconcile.old.zip(self.previous) else { return false };
        let value = |inputs: &'o TopologyInputs, generated: &'o Desired| match read.strip_prefix("builtin.") {
            Some(field) => generated.builtins.at(field),
            None => inputs.cluster.variable(self.group, read).map_or(&Value::Null, |variable| &variable.value),
        };
        !diff::equal(value(old, previous), value(self.reconcile.new, self.desired))
    }

    fn variable_edit(&self, read: &str, hint: Hint) -> Option<Source> {
        let cluster = &self.reconcile.new.cluster;
        if read.starts_with("builtin.") {
            let entry = cluster.worker(self.group).map_or(&cluster.topology.control_plane.path, |worker| &worker.path);
            let place = match read.rsplit('.').next() {
                Some("version") => FieldPath::of("spec.topology.version"),
                Some("replicas") => entry.field("replicas"),
                _ if read.starts_with("builtin.cluster.") => FieldPath::of("spec"),
                _ => entry.clone(),
            };
            return self.edited(&Place::Cluster(place));
        }
        let variable = cluster.variable(self.group, read);
        let value = variable.map_or_else(|| FieldPath::of("spec.topology.variables"), |it| it.path.field("value"));
        let inside = || {
            let old = self.reconcile.old?.cluster.variable(self.group, read)?;
            let (below, offset) = self.edited_line(&old.value, &variable?.value, hint)?;
            locate(&cluster.object, &(value.join(&below), offset))
        };
        if self.reconcile.states.is_edited(&cluster.object) {
            return inside().or_else(|| cluster.object.locate(&value));
        }
        let definition = FieldPath::of("spec.variables").key(read);
        self.class_edit(&definition, &definition, hint).or_else(|| self.edited(&Place::Class(definition.clone())))
    }

    fn template_edit(&self, path: &FieldPath) -> Option<Source> {
        let Some(template) = self.desired.template else { return self.class_choice() };
        let controller = self.reconcile.controller;
        let spot = || {
            let old = path.get(&self.previous?.template?.value)?;
            let (below, offset) = self.edited_line(old, path.get(&template.value)?, &String::new)?;
            Some((path.join(&below), offset))
        };
        let line = (self.reconcile.states.is_edited(&template.object))
            .then(|| controller.locator.find_spot(&template.object, spot().unwrap_or_else(|| (path.clone(), None))));
        (line.flatten().or_else(|| self.class_choice()))
            .or_else(|| self.edited(&Place::Class(template.reference.path.field("name"))))
    }

    /// The line of the Cluster that moves the group to another class or worker class.
    fn class_choice(&self) -> Option<Source> {
        let (old, new) = (self.reconcile.old_cluster?, &self.reconcile.new.cluster);
        if old.class_key() != new.class_key() {
            return self.edited(&Place::Cluster(new.topology.class_path.clone()));
        }
        let worker = new.worker(self.group).filter(|_| old.target(self.group) != new.target(self.group))?;
        self.edited(&Place::Cluster(worker.path.field("class")))
    }

    /// The place's line, if the change edits the object that holds it.
    fn edited(&self, place: &Place) -> Option<Source> {
        let (TopologyInputs { blueprint, cluster }, states) = (self.reconcile.new, self.reconcile.states);
        match place {
            Place::Cluster(path) if states.is_edited(&cluster.object) => cluster.object.locate(path),
            Place::Class(path) if states.is_edited(&blueprint.object) => {
                self.reconcile.controller.locator.find(&blueprint.object, path)
            }
            _ => None,
        }
    }
}

/// Gives the changed field's path and value, by which one of several edits is chosen.
type Hint<'h> = &'h dyn Fn() -> String;

fn locate(object: &Object, (path, offset): &Spot) -> Option<Source> {
    offset.and_then(|offset| object.locate_within(path, offset)).or_else(|| object.locate(path))
}
