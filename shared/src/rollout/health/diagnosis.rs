//! The MachineHealthCheck controller: which Machines fail a check, and whether its limit lets it act on them.

use capi_check_schema::path::FieldPath;
use jiff::SignedDuration;
use serde_json::Value;

use super::headcount::Leeway;
use super::moment::{self, Moment, Subject, Watch};
use super::symptoms::{self, Evidence};
use super::tags::Pick;
use crate::base::labels::{PAUSED as PAUSE_ANNOTATION, REMEDIATE_MACHINE};
use crate::base::release::Behaviour;
use crate::load::before_after::ApiObject;
use crate::load::diff::{self, Difference};
use crate::load::model::Truth;
use crate::load::owners::{Hold, Test};
use crate::report::codes::health::*;
use crate::report::codes::rollout::{INPUT_MISSING, PAUSED};
use crate::report::{Change, Reason};
use crate::rollout::assessment::explain;
use crate::rollout::remediation::{Fate, Remediation};

/// A longer timeout is a way to turn a test off, and Machines may have been failing behind it.
const LONGEST_TIMEOUT_IN_EARNEST: SignedDuration = SignedDuration::from_hours(24);

/// What the checks ask for one Machine.
#[derive(Clone, Default)]
pub(super) struct Call {
    pub to_owner: Option<Remediation>,
    /// To the controller of a remediation template.
    pub external: Option<Remediation>,
}

impl Call {
    pub fn fate(&self) -> Option<Fate> {
        Some(self.to_owner.as_ref()?.fate)
    }
}

/// How many of a check's Machines count against its limit.
#[derive(Default)]
struct Unhealthy {
    certain: usize,
    /// Beside those.
    possible: usize,
    /// These count only until they are gone.
    deleting: usize,
    /// Healthy or not, those that the change may take.
    leaving: usize,
}

/// One for each subject of `moment`.
pub(super) fn calls(moment: &Moment, before: &Moment) -> Vec<Call> {
    let without_check = |index| Call { to_owner: standing_call(moment, before, index), external: None };
    let mut calls: Vec<_> = (0..moment.subjects.len()).map(without_check).collect();
    for watch in &moment.watches {
        let diagnoses: Vec<_> = watch.subjects.iter().map(|pick| diagnose(moment, before, watch, *pick)).collect();
        if diagnoses.iter().all(Option::is_none) {
            continue;
        }
        let unhealthy = count(moment, watch, &diagnoses);
        let check_edits = edits_of_check(before, watch);
        for (&Pick { index, .. }, diagnosis) in watch.subjects.iter().zip(diagnoses) {
            let Some(mut diagnosis) = diagnosis else { continue };
            let (old, new) = (&before.subjects[index], &moment.subjects[index]);
            diagnosis.reasons[0].changes = [check_edits.clone(), edits_of_template(old, new)].concat().into();
            let is_counted = diagnosis.fate == Fate::Certain && !new.is_leaving;
            let asked = match pause(moment, watch) {
                Some(pause) => diagnosis.stopped(pause),
                None => within_limit(diagnosis, watch, &unhealthy, is_counted, may_be_among_fewer(old, new)),
            };
            calls[index].add(watch, asked);
        }
    }
    calls
}

impl Call {
    fn add(&mut self, watch: &Watch, asked: Option<Remediation>) {
        let Some(template) = &watch.check.external else {
            self.to_owner = Remediation::graver(self.to_owner.take(), asked);
            return;
        };
        let message =
            format!("the controller of {} {} decides what becomes of it", template.kind().name, template.name);
        let asked = asked.map(|it| it.limited(Fate::Possible, Reason::new(&EXTERNAL_REMEDIATION, message)));
        self.external = Remediation::graver(self.external.take(), asked);
    }
}

/// What the Machine's own conditions say, whichever checks the input has.
fn standing_call(moment: &Moment, before: &Moment, index: usize) -> Option<Remediation> {
    let (subject, release) = (&moment.subjects[index], moment.view.states.installation.core);
    let last_check = subject.machine.condition("HealthCheckSucceeded");
    let is_still_due = last_check == Some(Truth::False)
        || (release.has(Behaviour::SetRemediatesRecoveredMachine) && !subject.tags.is_control_plane());
    if subject.machine.is_deleting() {
        return None;
    }
    if subject.machine.is_left_to_its_owner() && is_still_due {
        let reason = Reason::new(&UNHEALTHY, "it has failed a health check, and waits for its owner to delete it");
        return Some(Remediation::new(Fate::Certain, reason));
    }
    let is_newly_marked = subject.tags.is_marked && !before.subjects[index].tags.is_marked;
    if is_newly_marked && last_check.is_some() && before.watches.is_empty() && moment.watches.is_empty() {
        let message = format!("it gets the annotation {REMEDIATE_MACHINE}, and the input lacks its MachineHealthCheck");
        return Some(Remediation::new(Fate::Possible, Reason::new(&INPUT_MISSING, message)));
    }
    None
}

