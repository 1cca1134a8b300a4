//! What a class's generated Clusters show, as findings on the class.

use std::collections::HashSet;

use capi_check_schema::path::FieldPath;

use super::certainty::{DeadEnds, Stopped};
use super::choice::{Draft, in_words};
use super::cluster::name_prefix;
use super::declared;
use super::readers::groups_of;
use super::tour::Tour;
use super::trial::{Fault, FaultKind};
use crate::load::field_error::FieldError;
use crate::load::model::{Patch, Target};
use crate::report::codes::classes::*;
use crate::report::{Advice, Finding};
use crate::topology::blueprint::Blueprint;
use crate::topology::edited_line::start_of_line;

const MOST_NAMED: usize = 8;

/// It adds the smallest Cluster that shows each fault to the tour.
pub(super) fn of(tour: &mut Tour) -> Vec<Finding> {
    let bench = tour.search.bench;
    let blueprint = bench.mould.blueprint;
    bench.extend_allowance();
    let mut issues = declared::undeclared_reads(bench);
    issues.extend(declared::unread_variables(bench).into_iter().map(|issue| (issue, None)));
    let dead_ends = DeadEnds::of(tour);
    for (fault, draft) in tour.faults.clone().into_iter().filter(|(fault, _)| fault.is_sure) {
        // A failure's message has its line, and its place is where a real Cluster's finding points.
        issues
            .push((of_fault(tour, &dead_ends, &fault, &draft), fault.line.filter(|_| fault.kind == FaultKind::Blank)));
    }
    for condition in &tour.never_on {
        let message = format!("no valid Cluster turns patch {:?} on", condition.patch.name);
        let help = "enabledIf must give exactly true: check it against the schemas of the variables that it reads";
        issues.push((FieldError::new(&PATCH_NEVER_ENABLED, condition.place.clone(), message).help(help), None));
    }
    issues.extend(tour.unseen_parents.values().cloned().chain(gaps(tour)).map(|issue| (issue, None)));
    issues.into_iter().map(|(issue, line)| placed(blueprint, issue, line)).collect()
}

fn placed(blueprint: &Blueprint, issue: FieldError, line: Option<usize>) -> Finding {
    let text = issue.path.get(blueprint.stored.value()).and_then(|it| it.as_str());
    let offset = text.zip(line).map(|(text, line)| start_of_line(text, line.saturating_sub(1)));
    let inner = offset.and_then(|offset| blueprint.object.locate_within(&issue.path, offset));
    let finding = issue.on(&blueprint.object);
    Finding { source: inner.or(finding.source), ..finding }
}

fn of_fault(tour: &mut Tour, dead_ends: &DeadEnds, fault: &Fault, draft: &Draft) -> FieldError {
    let class = tour.search.bench.mould.blueprint.class();
    let smallest = tour.search.shrink(draft, &fault.key());
    let shown = tour.add(&smallest).map(|(at, trial)| {
        // The smallest Cluster may show it for another reason, or in another group.
        (at, trial.faults.iter().find(|it| it.is_sure && it.key() == fault.key()).cloned())
    });
    let (position, fault) = match shown {
        Some((at, shown)) => (Some(at), shown.unwrap_or_else(|| fault.clone())),
        None => (None, fault.clone()),
    };
    let stopped = dead_ends.stopped_by(&fault);
    // Where no Cluster gets through, the choices that get past one fault are the cause of the next.
    let usual = if stopped.is_some() { Draft::default() } else { tour.base.clone() };
    let conditions: Vec<_> = smallest.beyond(&usual).map(ToString::to_string).collect();
    let when = match conditions.as_slice() {
        [] => "that sets no more than it must".to_owned(),
        conditions => format!("in which {}", in_words(conditions)),
    };
    let worker = |group: usize| match groups_of(class)[group].0 {
        Target::Deployment(name) | Target::Pool(name) => Some(format!("a worker of class {name}")),
        Target::InfrastructureCluster | Target::ControlPlane => None,
    };
    let what = &fault.issue.message;
    let (code, message) = match stopped {
        _ if fault.kind == FaultKind::Blank => (&NO_VALUE_PRINTED, format!("{what} in a Cluster {when}")),
        Some((stopped, is_joint)) => {
            let (code, which) = match stopped {
                Stopped::All => (&CLASS_ALWAYS_FAILS, "of this class".to_owned()),
                Stopped::AllWithWorkers => (&CLASS_ALWAYS_FAILS, "of this class that has workers".to_owned()),
                Stopped::UsersOf(group) => (&CLASS_MAY_FAIL, format!("with {}", worker(group).unwrap_or_default())),
            };
            let part = if is_joint { format!("for one {when}, ") } else { String::new() };
            (code, format!("no Cluster {which} can reconcile: {part}{what}"))
        }
        None => {
            let worker = worker(fault.group).map(|it| format!(", for {it}")).unwrap_or_default();
            (&CLASS_MAY_FAIL, format!("a Cluster {when} cannot reconcile{worker}: {what}"))
        }
    };
    let example = position.map(|at| format!("{} {}{}", Advice::RenderSample, name_prefix(&class.name), at + 1));
    let help: Vec<_> = fault.issue.help.iter().cloned().chain(example).collect();
    FieldError { code, message, help: Some(help.join("; ")).filter(|it| !it.is_empty()), ..fault.issue }
}

