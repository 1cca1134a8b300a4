//! The edits that reach a provider's pool or control plane, each with the effect that the provider's table gives it.

use std::collections::BTreeMap;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::assessment::explain;
use super::cluster_view::ClusterView;
use crate::base::json::Json;
use crate::base::kinds::MACHINE_POOL;
use crate::load::before_after::ApiObject;
use crate::load::diff;
use crate::load::model::Reference;
use crate::load::owners::{DesiredOwner, MachineOwner, rolling_part};
use crate::load::provider_tables::{Comparison, Consequence, Table};
use crate::load::request::providers::{FieldEffect, Holder};
use crate::report::Change;

/// What no provider reads of a MachinePool, beside what the contracts keep out of any rollout.
const NOT_FOR_PROVIDERS: [&str; 8] = [
    "spec.minReadySeconds",
    "spec.template.spec.minReadySeconds",
    "spec.template.spec.readinessGates",
    "spec.template.spec.bootstrap.configRef.apiVersion",
    "spec.template.spec.bootstrap.configRef.namespace",
    "spec.template.spec.infrastructureRef.apiVersion",
    "spec.template.spec.infrastructureRef.namespace",
    "spec.providerIDList",
];

/// An owner and the objects that its provider reads, before and after the change.
pub(super) struct ProviderView<'a> {
    pub comparison: Comparison<'a>,
    /// What each becomes.
    edited: BTreeMap<Holder, (ApiObject, ApiObject)>,
    /// The field that names another bootstrap configuration, and how the two differ. Only the name decides.
    renamed: Option<(FieldPath, Vec<Change>)>,
}

/// The edits to one object that have the same effect for the same reason.
pub(super) struct ProviderEdit {
    pub effect: FieldEffect,
    pub why: Option<String>,
    pub object: ApiObject,
    /// The first of the fields.
    pub path: FieldPath,
    pub changes: Vec<Change>,
}

/// Whether the objects are taken with what their topology writes to them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writes {
    Made,
    Withheld,
}

/// A pool's rules are those of the object that it refers to.
pub(super) fn table_of<'a>(view: &ClusterView<'a>, owner: &MachineOwner) -> Option<Table<'a>> {
    let kind = if owner.kind() == MACHINE_POOL { owner.infrastructure.value.as_ref()?.kind() } else { owner.kind() };
    Table::of(view.states.installation, kind)
}

impl<'a> ProviderView<'a> {
    /// With what reaches it now. `None` for an owner that is new or has no table.
    pub fn of(view: &ClusterView<'a>, target: &DesiredOwner) -> Option<Self> {
        let writes = if target.waiting.is_some() { Writes::Withheld } else { Writes::Made };
        Self::new(view, target.before.as_ref()?, target.latest(), writes)
    }

    /// With what its topology holds back.
    pub fn of_waiting(view: &ClusterView<'a>, target: &DesiredOwner) -> Option<Self> {
        Self::new(view, target.before.as_ref()?, &target.waiting.as_ref()?.0, Writes::Made)
    }

    fn new(view: &ClusterView<'a>, before: &MachineOwner, after: &MachineOwner, writes: Writes) -> Option<Self> {
        let comparison = Comparison::new(table_of(view, after)?);
        let mut this = Self { comparison, edited: BTreeMap::new(), renamed: None };
        let owners = (before.resource.clone(), after.resource.clone());
        if after.kind() != MACHINE_POOL {
            this.add(Holder::Itself, owners);
            return Some(this);
        }
        this.comparison.add(Holder::MachinePool, &for_providers(before), &for_providers(after));
        this.edited.insert(Holder::MachinePool, owners);
        this.add_named(view, Holder::Itself, after.infrastructure.value.as_ref(), writes);
        if before.bootstrap.value.as_ref().map(Reference::identity)
            == after.bootstrap.value.as_ref().map(Reference::identity)
        {
            this.add_named(view, Holder::Bootstrap, after.bootstrap.value.as_ref(), writes);
        } else {
            this.renamed = bootstrap_changes(view, before, after).map(|changes| (after.bootstrap.path(), changes));
        }

        let provider = &this.comparison.table.provider.name;
        let is_providers = |plane: &&Reference| {
            Table::of(view.states.installation, plane.kind())
                .is_some_and(|it| it.rules.hosted && it.provider.name == *provider)
        };
        match (
            view.cluster_spec.control_plane.as_ref().filter(is_providers),
            view.control_plane().and_then(|it| it.both()),
        ) {
            (Some(_), Some((old, new))) => this.add(Holder::Cluster, (old.resource.clone(), new.resource.clone())),
            (plane, _) => {
                let cluster = plane.or(view.cluster_spec.infrastructure.as_ref());
                this.add_named(view, Holder::Cluster, cluster, Writes::Made);
            }
        }
        Some(this)
    }

