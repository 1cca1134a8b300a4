//! Machines that their MachineSet controls but does not select. It neither counts nor deletes them.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::cluster_view::ClusterView;
use super::machine::Machine;
use super::membership::labels_of;
use crate::base::json::Json;
use crate::base::{kinds, labels};
use crate::load::field_error::FieldError;
use crate::load::model::Requirement;
use crate::load::owners::MachineOwner;
use crate::report::Reason;
use crate::report::codes::rollout::{MACHINES_ORPHANED, MEMBERSHIP_UNCERTAIN};

/// What a MachineSet selects once the controllers are done, and what it was before.
pub(super) struct Selection<'a> {
    pub selector: Vec<Requirement>,
    pub before: Option<&'a MachineOwner>,
    /// The MachineDeployment that made the set, as it was.
    pub maker: Option<&'a MachineOwner>,
}

pub(super) fn selector_of(owner: &MachineOwner) -> Vec<Requirement> {
    Requirement::all_in(owner.resource.value.at("spec.selector"))
}

/// A MachineDeployment gives a set its own selector, and the set's hash.
pub(super) fn selector_from(deployment: &MachineOwner, set: &MachineOwner) -> Vec<Requirement> {
    let mut selector = selector_of(deployment);
    selector.extend(template_hash(set).map(|hash| Requirement::equal(labels::TEMPLATE_HASH, hash)));
    selector
}

pub(super) fn template_hash(set: &MachineOwner) -> Option<&str> {
    set.resource.value.at("metadata.labels")[labels::TEMPLATE_HASH].as_str()
}

impl Selection<'_> {
    /// Takes the orphans out of `machines`.
    pub fn take_orphans(&self, view: &ClusterView, machines: &mut Vec<Machine>) -> Vec<Machine> {
        let Some(before) = self.before else { return Vec::new() };
        // A set makes up for its orphans, so one with the right count has none. This spares reading most labels.
        let is_settled = !self.asks_more() && !view.edits_members && machines.len() == before.replicas.value;
        if is_settled || !self.is_plain() {
            return Vec::new();
        }
        let is_orphan = |machine: &mut Machine| {
            let labels = machine_labels(view, machine, before, self.maker);
            machine.fault.is_none() && !self.selector.iter().all(|it| it.is_met_by(&labels))
        };
        machines.extract_if(.., is_orphan).collect()
    }

    /// Releases differ in what a set still does when it cannot list its Machines.
    pub fn doubt(&self) -> Option<Reason> {
        let message = "a MachineSet cannot list its Machines by this selector; use matchLabels";
        (self.asks_more() && !self.is_plain()).then(|| Reason::new(&MEMBERSHIP_UNCERTAIN, message))
    }

    fn asks_more(&self) -> bool {
        let old = self.before.map(selector_of);
        old.is_some_and(|old| self.selector.iter().any(|it| it.key != labels::CLUSTER_NAME && !old.contains(it)))
    }

    /// A set turns its selector into a map of labels.
    fn is_plain(&self) -> bool {
        self.selector.iter().all(|it| !it.is_negated && it.values.as_ref().is_some_and(|values| values.len() == 1))
    }
}

/// A stand-in, or a Machine whose export is cut short, has the labels that its set gave out, or else the set's maker.
fn machine_labels(view: &ClusterView, machine: &Machine, set: &MachineOwner, maker: Option<&MachineOwner>) -> Value {
    capi_check_go::budget::step();
    let [old, new] = [view.states.before, view.states.after].map(|state| {
        state.get(kinds::MACHINE, &view.key.namespace, machine.name()).map(|it| it.metadata()["labels"].take())
    });
    let mut labels = labels_of(new.or_else(|| old.clone()).unwrap_or_default(), &view.key.name);
    let old = old.unwrap_or_default();
    if old.get(labels::SET_NAME).is_some() {
        return labels;
    }
    let paths = ["spec.template.metadata.labels", "spec.selector.matchLabels"];
    let given = [set].into_iter().chain(maker).flat_map(|owner| paths.map(|path| owner.resource.value.at(path)));
    let given = given.filter_map(Value::as_object).flatten().map(|(key, it)| (&**key, it.clone()));
    let hash = template_hash(set).map(|hash| (labels::TEMPLATE_HASH, hash.into()));
    let owners = match set.resource.object.as_ref().and_then(|it| it.controller()) {
        _ if set.kind() == kinds::MACHINE_DEPLOYMENT => vec![(labels::DEPLOYMENT_NAME, set.name())],
        Some((_, deployment)) => vec![(labels::DEPLOYMENT_NAME, deployment), (labels::SET_NAME, set.name())],
        None => vec![(labels::SET_NAME, set.name())],
    };
    for (key, value) in given.chain(hash).chain(owners.into_iter().map(|(key, name)| (key, name.into()))) {
        if old.get(key).is_none() && labels.get(key).is_none() {
            labels[key] = value;
        }
    }
    labels
}

pub(super) fn warning(count: usize) -> FieldError {
    let message =
        format!("the selector misses {count} of its Machines, which run on unmanaged beside their successors");
    FieldError::new(&MACHINES_ORPHANED, FieldPath::of("spec.selector"), message)
        .help("give the Machines the labels first, through the template, and change the selector afterwards")
}

/// For the orphans of a set that its MachineDeployment is done with.
pub(super) fn collected() -> Reason {
    Reason::new(&MACHINES_ORPHANED, "the selector misses it, so it goes with its old MachineSet, all at once")
}
