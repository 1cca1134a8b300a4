//! The reasons for which a Machine is outdated, with their changes and causes.

use std::collections::HashMap;

use capi_check_schema::path::FieldPath;
use jiff::Timestamp;
use serde_json::Value;

use super::cluster_view::ClusterView;
use super::machine::Machine;
use super::remediation::Remediation;
use crate::load::before_after::ApiObject;
use crate::load::diff::{self, Difference};
use crate::load::extensions::Fault;
use crate::load::model::Reference;
use crate::load::owners::{DesiredOwner, Field, MachineOwner};
use crate::report::codes::rollout::{INPUT_MISSING, MACHINE_AGE_UNKNOWN, ROLLOUT_AFTER_PASSED, VERSION_CHANGED};
use crate::report::{Change, Code, Reason, Store};

/// One Machine, or one MachineSet, against one version of its owner.
#[derive(Clone, Debug, Default)]
pub(super) struct Comparison {
    /// Each is enough for a replacement.
    pub outdated: Vec<Reason>,
    /// Whether the clock is among those reasons, so that only a new Machine will do.
    pub is_expired: bool,
    /// Each may hide such a reason.
    pub doubts: Vec<Reason>,
    /// Why its provider updates it where it runs, if it stays.
    pub in_place: Vec<Reason>,
    /// The handler that has agreed to update it in place.
    pub updater: Option<String>,
    /// Why the extension that could has given no answer.
    pub fault_of_updater: Option<Fault>,
    /// When it becomes outdated, if the change sets that time.
    pub scheduled_for: Option<Timestamp>,
    /// What the health checks bring about, once every owner of the Cluster has been assessed.
    pub remediation: Option<Remediation>,
}

#[derive(Clone, Debug)]
pub(super) struct Assessment {
    pub machine: Machine,
    pub against: Comparison,
    /// Why it would be outdated if the topology were not holding its owner back.
    pub waiting: Vec<Reason>,
}

impl Assessment {
    /// For an owner that compares each Machine by itself, and so makes the same changes many times.
    pub fn shared(mut self, store: &Store) -> Self {
        let Comparison { outdated, doubts, in_place, .. } = &mut self.against;
        for reason in [outdated, doubts, in_place, &mut self.waiting].into_iter().flatten() {
            reason.changes = store.list(&reason.changes);
        }
        self
    }
}

impl Comparison {
    pub fn is_current(&self) -> bool {
        self.outdated.is_empty() && self.doubts.is_empty()
    }

    pub fn missing(&mut self, what: impl AsRef<str>) {
        let message = format!("{} is not in the input; add it to settle this", what.as_ref());
        self.doubts.push(Reason::new(&INPUT_MISSING, message));
    }

    /// Turns a certain replacement into a possible one.
    pub fn cast_doubt(&mut self, doubt: Reason) {
        capi_check_go::budget::step();
        self.doubts = [vec![doubt], std::mem::take(&mut self.outdated), std::mem::take(&mut self.doubts)].concat();
    }

    pub fn schedule(&mut self, time: Timestamp) {
        self.scheduled_for = Some(self.scheduled_for.map_or(time, |other| other.min(time)));
    }

    /// `created` is unknown for a Machine that is only assumed. It is then no older than the base's own rollout time.
    pub fn check_rollout_after(
        &mut self,
        owner: &MachineOwner,
        target: &DesiredOwner,
        now: Timestamp,
        rule: impl Fn(Timestamp) -> Option<bool>,
    ) {
        let (Some(after), path) = (owner.rollout_after.value, owner.rollout_after.path()) else { return };
        let old = target.before.as_ref().and_then(|old| old.rollout_after.value);
        let text = |time: Option<Timestamp>| time.map_or(Value::Null, |time| time.to_string().into());
        let edit = (old != Some(after)).then(|| Difference::new(path.clone(), &text(old), &text(Some(after))));
        let changes = edit.into_iter().map(|edit| explain(&owner.resource, &FieldPath::root(), edit)).collect();
        match rule(after) {
            Some(true) => {
                let message = format!("it was made before {path}, {after}");
                self.outdated.push(Reason { changes, ..Reason::new(&ROLLOUT_AFTER_PASSED, message) });
                self.is_expired = true;
            }
            None if old.is_none_or(|old| old < after) => {
                let message = format!("it is replaced if it was made before {after}; plan against the cluster to see");
                self.doubts.push(Reason { changes, ..Reason::new(&MACHINE_AGE_UNKNOWN, message) });
            }
            Some(false) if after >= now && old != Some(after) && !target.is_preexisting => self.schedule(after),
            _ => {}
        }
    }
}