fn diagnose(moment: &Moment, before: &Moment, watch: &Watch, pick: Pick) -> Option<Remediation> {
    let (subject, check) = (&moment.subjects[pick.index], watch.check);
    if subject.machine.is_deleting() {
        return None;
    }
    let mut open = Vec::new();
    for test in &check.tests {
        capi_check_go::budget::step();
        match symptoms::evidence(moment, subject, test) {
            Evidence::Passes => {}
            Evidence::Fails if pick.is_certain => {
                let message = format!("it fails {check}, since {}", symptoms::describe(test));
                return Some(Remediation::new(Fate::Certain, Reason::new(&UNHEALTHY, message)));
            }
            Evidence::Fails => {
                let message =
                    format!("it fails {check} if that selects it; plan against the cluster to see its labels");
                return Some(Remediation::new(Fate::Possible, Reason::new(&HEALTH_UNKNOWN, message)));
            }
            evidence if !was_watched_for(before, watch, pick.index, test, evidence) => open.push(test),
            _ => {}
        }
    }
    if has_failed_already(moment, before, watch, pick.index) {
        return Some(Remediation::new(Fate::Certain, Reason::new(&UNHEALTHY, format!("it has failed {check}"))));
    }
    let symptom = symptoms::describe(open.last()?);
    let advice = if subject.machine.is_assumed() { "plan against the cluster to see" } else { "look at its Node" };
    let message = format!("it fails {check} if {symptom}; {advice}");
    Some(Remediation::new(Fate::Possible, Reason::new(&HEALTH_UNKNOWN, message)))
}

/// Whether a Machine with this symptom would have been remediated without the change, if only a little later.
fn was_watched_for(before: &Moment, watch: &Watch, index: usize, test: &Test, evidence: Evidence) -> bool {
    let subject = &before.subjects[index];
    let could_delete = subject.owner.is_none_or(|owner| moment::in_flight(owner) > 0);
    let has_passed = subject.machine.condition("HealthCheckSucceeded") == Some(Truth::True);
    subject.watched_by.iter().any(|pick| {
        let old = &before.watches[pick.index];
        let Some(timeout) = old.check.timeout_for(&test.symptom) else { return false };
        let is_in_time =
            timeout <= test.timeout || (evidence == Evidence::Unseen && timeout <= LONGEST_TIMEOUT_IN_EARNEST);
        let was_selected = pick.is_certain || old.check.selector == watch.check.selector;
        let was_running = !old.check.is_paused || watch.check.is_paused;
        let was_free = (has_passed && evidence == Evidence::Unseen) || (could_delete && acts_no_more_than(watch, old));
        is_in_time && was_selected && was_running && was_free
    })
}

/// At any size that manifests leave open. A scale-up alone is no reason to doubt Machines that show no symptom.
fn acts_no_more_than(new: &Watch, old: &Watch) -> bool {
    let Leeway { fewer, more, .. } = new.leeway;
    let totals = |watch: &Watch| {
        let shown = watch.subjects.len();
        [shown.saturating_sub(fewer).max(1).min(shown), shown, shown.saturating_add(more)]
    };
    let is_within = |(new_total, old_total): (usize, usize)| {
        let (now, then) = (new.check.limit.among(new_total), old.check.limit.among(old_total));
        let had_no_ceiling = *then.end() == old_total;
        then.start() <= now.start() && (had_no_ceiling || now.end() <= then.end())
    };
    // Rounding can hide a larger percentage at those three sizes.
    let may_round_higher = (fewer > 0 || more > 0) && new.check.limit.is_larger_share_than(old.check.limit);
    let is_same_remedy = old.check.external.is_none()
        || old.check.external.as_ref().map(|it| it.identity()) == new.check.external.as_ref().map(|it| it.identity());
    is_same_remedy && !may_round_higher && totals(new).into_iter().zip(totals(old)).all(is_within)
}

/// The controller records that a Machine has failed even when it may not act, but not which test.
fn has_failed_already(moment: &Moment, before: &Moment, watch: &Watch, index: usize) -> bool {
    let (old, new) = (&before.subjects[index], &moment.subjects[index]);
    old.machine.condition("HealthCheckSucceeded") == Some(Truth::False)
        && (new.tags.is_marked || !old.tags.is_marked)
        && !old.watched_by.is_empty()
        && old.watched_by.iter().all(|pick| watch.check.is_as_strict_as(before.watches[pick.index].check))
}

