//! Whose each Machine and MachineSet of a Cluster is, once the apply is stored and owners have adopted what they select.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::machine::Machine;
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::load::before_after::BeforeAfter;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::{KubernetesVersion, Reference, Requirement};
use crate::load::owners::{ClusterKey, Hold, MachineOwner, OwnerRules, wrong_type_in_metadata};
use crate::load::state::State;
use crate::report::codes::rollout::{ADOPTED, MEMBERSHIP_UNCERTAIN};
use crate::report::{Finding, Reason};

/// A kind and a name, as in an owner reference. Both are empty for the controller of what has none.
type Name<'a> = (&'a str, &'a str);

#[derive(Default)]
pub(super) struct Membership<'a> {
    /// The members as the apply leaves them, by their controller. Those that it deletes are there as they were.
    pub controlled: BTreeMap<Name<'a>, Vec<&'a Arc<Object>>>,
    controllers_of_sets: BTreeMap<&'a str, Name<'a>>,
    /// The MachineSets that the input lacks, by the MachineDeployment that their Machines name.
    pub missing_sets: BTreeMap<String, Vec<&'a str>>,
    /// The members that come to their controller through this change.
    newcomers: BTreeSet<Name<'a>>,
    /// Why the control plane does not take the Machines that it should, and so does nothing.
    pub refusal: Option<Hold>,
    /// Each bears on all Machines of the controller that it names, or on the one Machine that it names.
    pub doubts: Vec<(Name<'a>, Reason)>,
    /// The members whose metadata cannot be read, so that they may be anybody's.
    pub unreadable: Vec<&'a Arc<Object>>,
    pub findings: Vec<Finding>,
}

/// An owner that takes every object of a kind that has no controller and the right labels.
struct Adopter<'a> {
    owner: &'a Arc<Object>,
    takes: Kind<'static>,
    selector: Vec<Requirement>,
}

/// The adopters of each member that has any.
type Adoptions<'a> = BTreeMap<Name<'a>, Vec<&'a Arc<Object>>>;

fn name_of(object: &Object) -> Name<'_> {
    (object.kind(), object.name())
}

fn is_member(object: &&Arc<Object>) -> bool {
    object.is(kinds::MACHINE) || object.is(kinds::MACHINE_SET)
}

impl<'a> Membership<'a> {
    /// `control_plane` is what the Cluster refers to.
    pub fn of(states: BeforeAfter<'a>, key: &ClusterKey, control_plane: Option<&Reference>) -> Self {
        let members_in = |state: &'a State| state.of_cluster(&key.namespace, &key.name).iter().filter(is_member);
        let old = members_in(states.before).map(|old| (Some(old), states.after.counterpart(old).unwrap_or(old)));
        let added = members_in(states.after).filter(|new| states.before.counterpart(new).is_none());
        let members: Vec<_> = old.chain(added.map(|new| (None, new))).collect();

        let mut membership = Self::default();
        let (mut adopted_before, mut adopted_after) = (Adoptions::new(), Adoptions::new());
        if members.iter().any(|(_, member)| member.controller().is_none()) {
            let plane = control_plane.filter(|it| OwnerRules::of(it.kind()).is_plane_with_machines());
            adopted_before = adoptions(states.before, key, plane);
            adopted_after = adoptions(states.after, key, plane);
            if let Some(plane) = plane.and_then(|it| states.after.get(it.kind(), &key.namespace, &it.name)) {
                membership.refusal = refuse_unfit(states, plane, &mut adopted_after);
            }
        }
        for (old, member) in members {
            let first_in = |adoptions: &Adoptions<'a>| adoptions.get(&name_of(member)).map(|all| name_of(all[0]));
            let had = old.and_then(|old| old.controller().or_else(|| first_in(&adopted_before)));
            // A base does not show the references that its adoptions wrote.
            let is_written = states.is_from_manifests() && old.is_some_and(|old| old.controller().is_none());
            let lasting = had.filter(|_| is_written && states.after.counterpart(member).is_some());
            let controller = member.controller().or(lasting).or_else(|| first_in(&adopted_after));

            if member.controller().is_none() {
                membership.note_uncontrolled(member, controller != had, adopted_after.get(&name_of(member)));
            }
            if let Some(old) = old.filter(|old| !Arc::ptr_eq(old, member)) {
                membership.note_edit(states, old, member, controller);
            }
            if old.is_some()
                || member.is(kinds::MACHINE_SET)
                || controller.is_some_and(|it| ran_before(states, key, it))
            {
                membership.add(member, controller, controller != had);
            }
        }
        for &(_, set) in membership.controlled.keys().filter(|(kind, _)| *kind == kinds::MACHINE_SET.name) {
            if let Some(deployment) = membership.deployment_of_missing_set(states, key, set) {
                membership.missing_sets.entry(deployment).or_default().push(set);
            }
        }
        membership
    }