/// Compares with each version of the owner, so that drift and held changes are told from what the change causes.
pub(super) fn assess(
    view: &ClusterView,
    target: &DesiredOwner,
    compare: impl Fn(&MachineOwner) -> Comparison,
) -> (Comparison, Vec<Reason>) {
    let Some(after) = &target.after else { return Default::default() };
    let mut against = compare(after);
    if !against.outdated.is_empty() && !view.edits_members {
        let drift = match &target.before {
            _ if target.is_unchanged() || target.is_preexisting => against.outdated.clone(),
            Some(before) => compare(before).outdated,
            None => Vec::new(),
        };
        against.outdated = against.outdated.into_iter().flat_map(|reason| split_off_drift(reason, &drift)).collect();
    }
    for reason in &mut against.outdated {
        if !reason.changes.is_empty() && reason.changes.iter().all(Change::is_reordering) {
            reason.help = Some("the order counts: go back to the old order, and this replaces no Machine".into());
        }
    }
    let mut waiting = target.waiting.as_ref().map(|(wanted, _)| compare(wanted).outdated).unwrap_or_default();
    waiting.iter_mut().for_each(|reason| reason.preexisting = target.is_preexisting);
    (against, waiting)
}

fn split_off_drift(reason: Reason, drift: &[Reason]) -> Vec<Reason> {
    let Some(old) = drift.iter().find(|old| old.code == reason.code) else { return vec![reason] };
    if reason.changes.is_empty() {
        return vec![Reason { preexisting: true, ..reason }];
    }
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    old.changes.iter().for_each(|old| by_path.entry(&old.path).or_default().push(&old.to));
    let is_old = |new: &Change| by_path.get(&new.path).is_some_and(|values| values.contains(&&new.to));
    let (mut drifted, caused): (Vec<_>, Vec<_>) = reason.changes.iter().cloned().partition(is_old);
    drifted.iter_mut().for_each(|change| change.cause = None);
    let parts = [(caused, false), (drifted, true)].into_iter().filter(|(changes, _)| !changes.is_empty());
    parts.map(|(changes, preexisting)| Reason { changes: changes.into(), preexisting, ..reason.clone() }).collect()
}

/// `difference` is counted from `within` in `written`.
pub(super) fn explain(written: &ApiObject, within: &FieldPath, difference: Difference) -> Change {
    Change { cause: written.cause_of(&within.join(&difference.path)), ..difference.into() }
}

pub(super) fn field_reason<T>(
    code: &Code,
    message: &str,
    owner: &MachineOwner,
    field: &Field<T>,
    had: &Value,
) -> Reason {
    let difference = Difference::new(field.path(), had, owner.written(field));
    Reason {
        changes: vec![explain(&owner.resource, &FieldPath::root(), difference)].into(),
        ..Reason::new(code, message)
    }
}

pub(super) fn version_reason(owner: &MachineOwner, had: &Value) -> Reason {
    field_reason(&VERSION_CHANGED, "the Kubernetes version changes", owner, &owner.version, had)
}

/// A reference that names another template. What the two hold is shown, though only the name decides.
pub(super) fn template_reason(
    view: &ClusterView,
    code: &Code,
    owner: &MachineOwner,
    field: &Field<Option<Reference>>,
    had: &Value,
) -> Reason {
    let (path, wanted) = (field.path(), owner.written(field));
    let (old, new) = (Reference::read(had), &field.value);
    let old_template = old.as_ref().and_then(|old| Some(view.states.read(view.stored_before(old)?)));
    let new_template = new.as_ref().and_then(|new| view.settled(new));
    let within = FieldPath::of("spec.template.spec");
    let content: Option<Vec<_>> = old_template.zip(new_template).map(|(old, new)| {
        let [from, to] = [&old, &new].map(|template| within.get(&template.value).unwrap_or(&Value::Null));
        diff::between(from, to).into_iter().map(|difference| explain(&new, &within, difference)).collect()
    });

    let kind = new.as_ref().map_or("template", |new| new.kind().name);
    let is_generated = new.as_ref().is_some_and(|new| view.written(new).is_some());
    let message = match &content {
        _ if is_generated => format!("the {kind} is rotated"),
        Some(changes) if changes.is_empty() => format!("it needs another {kind}, though the two hold the same"),
        _ => format!("it needs another {kind}"),
    };
    let mut changes = content.unwrap_or_default();
    if !is_generated || changes.is_empty() {
        let renamed = match (&old, new) {
            (Some(old), Some(new)) if old.kind() == new.kind() && old.name != new.name => {
                Difference::new(path.field("name"), &old.name.clone().into(), &new.name.clone().into())
            }
            _ => Difference::new(path.clone(), had, wanted),
        };
        changes.insert(0, explain(&owner.resource, &FieldPath::root(), renamed));
    }
    Reason { changes: changes.into(), ..Reason::new(code, message) }
}