fn count(moment: &Moment, watch: &Watch, diagnoses: &[Option<Remediation>]) -> Unhealthy {
    let mut unhealthy = Unhealthy::default();
    for (pick, diagnosis) in watch.subjects.iter().zip(diagnoses) {
        let subject = &moment.subjects[pick.index];
        unhealthy.leaving += usize::from(subject.is_leaving || subject.machine.is_deleting());
        match diagnosis {
            _ if subject.machine.is_deleting() => unhealthy.deleting += 1,
            Some(it) if it.fate == Fate::Certain && !subject.is_leaving => unhealthy.certain += 1,
            None if subject.machine.has_node() => {}
            _ => unhealthy.possible += 1,
        }
    }
    unhealthy
}

/// An owner copies labels and annotations to one Machine after the other, so a check sees the first ones alone. And
/// manifests do not say how large an autoscaled pool is.
fn may_be_among_fewer(old: &Subject, new: &Subject) -> bool {
    old.tags != new.tags || (new.machine.is_assumed() && new.owner.is_some_and(|owner| owner.is_autoscaled))
}

fn pause(moment: &Moment, watch: &Watch) -> Option<Reason> {
    if moment.is_paused {
        return Some(Hold::ClusterPaused.reason());
    }
    let check = watch.check;
    check.is_paused.then(|| Reason::new(&PAUSED, format!("{check} has the annotation {PAUSE_ANNOTATION}")))
}

/// `is_counted` says whether the Machine is among the certain ones of `unhealthy`.
fn within_limit(
    diagnosis: Remediation,
    watch: &Watch,
    unhealthy: &Unhealthy,
    is_counted: bool,
    may_be_fewer: bool,
) -> Option<Remediation> {
    let (acts_at, total) = (watch.acts_at(), watch.subjects.len());
    let (fewest, most) = (unhealthy.certain + usize::from(!is_counted), unhealthy.certain + unhealthy.possible);
    let once_scaled = watch.check.limit.among((total - unhealthy.leaving).saturating_add(watch.leeway.created));
    if [acts_at, once_scaled].iter().any(|acts_at| acts_at.contains(&fewest) && acts_at.contains(&most)) {
        return Some(diagnosis);
    }
    // A limit holds only if it does at every size. A new Machine counts as unhealthy until it has a Node.
    let may_act_at = watch.may_act_at();
    let rule = format!("{} acts only while {} of its {total} Machines are unhealthy", watch.check, watch.check.limit);
    let is_too_many = fewest.saturating_sub(watch.leeway.fewer) > *may_act_at.end() && !may_be_fewer;
    let is_too_few = (most + unhealthy.deleting).saturating_add(watch.leeway.growth()) < *may_act_at.start();
    if may_act_at.is_empty() || is_too_many || is_too_few {
        return diagnosis.stopped(Reason::new(&REMEDIATION_HELD, format!("{rule}, and the count is {fewest}")));
    }
    if diagnosis.fate == Fate::Possible {
        return Some(diagnosis);
    }
    let open =
        if watch.leeway == Leeway::default() { "the others" } else { "the others and on how many there will be" };
    let message = format!("{rule}, which hinges on {open}");
    Some(diagnosis.limited(Fate::Possible, Reason::new(&HEALTH_UNKNOWN, message)))
}

fn edits_of_check(before: &Moment, watch: &Watch) -> Vec<Change> {
    let new = &watch.check.resource;
    // Those of a state are sorted.
    let found = before.watches.binary_search_by_key(&new.name(), |old| old.check.resource.name());
    found.map(|index| edits(&before.watches[index].check.resource, new, &FieldPath::of("spec"))).unwrap_or_default()
}

/// The edits to the labels and annotations that the Machine's owner gives it.
fn edits_of_template(old: &Subject, new: &Subject) -> Vec<Change> {
    let mut changes = Vec::new();
    let templates = [old.owner.zip(new.owner), old.set.zip(new.set)];
    for (former, owner) in templates.into_iter().flatten().filter(|_| old.tags != new.tags) {
        let sections = [owner.machine_labels.path(), owner.machine_annotations.path()];
        changes.extend(sections.iter().flat_map(|section| edits(&former.resource, &owner.resource, section)));
    }
    changes
}

fn edits(old: &ApiObject, new: &ApiObject, within: &FieldPath) -> Vec<Change> {
    let [from, to] = [old, new].map(|object| within.get(&object.value).unwrap_or(&Value::Null));
    let placed = diff::between(from, to).into_iter().map(|it| Difference { path: within.join(&it.path), ..it });
    placed.map(|difference| explain(new, &FieldPath::root(), difference)).collect()
}
