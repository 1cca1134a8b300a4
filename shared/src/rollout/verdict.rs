//! From outdated Machines, a replica count and what stands in the way, to each Machine's action.

use std::collections::BTreeSet;

use super::Outcome;
use super::assessment::Assessment;
use super::machine::{MAX_ASSUMED, Origin};
use super::scene::Scene;
use super::target::{Target, replicas, rollout_after};
use super::{lifted, other, unreached};
use crate::issue::Issue;
use crate::json::Json;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::report::codes::input::{LIMIT_EXCEEDED, UNSUPPORTED_RELEASE};
use crate::report::codes::rollout::*;
use crate::report::{self, Action, Finding, Owner, OwnerRef, Pace, Reason};
use crate::world::Resource;

/// An owner's own rules, applied to its Machines.
#[derive(Default)]
pub(super) struct Ruling {
    pub assessments: Vec<Assessment>,
    pub surplus: Surplus,
    pub halt: Option<Halt>,
    pub limits: Limits,
    /// The references that a new Machine needs.
    pub templates: Vec<FieldPath>,
    pub issues: Vec<Issue>,
    /// True for an owner whose replicas are not Machines.
    pub has_no_machines: bool,
}

/// The Machines that go when there are more than the replica count, as indexes of the assessments.
#[derive(Default)]
pub(super) struct Surplus {
    pub chosen: BTreeSet<usize>,
    /// Those whose fate hangs on a tie that the controller breaks at random.
    pub by_chance: BTreeSet<usize>,
}

pub(super) enum Halt {
    /// Neither scaling nor rollout.
    Everything(Reason),
    /// Scaling goes on.
    Rollout(Reason),
    /// Machines can go, but none can come.
    Creation(Reason),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub surge: usize,
    pub unavailable: usize,
}

impl Halt {
    fn reason(&self) -> &Reason {
        let (Self::Everything(reason) | Self::Rollout(reason) | Self::Creation(reason)) = self;
        reason
    }
}

pub(super) fn settle(scene: &Scene, target: &Target, mut ruling: Ruling, outcome: &mut Outcome) {
    let owner = target.latest();
    if ruling.assessments.iter().filter(|it| it.machine.is_assumed()).count() > MAX_ASSUMED {
        let message = format!("without its Machines, an owner is planned for at most {MAX_ASSUMED} replicas");
        let issue = Issue::new(&LIMIT_EXCEEDED, FieldPath::of("spec.replicas"), message);
        return outcome.findings.push(place(scene, owner, issue.help("plan against the cluster or a snapshot")));
    }
    let wanted = target.after.as_ref().filter(|_| !ruling.has_no_machines).map_or(0, replicas);
    let present = ruling.assessments.len();
    let may_create = matches!(ruling.halt, None | Some(Halt::Rollout(_)));
    let create = if may_create { wanted.saturating_sub(present) } else { 0 };
    note_gaps(scene, target, &mut ruling, create);

    let mut doubts = target.doubts.clone();
    let is_said = doubts.iter().any(|doubt| doubt.code == HOLD_LIFTED.name);
    let is_free = !is_said && ruling.halt.is_none() && target.waiting.is_none();
    if let Some(hold) = lifted::of_owner(scene, target, &ruling.templates).filter(|_| is_free) {
        doubts.push(lifted::lifted_hold_doubt(hold));
        if ruling.has_no_machines || ruling.assessments.iter().any(|it| it.against.outdated.is_empty()) {
            let issue = lifted::lifted_hold(FieldPath::of("spec"), hold);
            ruling.issues.push(Issue { is_blind_spot: ruling.has_no_machines, ..issue });
        }
    }
    doubts.extend(edit_without_rules(scene, target));

    let mut judge = Judge {
        target,
        doubts,
        ruling: &ruling,
        scaling: scaling_reason(target, present),
        deletions_left: if matches!(ruling.halt, Some(Halt::Creation(_))) { ruling.limits.unavailable } else { 0 },
    };
    let verdicts: Vec<_> = ruling.assessments.iter().enumerate().map(|(index, it)| judge.verdict(index, it)).collect();
    let replaced = verdicts.iter().filter(|(action, _)| *action == Action::Replace).count();
    let reaches_none = present > 0 && verdicts.iter().all(|(action, _)| *action == Action::Keep);

    let mut issues = std::mem::take(&mut ruling.issues);
    issues.extend(reaches_none.then(|| unreached::owner_edit(target)).flatten());
    issues.extend(scheduled_rollout(scene, target).or_else(|| scheduled_renewal(&ruling)));
    if let Some(halt) = ruling.halt.as_ref().filter(|_| !may_create && wanted > present) {
        let message = format!("{} new Machines are not created: {}", wanted - present, halt.reason().message);
        issues.push(Issue::new(&CREATION_HELD, FieldPath::of("spec.replicas"), message));
    }
    outcome.findings.extend(issues.into_iter().map(|issue| place(scene, owner, issue)));

    let Limits { surge, unavailable } = ruling.limits;
    outcome.owners.push(Owner {
        namespace: scene.key.namespace.clone(),
        cluster: scene.key.name.clone(),
        kind: owner.kind().name.into(),
        name: owner.name().into(),
        role: target.role.clone(),
        create,
        pace: (replaced > 0).then(|| Pace {
            at_a_time: (surge + unavailable).clamp(1, replaced),
            spare_hosts: surge.min(replaced),
            unavailable: unavailable.min(replaced),
        }),
    });
    let owner = OwnerRef { kind: owner.kind().name.into(), name: owner.name().into() };
    for (assessment, (action, reasons)) in ruling.assessments.iter().zip(verdicts) {
        let scheduled_for =
            assessment.against.scheduled_for.filter(|_| action == Action::Keep && ruling.halt.is_none());
        // A real state lists real Machines. An imagined one is added only to carry a verdict.
        if !assessment.machine.is_assumed() || scene.world.is_from_manifests || action != Action::Keep {
            let machine = entry(scene, &owner, assessment.machine.name(), action, reasons);
            outcome.machines.push(report::Machine { scheduled_for, ..machine });
        }
    }
}

