//! What the release has to do with a verdict: an upgrade of Cluster API itself, or a release that nothing shows.

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use super::{doubt_where_different, stays};
use crate::base::kinds::{CLUSTER, MACHINE};
use crate::base::release::Release;
use crate::load::api::crds::Crds;
use crate::load::before_after::BeforeAfter;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::model::Topology;
use crate::load::owners::ClusterKey;
use crate::load::state::State;
use crate::pipeline::admit::Admitted;
use crate::pipeline::question::Question;
use crate::report::codes::input::{RELEASE_UNKNOWN, RELEASE_UPGRADED};
use crate::report::{Action, Advice, Change, Machine, Reason, Severity, Update, UpdateAction};
use crate::rollout::{self, Outcome};
use crate::topology::{Controller, Reconciled};

pub(in crate::pipeline) struct Releases<'a> {
    states: BeforeAfter<'a>,
    /// The one that an upgrade leaves.
    former: Option<UnderRelease<'a>>,
    /// Those that may be running, when nothing shows which does.
    candidates: Vec<UnderRelease<'a>>,
    /// See [`Controller::release_bound_classes`].
    bound_classes: BTreeMap<(&'a str, &'a str), bool>,
}

/// The same change, before the controllers of another release.
struct UnderRelease<'a> {
    states: BeforeAfter<'a>,
    controller: Controller<'a>,
    has_every_field: OnceLock<bool>,
}

impl<'a> Releases<'a> {
    pub fn new(question: &Question, admitted: &'a Admitted, controller: &Controller<'a>) -> Self {
        let (states, management) = (admitted.states(), admitted.management);
        let under = |installation: &'a Installation| {
            let states = BeforeAfter { installation, ..states };
            let controller = Controller::new(states, admitted.files, question.purpose);
            UnderRelease { states, controller, has_every_field: OnceLock::new() }
        };
        let candidates: Vec<_> = management.candidates.iter().map(under).collect();
        let bound_classes = if candidates.is_empty() { BTreeMap::new() } else { controller.release_bound_classes() };
        let upgrade = &management.installation.upgrade;
        let former = upgrade.former.as_deref().filter(|_| upgrade.doubt.is_none()).map(under);
        Self { states, former, candidates, bound_classes }
    }

    pub fn weigh(&self, key: &ClusterKey, reconciled: &Reconciled, outcome: &mut Outcome) {
        if let Some(former) = &self.former {
            self.name_the_upgrade(former, key, outcome);
        }
        if !self.candidates.is_empty() && self.reaches_one_that_stays(key, reconciled, outcome) {
            for candidate in &self.candidates {
                candidate.doubt_where_it_differs(key, reconciled, outcome);
            }
        }
    }

    /// Gives the upgrade as the first reason of each Machine that would stay without it.
    fn name_the_upgrade(&self, former: &UnderRelease, key: &ClusterKey, outcome: &mut Outcome) {
        let Some(step) = self.states.installation.upgrade.steps.first() else { return };
        if outcome.machines.iter().all(|machine| machine.action == Action::Keep) {
            return;
        }
        let without_it = former.judge(key).0;
        let kept = without_it.machines.iter().filter(|machine| machine.action == Action::Keep);
        let kept: HashSet<_> = kept.map(|machine| (&machine.owner, &machine.name)).collect();
        for machine in outcome.machines.iter_mut().filter(|machine| machine.action != Action::Keep) {
            if kept.contains(&(&machine.owner, &machine.name)) {
                machine.reasons.iter_mut().for_each(|reason| reason.preexisting = false);
                machine
                    .reasons
                    .insert(0, Reason::new(&RELEASE_UPGRADED, format!("it would stay but for the upgrade of {step}")));
            }
        }
    }

    /// Only then can another release make the verdict worse, and so only then is it worth asking.
    fn reaches_one_that_stays(&self, key: &ClusterKey, reconciled: &Reconciled, outcome: &Outcome) -> bool {
        let updated = reconciled.updates.iter().filter(|update| !is_alike_in_every_release(update));
        let moved = outcome.machines.iter().filter(|machine| is_caused(machine));
        let reached: HashSet<_> =
            updated.map(|update| &update.object.name).chain(moved.map(|machine| &machine.owner.name)).collect();
        let mut staying = outcome.machines.iter().filter(|machine| stays(machine)).peekable();
        staying.peek().is_some()
            && (staying.any(|machine| reached.contains(&machine.owner.name))
                || self.states.after.of_cluster(&key.namespace, &key.name).iter().any(|it| self.states.is_edited(it))
                || self.edits_a_control_plane(key)
                || self.edits_through_a_bound_class(key))
    }

    /// Such an edit may do nothing under the assumed release, and something under another.
    fn edits_through_a_bound_class(&self, key: &ClusterKey) -> bool {
        let classes: &BTreeMap<(&str, &str), bool> = &self.bound_classes;
        if classes.is_empty() {
            return false;
        }
        let Some(cluster) = self.states.after.get(CLUSTER, &key.namespace, &key.name) else { return false };
        let intent = cluster.parse_intent();
        let is_class_edited = Topology::class_key(&intent).and_then(|class| classes.get(&class).copied());
        is_class_edited.is_some_and(|is_class_edited| is_class_edited || self.states.is_edited(cluster))
    }

    /// One that carries no label of its Cluster.
    fn edits_a_control_plane(&self, key: &ClusterKey) -> bool {
        let planes = key.control_planes.iter();
        planes
            .filter_map(|(kind, name)| self.states.after.get(*kind, &key.namespace, name))
            .any(|plane| self.states.is_edited(plane))
    }
}