    /// The MachineDeployment that the Machines of a MachineSet name, when the set is not in the input.
    pub fn deployment_of_missing_set(&self, states: BeforeAfter, key: &ClusterKey, set: &str) -> Option<String> {
        let has_set = |state: &State| state.get(kinds::MACHINE_SET, &key.namespace, set).is_some();
        if has_set(states.before) || has_set(states.after) {
            return None;
        }
        let metadata = self.controlled.get(&(kinds::MACHINE_SET.name, set))?.first()?.metadata();
        metadata["labels"][labels::DEPLOYMENT_NAME].as_str().map(String::from)
    }

    /// `None` for a MachineSet on its own, or one that is not in the input.
    pub fn controller_of_set(&self, set: &str) -> Option<Name<'a>> {
        self.controllers_of_sets.get(set).copied()
    }

    pub fn is_newcomer(&self, kind: &str, name: &str) -> bool {
        self.newcomers.contains(&(kind, name))
    }

    /// For a Machine that has no controller.
    pub fn doubt_of(&self, machine: &Object) -> Option<Reason> {
        self.doubts.iter().find(|(subject, _)| *subject == name_of(machine)).map(|(_, doubt)| doubt.clone())
    }

    pub fn has_newcomers(&self) -> bool {
        !self.newcomers.is_empty()
    }

    fn add(&mut self, member: &'a Arc<Object>, controller: Option<Name<'a>>, is_newcomer: bool) {
        self.controlled.entry(controller.unwrap_or_default()).or_default().push(member);
        let Some(controller) = controller else { return };
        if member.is(kinds::MACHINE_SET) {
            self.controllers_of_sets.insert(member.name(), controller);
        }
        if is_newcomer {
            self.newcomers.insert(name_of(member));
        }
    }

    fn note_uncontrolled(&mut self, member: &'a Arc<Object>, moves: bool, adopters: Option<&Vec<&'a Arc<Object>>>) {
        if let Some(fault) = wrong_type_in_metadata(member) {
            self.findings.push(fault);
            self.unreadable.push(member);
        }
        let what = || format!("{} {}", member.kind(), member.name());
        match adopters.map_or(&[][..], Vec::as_slice) {
            [adopter] if moves => {
                let message = format!("{} {} adopts {}", adopter.kind(), adopter.name(), what());
                self.findings.push(FieldError::new(&ADOPTED, FieldPath::of("metadata.labels"), message).on(member));
            }
            rivals @ [_, _, ..] => {
                let message = format!("several owners select {}, and the fastest adopts it", what());
                let doubt = Reason::new(&MEMBERSHIP_UNCERTAIN, message);
                self.doubts.extend(rivals.iter().map(|&rival| (name_of(rival), doubt.clone())));
            }
            _ => {}
        }
    }

    /// Edits after which the garbage collector, or etcd's membership, has a say.
    fn note_edit(&mut self, states: BeforeAfter, old: &Object, new: &'a Object, controller: Option<Name<'a>>) {
        let (old, metadata) = (old.metadata(), new.metadata());
        let is_sound = |reference: &Value| {
            let Some(named) = Reference::read(reference) else { return false };
            let mut owners =
                [new.namespace(), ""].into_iter().filter_map(|it| states.after.get(named.kind(), it, &named.name));
            owners.any(|owner| owner.metadata()["uid"] == reference["uid"])
        };
        let is_vouched_for = if new.controller().is_some() {
            let reference = controller_reference(&metadata);
            reference["uid"] == controller_reference(&old)["uid"] || is_sound(reference)
        } else {
            // One owner that exists is enough to keep it.
            let (had, has) = (old.items_at("ownerReferences"), metadata.items_at("ownerReferences"));
            has.is_empty() || has.iter().any(|it| had.iter().any(|old| old["uid"] == it["uid"]) || is_sound(it))
        };
        let is_of_plane = |metadata: &Value| metadata["labels"].get(labels::CONTROL_PLANE).is_some();
        let fate = if !is_vouched_for {
            "is deleted as garbage unless its new owner reference has the owner's uid"
        } else if new.controller().is_some() && is_of_plane(&old) && !is_of_plane(&metadata) {
            "loses the label by which the control plane counts it among its etcd members"
        } else {
            return;
        };
        let doubt = Reason::new(&MEMBERSHIP_UNCERTAIN, format!("{} {} {fate}", new.kind(), new.name()));
        self.doubts.push((controller.unwrap_or(name_of(new)), doubt));
    }
}

