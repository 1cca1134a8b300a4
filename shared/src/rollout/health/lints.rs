//! Warnings for a check that never ends or can never act. They go by the owners, so that new pools count too.

use std::collections::HashSet;

use capi_check_schema::path::FieldPath;

use super::moment::{self, Family, Moment, Watch};
use super::tags::{LabelIndex, Tags};
use super::{guards, symptoms};
use crate::base::labels::REMEDIATE_MACHINE;
use crate::load::before_after::ApiObject;
use crate::load::field_error::FieldError;
use crate::load::owners::Matching;
use crate::report::Finding;
use crate::report::codes::health::{HEALTH_CHECK_CANNOT_ACT, HEALTH_CHECK_NEVER_ENDS};
use crate::report::codes::rollout::EDIT_REACHES_NO_MACHINE;
use crate::rollout::cluster_view;

type Flaw<'m> = (&'m ApiObject, FieldError);

/// Those that the change brings in.
pub(super) fn new_flaws(before: &Moment, after: &Moment) -> Vec<Finding> {
    let mut found = flaws(after);
    if found.is_empty() {
        return Vec::new();
    }
    let identity = |(object, issue): &Flaw| (object.name().to_owned(), issue.message.clone());
    let old: HashSet<_> = flaws(before).iter().map(identity).collect();
    found.retain(|flaw| !old.contains(&identity(flaw)));
    found.into_iter().map(|(object, issue)| cluster_view::place(after.view, object, issue)).collect()
}

fn flaws<'m>(moment: &Moment<'m>) -> Vec<Flaw<'m>> {
    let next_machine = |family: &Family| Tags::of_next(&moment.view.key.name, family.owner);
    let tags: Vec<_> = moment.families.iter().map(next_machine).collect();
    let labels = LabelIndex::new(tags.iter().collect());
    let mut is_watched = vec![false; tags.len()];
    let mut flaws = Vec::new();
    for watch in &moment.watches {
        let mut picks = labels.select(&watch.check.selector);
        picks.iter().for_each(|pick| is_watched[pick.index] = true);
        let selects_nothing = picks.is_empty() && watch.subjects.is_empty();
        picks.retain(|pick| !tags[pick.index].is_exempt);
        let families: Vec<_> = picks.iter().map(|pick| &moment.families[pick.index]).collect();

        let mut issues = never_ends(watch, &families);
        // A topology deletes the check of a pool that it no longer has.
        if selects_nothing && !watch.check.is_generated && !tags.is_empty() {
            let issue = cannot_act(FieldPath::of("spec.selector"), "it selects no Machine of any owner in the input");
            issues.push(issue.help("select labels that the owner's Machine template has"));
        }
        issues.extend(limit_out_of_reach(watch, &families));
        if watch.check.external.is_none() {
            issues.extend(families.iter().filter_map(|family| owner_never_acts(moment, family, families.len())));
        }
        flaws.extend(issues.into_iter().map(|issue| (&watch.check.resource, issue)));
    }
    for (Family { owner, .. }, is_watched) in moment.families.iter().zip(is_watched) {
        if Tags::marks_all(owner) && !is_watched {
            let path = owner.machine_annotations.path().key(REMEDIATE_MACHINE);
            let message = "this does nothing until a MachineHealthCheck selects the Machines";
            let issue = FieldError::new(&EDIT_REACHES_NO_MACHINE, path, message);
            flaws.push((&owner.resource, issue.help("remove it: such a check would remediate them without end")));
        }
    }
    flaws
}

fn never_ends(watch: &Watch, families: &[&Family]) -> Vec<FieldError> {
    let mut issues = Vec::new();
    for test in watch.check.tests.iter().filter(|test| symptoms::is_normal(&test.symptom)) {
        let message = format!("each healthy Machine and each successor fails this: {}", symptoms::describe(test));
        let issue = FieldError::new(&HEALTH_CHECK_NEVER_ENDS, test.path.clone(), message);
        issues.push(issue.help("list the statuses of an unhealthy one, such as Ready being False or Unknown"));
    }
    for Family { owner, .. } in families.iter().filter(|family| Tags::marks_all(family.owner)) {
        let (kind, name) = (owner.kind().name, owner.name());
        let message = format!("{kind} {name} puts {REMEDIATE_MACHINE} on each Machine and each successor");
        let issue = FieldError::new(&HEALTH_CHECK_NEVER_ENDS, FieldPath::of("spec.selector"), message);
        issues.push(issue.help("annotate single Machines and not their template, or set a time for a rollout"));
    }
    issues
}

fn cannot_act(path: FieldPath, message: impl Into<String>) -> FieldError {
    FieldError::new(&HEALTH_CHECK_CANNOT_ACT, path, message)
}

fn limit_out_of_reach(watch: &Watch, families: &[&Family]) -> Option<FieldError> {
    // Manifests do not say how far the autoscaler takes a pool.
    if families.iter().any(|family| family.owner.is_autoscaled || family.target.unseen_size.is_some()) {
        return None;
    }
    let (check, total) = (watch.check, families.iter().map(|family| family.owner.replicas.value).sum::<usize>());
    if total == 0 || !check.limit.among(total).is_empty() {
        return None;
    }
    let message = format!("it acts only while {} of its {total} Machines are unhealthy, so never", check.limit);
    Some(cannot_act(check.limit_path.clone(), message).help("allow for one unhealthy Machine at least"))
}

/// `selected` is the number of owners whose Machines the check selects.
fn owner_never_acts(moment: &Moment, family: &Family, selected: usize) -> Option<FieldError> {
    let (owner, subjects) = (family.owner, &moment.subjects[family.subjects.clone()]);
    let has_old_set = || subjects.iter().any(|subject| guards::is_in_old_set(moment, owner, subject));
    let (why, help) = match owner.rules.matching {
        Matching::KubeadmControlPlane if owner.replicas.value == 1 && selected == 1 => {
            ("does not remediate its only Machine once that has come up", "give it three replicas")
        }
        Matching::MachineDeployment if moment::in_flight(owner) == 0 => {
            ("remediates no Machine while its maxInFlight is 0", "raise maxInFlight")
        }
        Matching::MachineDeployment if owner.rolls_on_delete && has_old_set() => {
            ("does not remediate the outdated Machines that OnDelete leaves", "delete those Machines yourself")
        }
        _ => return None,
    };
    let message = format!("{} {} {why}", owner.kind().name, owner.name());
    Some(cannot_act(FieldPath::of("spec.selector"), message).help(help))
}
