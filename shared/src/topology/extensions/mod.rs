//! The runtime extensions of one Cluster's class, asked as the controller would ask them.

mod request;
mod run;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use capi_check_schema::path::FieldPath;

use self::run::{Outcome, Run};
use super::blueprint::Blueprint;
use super::current_state::CurrentState;
use super::failure::Failure;
use super::inputs::TopologyInputs;
use super::patches::Script;
use super::role::Group;
use crate::load::ask::Hook;
use crate::load::before_after::BeforeAfter;
use crate::load::extensions::Fault;
use crate::report::codes::extensions::EXTENSION_UNANSWERED;
use crate::report::{Finding, Reason, Severity};

/// A state that the Cluster goes through. An extension sees all its templates at once, each at its owner's version.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Moment {
    Before,
    /// The class is edited, and the Cluster not yet.
    Halfway,
    /// The control plane is at this version on its way, and the workers are where they were.
    PlaneAt(String),
    /// Every owner is at this version.
    AllAt(String),
    /// Where an upgrade ends that some owners do not finish.
    End,
}

/// What a Cluster's reconciles work on.
#[derive(Clone, Copy)]
pub(super) struct Subject<'p> {
    pub states: BeforeAfter<'p>,
    pub new: &'p TopologyInputs,
    /// Absent when there are none, or they are of no interest.
    pub old: Option<&'p TopologyInputs>,
    pub current: &'p CurrentState,
    /// Whether the change edits what may register a handler.
    pub may_add_handlers: bool,
}

/// Exists for a Cluster that the change reaches, and whose class names an extension.
pub(super) struct Consultation<'p> {
    pub subject: Subject<'p>,
    /// Whether an edit reaches every group, since an extension that is asked sees them all.
    pub reaches_all: bool,
    outcomes: RefCell<HashMap<Moment, Outcome>>,
    /// The groups that end short of the topology's version.
    ends: RefCell<HashMap<String, String>>,
    /// Why there is no answer, for each hook that has none.
    gaps: RefCell<Vec<(Hook, Fault)>>,
}

impl<'p> Consultation<'p> {
    pub fn new(subject: Subject<'p>, reaches_all: bool) -> Self {
        let (outcomes, ends, gaps) = Default::default();
        Self { subject, reaches_all, outcomes, ends, gaps }
    }

