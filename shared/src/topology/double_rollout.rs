//! A commit that edits a class and its Cluster is acted on twice: the class is stored first.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::generate::Desired;
use super::inputs::TopologyInputs;
use super::reconcile::{GroupStep, Reconcile};
use super::role::{Group, Part};
use crate::base::kinds::Kind;
use crate::load::diff;
use crate::load::field_error::FieldError;
use crate::load::owners::OwnerRules;
use crate::report::codes::topology::DOUBLE_ROLLOUT;
use crate::report::{Finding, Reason};

/// The doubt is for Machines whose second rollout only undoes the first: whether they go is a race.
pub(super) fn check(
    reconcile: &Reconcile,
    step: &GroupStep,
    previous: &[Desired],
    desired: &[Desired],
) -> Option<(Finding, Option<Reason>)> {
    let (old, new, group) = (reconcile.old?, reconcile.new, step.group);
    let is_split = old.cluster.class_key() == new.cluster.class_key() && !reconcile.edit.reads_alike;
    let is_class_edited = !old.blueprint.agrees_on(&new.blueprint, old.cluster.target(group)?);
    if !is_split || !is_class_edited || old.cluster.is_paused() || group == Group::InfrastructureCluster {
        return None;
    }
    let halfway = reconcile.edit.halfway.get_or_init(|| {
        let (cluster, faults) = old.cluster.defaulted(&new.blueprint);
        let is_admitted = !faults.iter().any(FieldError::is_error);
        is_admitted.then(|| TopologyInputs { blueprint: new.blueprint.clone(), cluster })
    });
    let between = reconcile.generate(halfway.as_ref()?, group, step.version()?).ok()?;
    let is_unanswered = |objects: &[Desired]| objects.iter().any(|it| !it.trace.calls.is_empty());
    if is_unanswered(&between) && !is_unanswered(desired) {
        return None;
    }
    if !rolls(group, previous, &between) || !rolls(group, &between, desired) {
        return None;
    }
    let is_undone = !rolls(group, previous, desired);
    let message = match is_undone {
        true => format!("the class's edit starts a rollout of {group} before this Cluster's edit undoes it"),
        false => format!("{group} is rolled out twice: for the class's edit, and then for this Cluster's"),
    };
    let doubt = is_undone.then(|| Reason::new(&DOUBLE_ROLLOUT, &message));
    let issue = FieldError::new(&DOUBLE_ROLLOUT, FieldPath::of("spec.topology"), message)
        .help("edit a copy of the class and move the Cluster to it in the same edit, or pause the Cluster first");
    Some((issue.on(&new.cluster.object), doubt))
}

fn rolls(group: Group, from: &[Desired], to: &[Desired]) -> bool {
    let both = |part| [from, to].map(|all| all.iter().find(|it| it.part == part).map_or(&Value::Null, |it| &it.value));
    let rotates = |part| {
        let [old, new] = both(part);
        group.rotates(part) && !diff::equal(&old["spec"], &new["spec"])
    };
    let [old, new] = both(Part::Owner);
    rotates(Part::Infrastructure) || rotates(Part::Bootstrap) || OwnerRules::of(Kind::of_object(new)).rolls(old, new)
}