/// The names of the patches that no Cluster of the tour ran.
pub(super) fn not_reached(tour: &Tour) -> Vec<String> {
    let patches = tour.search.bench.mould.blueprint.class().patches.iter();
    patches.filter(|patch| !tour.reached.contains(&patch.name)).map(|patch| patch.name.clone()).collect()
}

/// What was not tried.
fn gaps(tour: &Tour) -> Vec<FieldError> {
    let bench = tour.search.bench;
    let (blueprint, class) = (bench.mould.blueprint, bench.mould.blueprint.class());
    let note = |place: FieldPath, message: String| FieldError::new(&CLASS_PARTLY_TRIED, place, message);
    if tour.drafts.is_empty() {
        let why = bench.manifest(&Draft::default()).err().unwrap_or_else(|| "it is too large".into());
        let issue =
            note(FieldPath::of("spec.variables"), format!("class {} was tried on no Cluster: {why}", class.name));
        return vec![issue.help("give each required variable an example that its schema allows")];
    }
    if let Some(template) = blueprint.missing.first() {
        let message = format!(
            "class {} was not tried in full: {} {} is not in the input",
            class.name, template.kind, template.name
        );
        return vec![note(template.path.field("name"), message).help(Advice::SupplyClass)];
    }
    let never_on: HashSet<_> = tour.never_on.iter().map(|it| &it.patch.name).collect();
    let is_missed =
        |it: &&Patch| it.external.is_none() && !tour.reached.contains(&it.name) && !never_on.contains(&it.name);
    let missed: Vec<_> = class.patches.iter().filter(is_missed).collect();
    let external: Vec<_> = class.patches.iter().filter(|patch| patch.external.is_some()).collect();
    let mut notes = Vec::new();
    if let Some(first) = missed.first() {
        let message = format!("no generated Cluster ran {}", named(&missed));
        let help = "mend any fault that comes before, or give its variables examples that turn it on and pass";
        notes.push(note(first.path.field("name"), message).help(help));
    }
    if let Some(first) = external.first() {
        let message = format!("class {} was tried without the external {}", class.name, named(&external));
        notes.push(note(first.path.field("external"), message));
    }
    if tour.is_cut_short {
        let message = format!(
            "class {} has more choices than the {} Clusters that it was tried on",
            class.name,
            tour.drafts.len()
        );
        notes.push(note(FieldPath::of("spec.variables"), message));
    }
    notes
}

fn named(patches: &[&Patch]) -> String {
    let names: Vec<_> = patches.iter().map(|patch| format!("{:?}", patch.name)).collect();
    match names.len() {
        1 => format!("patch {}", names[0]),
        ..=MOST_NAMED => format!("patches {}", names.join(", ")),
        count => format!("patches {} and {} more", names[..MOST_NAMED].join(", "), count - MOST_NAMED),
    }
}