impl UnderRelease<'_> {
    fn judge(&self, key: &ClusterKey) -> (Outcome, Reconciled) {
        let (owners, reconciled) =
            self.controller.reconcile(key, &|owners| rollout::judge(self.states, key, owners).into_fates());
        let mut outcome = rollout::judge(self.states, key, owners);
        rollout::count_worst_case(&mut outcome);
        (outcome, reconciled)
    }

    fn doubt_where_it_differs(&self, key: &ClusterKey, assumed: &Reconciled, outcome: &mut Outcome) {
        let (mut other, reconciled) = self.judge(key);
        // What is outdated already under a release speaks against that release, and not against the change.
        other.machines.retain(|machine| !stays(machine) && is_caused(machine));
        other.findings.clear();
        let going = outcome.machines.iter().filter(|machine| !stays(machine));
        let going: HashSet<_> = going.map(|machine| (&machine.owner, &machine.name)).collect();
        other.machines.retain(|machine| !going.contains(&(&machine.owner, &machine.name)));
        let errors = |it: &Reconciled| it.findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        if other.machines.is_empty() || errors(&reconciled) > errors(assumed) || !self.has_every_field() {
            return;
        }
        let release = self.states.installation.core;
        let message =
            format!("it may go under {release}, and nothing shows which release runs; {}", Advice::CapiVersion);
        doubt_where_different(outcome, other, &Reason::new(&RELEASE_UNKNOWN, message));
    }

    fn has_every_field(&self) -> bool {
        let BeforeAfter { installation, crds, after, .. } = self.states;
        *self.has_every_field.get_or_init(|| has_every_field(installation.core, crds, after))
    }
}

/// A release that lacks a field of the input is not the one that runs.
pub(in crate::pipeline) fn has_every_field(release: Release, crds: &Crds, objects: &State) -> bool {
    let is_declared = |object: &Object| {
        let version = object.api_version().rsplit('/').next().unwrap_or_default();
        let schema = crds.stand_ins.get(object.group_kind(), version, release);
        schema.is_none_or(|schema| schema.prune(&mut object.parse_intent()).is_empty())
    };
    objects.all().iter().filter(|it| !it.is(MACHINE)).all(|it| is_declared(it))
}

pub(in crate::pipeline) fn is_caused(machine: &Machine) -> bool {
    machine.reasons.iter().any(|reason| !reason.preexisting)
}

/// Labels and annotations are passed on in place. Fewer replicas show among the Machines' reasons.
fn is_alike_in_every_release(update: &Update) -> bool {
    let is_alike = |change: &Change| change.path == "spec.replicas" || change.path.contains("metadata.");
    update.action == UpdateAction::Update && update.changes.iter().all(is_alike)
}