    /// The answers with which the group is generated from `inputs`, if there are any.
    pub fn script(&self, inputs: &TopologyInputs, group: Group, version: &str) -> Result<Option<Rc<Script>>, Failure> {
        let Subject { states, new, old, .. } = self.subject;
        let target = Moment::AllAt(new.cluster.topology.version.clone());
        let moment = match () {
            () if std::ptr::eq(inputs, new) => self.moment_of(group, version),
            () if old.is_some_and(|old| std::ptr::eq(inputs, old)) => Moment::Before,
            () => Moment::Halfway,
        };
        let (before, after) = (old.map(|old| self.outcome(old, &Moment::Before)), self.outcome(new, &target));
        // One side with its answers cannot be compared with the other without.
        let is_comparable = match before {
            None | Some(Outcome::Answered(_)) => true,
            Some(Outcome::Stopped(_)) => !states.is_from_manifests(),
            Some(Outcome::Open) => false,
        };
        match after {
            Outcome::Stopped(failure) if moment == target => Err(failure),
            Outcome::Answered(_) if is_comparable => match self.outcome(inputs, &moment) {
                Outcome::Answered(script) => Ok(Some(script)),
                Outcome::Stopped(failure) => Err(failure),
                Outcome::Open => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// Asks about the Cluster as it is and as it is to be. True while an answer is yet to come.
    pub fn is_waiting(&self) -> bool {
        let new = self.subject.new;
        self.script(new, Group::ControlPlane, &new.cluster.topology.version).is_ok()
            && self.gaps.borrow().iter().any(|(_, fault)| *fault == Fault::Pending)
    }

    /// Says which groups end short of the topology's version. True if the others are then to be generated again.
    pub fn end_at(&self, ends: HashMap<String, String>) -> bool {
        let is_answered = |outcome: &Outcome| matches!(outcome, Outcome::Answered(script) if !script.0.is_empty());
        let differs = !ends.is_empty() && self.outcomes.borrow().values().any(is_answered);
        self.ends.replace(ends);
        differs
    }

    /// Notes why a hook has no answer.
    pub fn note(&self, hook: Hook, fault: Fault) {
        let (gap, mut gaps) = ((hook, fault), self.gaps.borrow_mut());
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }

    /// A call that fails is an error, unless the Cluster `has_verdicts` which it makes unknown. A validator decides none.
    pub fn findings(&self, has_verdicts: bool) -> Vec<Finding> {
        let finding = |(hook, fault): &(Hook, Fault)| {
            let mut finding = fault.issue(FieldPath::of("spec.topology"))?.on(&self.subject.new.cluster.object);
            if matches!(fault, Fault::Silent(_)) && (!has_verdicts || *hook == Hook::ValidateTopology) {
                finding.severity = Severity::Error;
            }
            Some(finding)
        };
        self.gaps.borrow().iter().filter_map(finding).collect()
    }

    /// The first of the chosen hooks that was asked in vain.
    pub fn doubt(&self, is_chosen: impl Fn(Hook) -> bool) -> Option<Reason> {
        self.gaps.borrow().iter().find_map(|(hook, fault)| match fault {
            Fault::Silent(message) if is_chosen(*hook) => Some(Reason::new(&EXTENSION_UNANSWERED, message)),
            _ => None,
        })
    }

    fn moment_of(&self, group: Group, version: &str) -> Moment {
        let (ends, target) = (self.ends.borrow(), &self.subject.new.cluster.topology.version);
        match group {
            _ if !ends.is_empty() && ends.get(&group.to_string()).unwrap_or(target) == version => Moment::End,
            Group::ControlPlane if version != target => Moment::PlaneAt(version.into()),
            _ => Moment::AllAt(version.into()),
        }
    }

    fn outcome(&self, inputs: &TopologyInputs, moment: &Moment) -> Outcome {
        if let Some(known) = self.outcomes.borrow().get(moment) {
            return known.clone();
        }
        let Subject { states, current, may_add_handlers, .. } = self.subject;
        let written = &inputs.cluster.topology.version;
        let version_of = |group: Group| {
            let now = current.get(group).map(|it| it.owner.version()).filter(|it| !it.is_empty()).unwrap_or(written);
            match (moment, group) {
                (Moment::AllAt(version), _) | (Moment::PlaneAt(version), Group::ControlPlane) => version.clone(),
                (Moment::End, _) => self.ends.borrow().get(&group.to_string()).unwrap_or(written).clone(),
                (Moment::Before | Moment::Halfway | Moment::PlaneAt(_), _) => now.to_owned(),
            }
        };
        let is_new = !matches!(moment, Moment::Before | Moment::Halfway);
        let note = |hook, fault| self.note(hook, fault);
        let run = Run { states, inputs, current: Some(current), version_of: &version_of, note: &note };
        let outcome = match is_new.then(|| run.obstacle(may_add_handlers)).flatten() {
            Some(failure) => Outcome::Stopped(failure),
            None if self.may_ask() => run.ask(is_new),
            None => Outcome::Open,
        };
        self.outcomes.borrow_mut().insert(moment.clone(), outcome.clone());
        outcome
    }

    /// No extension is called unless every one that generates can be, on both sides of the change.
    fn may_ask(&self) -> bool {
        let Subject { states, new, old, .. } = self.subject;
        let answers = &states.installation.answers;
        let sides = || old.into_iter().chain([new]).map(|inputs| &inputs.blueprint.extensions);
        let handlers = || sides().flat_map(|extensions| &extensions.handlers);
        if !handlers().any(|handler| answers.consults(handler.extension())) {
            return false;
        }
        for handler in handlers().filter(|handler| handler.hook == Hook::GeneratePatches) {
            let extension = handler.extension();
            let is_rebuilt = new.blueprint.extensions.rebuilt.iter().any(|name| name == extension);
            let why = if !answers.consults(extension) {
                "no address was given for it, so no other of the class is asked either"
            } else if is_rebuilt && !answers.is_at_url(extension) {
                "the change replaces the build that runs; give the address of the new one"
            } else if states.is_from_manifests() && (is_rebuilt || states.installation.upgrade.former.is_some()) {
                "the change upgrades it or Cluster API, and a base does not show what it wrote before"
            } else {
                continue;
            };
            self.note(handler.hook, Fault::Unaskable(format!("extension {} is not asked: {why}", handler.name)));
            return false;
        }
        true
    }
}

/// The calls for a class's variables that have failed.
pub(super) fn failed_discoveries(class: &Blueprint) -> impl Iterator<Item = Finding> {
    class.class().patches.iter().filter_map(|patch| {
        let fault = class.entry.discovered.get(&patch.name)?.as_ref().err()?;
        let finding = fault.issue(patch.path.field("external"))?.on(&class.object);
        Some(if matches!(fault, Fault::Silent(_)) { Finding { severity: Severity::Error, ..finding } } else { finding })
    })
}

/// The answers that a Cluster of a base was rolled out with, once its own reconcile has asked for them.
pub(super) fn as_rolled_out(states: BeforeAfter, inputs: &TopologyInputs) -> Option<Rc<Script>> {
    if inputs.blueprint.extensions.handlers.is_empty() || states.installation.answers.is_empty() {
        return None;
    }
    let mut installation = states.installation.clone();
    installation.answers = installation.answers.without_questions();
    let states = BeforeAfter { installation: &installation, ..states };
    let version_of = |_: Group| inputs.cluster.topology.version.clone();
    match (Run { states, inputs, current: None, version_of: &version_of, note: &|_, _| {} }).ask(false) {
        Outcome::Answered(script) => Some(script),
        Outcome::Stopped(_) | Outcome::Open => None,
    }
}