    fn add(&mut self, holder: Holder, (old, new): (ApiObject, ApiObject)) {
        self.comparison.add(holder, &old.value, &new.value);
        self.edited.insert(holder, (old, new));
    }

    /// An object that only the change shows is taken as unedited here, since the ledger doubts what it reaches.
    fn add_named(&mut self, view: &ClusterView, holder: Holder, reference: Option<&Reference>, writes: Writes) {
        let Some(reference) = reference else { return };
        let old = view.stored_before(reference).map(|it| view.states.read(it));
        let written = view.written(reference).filter(|_| writes == Writes::Made).cloned();
        let applied =
            || view.stored_after(reference).filter(|it| view.states.is_edited(it)).map(|it| view.states.read(it));
        match (old, written.or_else(applied)) {
            (Some(old), Some(new)) => self.add(holder, (old, new)),
            (Some(only), None) | (None, Some(only)) => self.add(holder, (only.clone(), only)),
            (None, None) => self.comparison.add_unseen(holder, reference.kind().name),
        }
    }

    /// The gravest first.
    pub fn edits(&self) -> Vec<ProviderEdit> {
        let rolling = |(holder, (old, new)): (&Holder, &(ApiObject, ApiObject))| {
            (*holder, [old, new].map(|it| rolling_part(&it.value)))
        };
        let consequences = self.comparison.consequences();
        let unlisted = self.edited.iter().filter(|_| consequences.iter().any(|it| it.effect.is_none()));
        let rolling: BTreeMap<_, _> = unlisted.map(rolling).collect();

        let mut edits: BTreeMap<_, ProviderEdit> = BTreeMap::new();
        for Consequence { holder, difference, effect, why } in consequences {
            let Some((_, object)) = self.edited.get(&holder) else { continue };
            let path = difference.path.clone();
            let effect = effect.unwrap_or_else(|| {
                let is_by_contract =
                    rolling.get(&holder).is_some_and(|parts| is_outside(&path, parts, &self.edited[&holder]));
                if is_by_contract { FieldEffect::InPlace } else { FieldEffect::Unknown }
            });
            let new_edit =
                || ProviderEdit { effect, why: why.clone(), object: object.clone(), path, changes: Vec::new() };
            let edit = edits.entry((effect, holder, why.clone())).or_insert_with(new_edit);
            edit.changes.push(explain(object, &FieldPath::root(), difference));
        }
        let mut edits: Vec<_> = edits.into_values().collect();
        if let Some((field, changes)) = &self.renamed
            && let Some(edit) = edits.iter_mut().find(|edit| edit.path.starts_with(field))
        {
            edit.changes.extend(changes.iter().cloned());
        }
        edits
    }
}

fn bootstrap_changes(view: &ClusterView, before: &MachineOwner, after: &MachineOwner) -> Option<Vec<Change>> {
    let old = view.states.read(view.stored_before(before.bootstrap.value.as_ref()?)?);
    let new = view.settled(after.bootstrap.value.as_ref()?)?;
    let differences = diff::between(&old.value["spec"], &new.value["spec"]);
    Some(differences.into_iter().map(|difference| explain(&new, &FieldPath::of("spec"), difference)).collect())
}

/// Whether the field is one that the objects have, and that their rolling parts leave out.
fn is_outside(path: &FieldPath, rolling: &[Value; 2], (old, new): &(ApiObject, ApiObject)) -> bool {
    rolling.iter().all(|part| path.get(part).is_none()) && [old, new].iter().any(|it| path.get(&it.value).is_some())
}

fn for_providers(pool: &MachineOwner) -> Value {
    let mut value = Value::clone(&pool.resource.value);
    for field in NOT_FOR_PROVIDERS {
        value.take_at(field);
    }
    // Beside a configuration, the Secret's name is the controller's to write.
    if pool.bootstrap.value.is_some() {
        value.take_at("spec.template.spec.bootstrap.dataSecretName");
    }
    value
}