pub(super) fn entry(
    scene: &Scene,
    owner: &OwnerRef,
    name: &str,
    action: Action,
    reasons: Vec<Reason>,
) -> report::Machine {
    crate::budget::step();
    let (namespace, cluster) = (scene.key.namespace.clone(), scene.key.name.clone());
    report::Machine {
        namespace,
        name: name.into(),
        cluster,
        owner: owner.clone(),
        action,
        reasons,
        scheduled_for: None,
    }
}

struct Judge<'a> {
    target: &'a Target,
    /// Those that bear on every Machine of the owner.
    doubts: Vec<Reason>,
    ruling: &'a Ruling,
    scaling: Reason,
    /// Outdated Machines that may still go although no successor can come.
    deletions_left: usize,
}

impl Judge<'_> {
    fn verdict(&mut self, index: usize, assessment: &Assessment) -> (Action, Vec<Reason>) {
        crate::budget::step();
        let Ruling { surplus, halt, .. } = self.ruling;
        let outdated = &assessment.against.outdated[..];
        let doubts = [&assessment.against.doubts[..], &self.doubts].concat();
        let held = |halt: &Halt, reasons: &[Reason]| (Action::Held, [&[halt.reason().clone()], reasons].concat());
        let is_surplus = surplus.chosen.contains(&index);

        if self.target.after.is_none() {
            return (Action::Delete, vec![Reason::new(&OWNER_DELETED, "its owner is deleted")]);
        }
        if assessment.machine.is_deleting() {
            let has_successor = !is_surplus && matches!(halt, None | Some(Halt::Rollout(_)));
            let reason = Reason { preexisting: true, ..Reason::new(&ALREADY_DELETING, "it is being deleted already") };
            return (if has_successor { Action::Replace } else { Action::Delete }, vec![reason]);
        }
        if let Some(halt @ Halt::Everything(_)) = halt {
            if is_surplus {
                return held(halt, &[std::slice::from_ref(&self.scaling), outdated].concat());
            }
        } else if surplus.by_chance.contains(&index) && (outdated.is_empty() || halt.is_some()) {
            let tie = Reason::new(&FAILURE_DOMAIN_TIE, "failure domains tie, and the controller picks one at random");
            return (Action::Unknown, vec![tie, self.scaling.clone()]);
        } else if is_surplus {
            return (Action::Delete, vec![self.scaling.clone()]);
        }

        match (halt, &self.target.waiting) {
            (None, _) if !outdated.is_empty() => (Action::Replace, outdated.to_vec()),
            (Some(halt), _) if !outdated.is_empty() && self.deletions_left > 0 => {
                self.deletions_left -= 1;
                let message = format!("it goes within maxUnavailable and gets no successor: {}", halt.reason().message);
                (Action::Delete, [&[Reason { message, ..halt.reason().clone() }], outdated].concat())
            }
            (Some(halt), _) if !outdated.is_empty() => held(halt, outdated),
            (None, _) if !doubts.is_empty() => (Action::Unknown, doubts),
            (_, Some((_, why))) if !assessment.waiting.is_empty() => {
                (Action::Held, [std::slice::from_ref(why), &assessment.waiting].concat())
            }
            (Some(halt), _) if !doubts.is_empty() => held(halt, &doubts),
            _ => (Action::Keep, Vec::new()),
        }
    }
}