fn controller_reference(metadata: &Value) -> &Value {
    metadata.items_at("ownerReferences").iter().find(|it| it["controller"] == true).unwrap_or(&Value::Null)
}

/// A Machine that comes along with its owner displaces nothing that runs.
fn ran_before(states: BeforeAfter, key: &ClusterKey, (kind, name): Name) -> bool {
    let groups = [kinds::CORE_GROUP, kinds::CONTROL_PLANE_GROUP];
    groups.into_iter().any(|group| states.before.get(Kind::new(group, kind), &key.namespace, name).is_some())
}

fn adoptions<'a>(state: &'a State, key: &ClusterKey, control_plane: Option<&Reference>) -> Adoptions<'a> {
    let objects = state.of_cluster(&key.namespace, &key.name);
    let plane = control_plane.and_then(|it| state.get(it.kind(), &key.namespace, &it.name));
    let adopters: Vec<_> = plane.into_iter().chain(objects.iter().filter(is_worker_owner)).map(Adopter::of).collect();

    let mut adoptions = Adoptions::new();
    for member in objects.iter().filter(is_member).filter(|member| member.controller().is_none()) {
        let labels = labels_of(member.metadata()["labels"].take(), &key.name);
        for adopter in adopters.iter().filter(|adopter| adopter.selects(member, &labels)) {
            adoptions.entry(name_of(member)).or_default().push(adopter.owner);
        }
    }
    adoptions
}

fn is_worker_owner(object: &&Arc<Object>) -> bool {
    object.group_kind().owns_workers() && !object.is(kinds::MACHINE_POOL)
}

/// With the Cluster's name, which the controllers write on everything.
pub(super) fn labels_of(written: Value, cluster: &str) -> Value {
    let mut labels = if written.is_object() { written } else { Value::Null };
    labels[labels::CLUSTER_NAME] = cluster.into();
    labels
}

impl<'a> Adopter<'a> {
    fn of(owner: &'a Arc<Object>) -> Self {
        let selector = if owner.group_kind().owns_workers() {
            Requirement::all_in(&owner.spec()["selector"])
        } else {
            vec![Requirement { key: labels::CONTROL_PLANE.into(), values: None, is_negated: false }]
        };
        let takes = if owner.is(kinds::MACHINE_DEPLOYMENT) { kinds::MACHINE_SET } else { kinds::MACHINE };
        Self { owner, takes, selector }
    }

    fn selects(&self, member: &Object, labels: &Value) -> bool {
        capi_check_go::budget::step();
        member.is(self.takes) && !self.selector.is_empty() && self.selector.iter().all(|it| it.is_met_by(labels))
    }
}

/// A control plane adopts all or none. For kubeadm's each Machine needs a KubeadmConfig, and a version within one minor
/// of its own. Another provider's counts every Machine with the label, or stops at any that is not its own.
fn refuse_unfit(states: BeforeAfter, plane: &Arc<Object>, adoptions: &mut Adoptions) -> Option<Hold> {
    let is_wanted = |adopters: &[&Arc<Object>]| Arc::ptr_eq(adopters[0], plane);
    let provider = OwnerRules::of(plane.group_kind()).plane();
    let own = KubernetesVersion::parse_tolerant(MachineOwner::new(states.read(plane)).version())?;
    let is_unfit = |machine: &Machine| {
        if let Some(rules) = provider {
            return !rules.counts_strangers;
        }
        let has_config = machine.spec.configuration().is_some_and(|it| it.kind().name == kinds::KUBEADM_CONFIG.name);
        let version = KubernetesVersion::parse_tolerant(&machine.spec.version);
        machine.fault.is_none() && (!has_config || version.is_some_and(|it| it.minor().abs_diff(own.minor()) > 1))
    };
    let unfit = (adoptions.iter().filter(|(_, adopters)| is_wanted(adopters)))
        .filter_map(|((_, name), _)| states.after.get(kinds::MACHINE, plane.namespace(), name))
        .map(Machine::read)
        .find(is_unfit)?;
    adoptions.retain(|_, adopters| !is_wanted(adopters));
    let machine = unfit.name().into();
    Some(if provider.is_some() { Hold::Stranger { machine } } else { Hold::AdoptionRefused { machine } })
}
