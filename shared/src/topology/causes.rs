//! Who wrote a field of a generated object, and which line of the manifests made it change.

mod external;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use capi_check_schema::path::{FieldPath, Step};
use parking_lot::Mutex;
use serde_json::Value;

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
use crate::report::{Cause, Source};

/// One generated object, as the inputs after and before the change give it.
#[derive(Clone, Copy)]
pub(super) struct Authorship<'o> {
    pub reconcile: &'o Reconcile<'o>,
    pub group: Group<'o>,
    pub desired: &'o Desired<'o>,
    pub previous: Option<&'o Desired<'o>>,
}

/// Finds each place in a class or a template once, however many Clusters point at it.
#[derive(Default)]
pub(super) struct Locator {
    /// By the address of the object, which the states keep alive.
    found: Mutex<HashMap<(usize, FieldPath), Option<Source>>>,
}

impl Locator {
    pub fn find(&self, object: &Arc<Object>, path: &FieldPath) -> Option<Source> {
        let mut found = self.found.lock();
        found.entry((Arc::as_ptr(object).addr(), path.clone())).or_insert_with(|| object.locate(path)).clone()
    }
}

impl<'o> Authorship<'o> {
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
        match (self.desired.setter_of(path), last_write(&self.desired.trace.writes, &in_template, |_| true)) {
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
        let (new, old) = (&self.desired.trace.writes, self.previous.map_or(&[][..], |it| &it.trace.writes));
        let added = last_write(new, path, |write| !old.iter().any(|old| old.is_like(write)));
        let write = added.or_else(|| last_write(old, path, |write| !new.iter().any(|new| new.is_like(write))))?;
        let name = &write.patch.name;

        let mut reads = write.reads.clone();
        let switched_off = self.desired.trace.disabled.iter().filter(|(patch, _)| patch.name == *name);
        reads.extend(switched_off.flat_map(|(_, reads)| reads.iter().cloned()));
        let changed: BTreeSet<_> = reads.iter().filter(|read| self.has_changed(read)).cloned().collect();
        let class = self.reconcile.new.blueprint.class();
        let in_class = match (added, class.patches.iter().find(|patch| patch.name == *name)) {
            (Some(write), _) => write.operation.path.clone(),
            (None, Some(patch)) => patch.path.clone(),
            (None, None) => FieldPath::of("spec.patches"),
        };
        let source = (changed.iter().find_map(|read| self.variable_edit(read)))
            .or_else(|| self.class_choice())
            .or_else(|| self.edited(&Place::Class(in_class)));
        let variables = if changed.is_empty() { reads } else { changed }.into_iter().collect();
        Some(Cause { patch: Some(name.clone()), variables, source, ..Cause::default() })
    }

    fn has_changed(&self, read: &str) -> bool {
        let Some((old, previous)) = self.reconcile.old.zip(self.previous) else { return false };
        let value = |inputs: &'o TopologyInputs, generated: &'o Desired| match read.strip_prefix("builtin.") {
            Some(field) => generated.builtins.at(field),
            None => inputs.cluster.variable(self.group, read).map_or(&Value::Null, |variable| &variable.value),
        };
        !diff::equal(value(old, previous), value(self.reconcile.new, self.desired))
    }

    fn variable_edit(&self, read: &str) -> Option<Source> {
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
        let value = cluster.variable(self.group, read).map(|variable| variable.path.field("value"));
        let in_cluster = Place::Cluster(value.unwrap_or_else(|| FieldPath::of("spec.topology.variables")));
        self.edited(&in_cluster).or_else(|| self.edited(&Place::Class(FieldPath::of("spec.variables").key(read))))
    }

    fn template_edit(&self, path: &FieldPath) -> Option<Source> {
        let Some(template) = self.desired.template else { return self.class_choice() };
        let controller = self.reconcile.controller;
        let line =
            self.reconcile.states.is_edited(&template.object).then(|| controller.locator.find(&template.object, path));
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

/// The last of the chosen writes to reach `path`, or else the list that it is in, since items shift.
fn last_write<'w, 'r>(
    writes: &'w [Write<'r>],
    path: &FieldPath,
    is_chosen: impl Fn(&Write) -> bool,
) -> Option<&'w Write<'r>> {
    let list: FieldPath = path.steps().iter().take_while(|step| !matches!(step, Step::Index(_))).cloned().collect();
    [path, &list]
        .into_iter()
        .find_map(|path| writes.iter().rfind(|write| write.path.overlaps(path) && is_chosen(write)))
}