fn scaling_reason(target: &Target, present: usize) -> Reason {
    let owner = target.latest();
    let before = target.before.as_ref().map_or(present, replicas);
    let message = format!("there are {present} Machines for {} replicas", replicas(owner));
    if before == replicas(owner) {
        return Reason { preexisting: true, ..Reason::new(&SCALED_DOWN, message) };
    }
    super::assessment::field_reason(&SCALED_DOWN, &message, owner, "spec.replicas", &before.into())
}

/// Casts doubt where a Machine, or a template that its successor needs, is not in the input.
fn note_gaps(scene: &Scene, target: &Target, ruling: &mut Ruling, create: usize) {
    let Some(owner) = &target.after else { return };
    let needs_templates = create > 0 || ruling.assessments.iter().any(|it| !it.against.outdated.is_empty());
    for path in &ruling.templates {
        let Some(reference) = path.get(&owner.value).and_then(Reference::read) else { continue };
        let old = target.before.as_ref().and_then(|old| Reference::read(path.get(&old.value)?));
        // An export that leaves out a template in use is common, and says nothing about the cluster.
        let is_new = old.as_ref() != Some(&reference) || scene.stored_before(&reference).is_some();
        if !is_new || scene.written(&reference).is_some() || scene.stored_after(&reference).is_some() {
            continue;
        }
        let what = format!("{} {}", reference.kind().name, reference.name);
        let issue = Issue::new(&REFERENCE_NOT_FOUND, path.field("name"), format!("{what} is not in the input"));
        ruling.issues.push(issue.help("add it, or correct the name: no Machine can be made while it does not exist"));
        let doubt = Reason::new(&INPUT_MISSING, format!("it is replaced only if {what} exists, which the input lacks"));
        for assessment in ruling.assessments.iter_mut().filter(|it| needs_templates && !it.against.outdated.is_empty())
        {
            assessment.against.cast_doubt(doubt.clone());
        }
    }
    for Assessment { machine, against, .. } in &mut ruling.assessments {
        if machine.origin == Origin::Unreadable {
            against.cast_doubt(Reason::new(&INPUT_MISSING, "the Machine has fields that cannot be read"));
        }
    }
}

fn scheduled_rollout(scene: &Scene, target: &Target) -> Option<Issue> {
    let (path, after) = rollout_after(target.after.as_ref()?).filter(|(_, after)| *after > scene.world.now)?;
    let message = format!("every Machine made before {after} is replaced at that time");
    Some(Issue::new(&ROLLOUT_SCHEDULED, path, message).help("plan with --at to see that rollout"))
}

fn scheduled_renewal(ruling: &Ruling) -> Option<Issue> {
    let first = ruling.assessments.iter().filter_map(|it| it.against.scheduled_for).min()?;
    let message = format!("its Machines are replaced to renew their certificates, the first at {first}");
    Some(Issue::new(&ROLLOUT_SCHEDULED, FieldPath::of("spec"), message).help("plan with --at to see that rollout"))
}

/// A release that we have no rules for may compare any field.
fn edit_without_rules(scene: &Scene, target: &Target) -> Option<Reason> {
    let release = scene.world.installation.release_for(target.latest().kind().group);
    let changes = if release.is_supported() { Vec::new() } else { other::changes_of(scene, target) };
    let message = || format!("there are no rules for {release}, which may compare these fields");
    (!changes.is_empty()).then(|| Reason { changes, ..Reason::new(&UNSUPPORTED_RELEASE, message()) })
}

/// An owner that a topology generates has no text, so its findings go to the Cluster.
fn place(scene: &Scene, owner: &Resource, issue: Issue) -> Finding {
    if let Some(object) = &owner.object {
        return issue.on(object);
    }
    let message = format!("{} {}: {}", owner.value.str_at("kind"), owner.name(), issue.message);
    let issue = Issue { path: FieldPath::of("spec.topology"), message, ..issue };
    match scene.cluster {
        Some(cluster) => issue.on(cluster),
        None => Finding::new(issue.code, issue.message),
    }
}
