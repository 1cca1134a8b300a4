//! Objects that we cannot generate as the controller does, since an extension or a provider has a hand in them.
//!
//! The current object is taken to be what the old inputs gave. Only the differences that nobody can write over are
//! carried onto it, and the rest become doubts.

use capi_check_go::template::Reliance;
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::causes::Authorship;
use super::generate::Desired;
use super::patches::Write;
use crate::base::json::Json;
use crate::base::kinds::Kind;
use crate::load::api::go_types::is_own_kind;
use crate::load::before_after::ApiObject;
use crate::load::diff::{self, Difference};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::model::Patch;
use crate::load::owners::planes::with_template_defaults;
use crate::load::provider_tables::Table;
use crate::report::codes::topology::{EXTERNAL_PATCH, PATCH_UNPREDICTABLE, PROVIDER_MAY_DEFAULT};
use crate::report::{Advice, Change, Changes, Reason};

/// Whether the controller is sure to get the same object from both.
pub(super) fn is_same(previous: &Desired, desired: &Desired) -> bool {
    diff::equal(&previous.value, &desired.value)
        && has_same_inputs(previous, desired)
        && desired.trace.unpredictable.is_empty()
}

/// Whether all that goes into the spec is the same. A random function may still make something else of it.
pub(super) fn has_same_inputs(previous: &Desired, desired: &Desired) -> bool {
    diff::equal(&previous.value["spec"], &desired.value["spec"])
        && changed_call(Some(previous), desired).is_none()
        && changed_blindly(Some(previous), desired).is_none()
        && changed_out_of_sight(Some(previous), desired).is_none()
        && first_changed(&previous.trace.unpredictable_inputs, &desired.trace.unpredictable_inputs).is_none()
}

/// Whether the desired object can be applied to `current` as it is.
pub(super) fn is_comparable(authorship: &Authorship, current: &Object) -> bool {
    let Authorship { desired, previous, .. } = authorship;
    let is_exact = |it: &Desired| {
        it.trace.is_exact()
            && it.trace.unplaced.is_empty()
            && it.template.is_none_or(|template| !template.is_unconverted)
    };
    let is_readable = is_own_kind(&desired.value)
        || desired.value["apiVersion"] == current.api_version()
        || desired.value["kind"] != current.kind();
    is_exact(desired) && is_readable && (current.managed_fields_json().is_some() || previous.is_none_or(is_exact))
}

pub(super) fn transplant(authorship: &Authorship, current: Value, may_have_drifted: bool) -> Revision {
    let Authorship { reconcile, desired, previous, .. } = *authorship;
    let in_stored_version = |it: &Desired| reconcile.states.in_controller_version(it.value.clone());
    let wanted = ApiObject::new(in_stored_version(desired));
    let differences = wanted.differences_from(&previous.map_or_else(|| current.clone(), in_stored_version));
    let is_sure = |it: &Difference| is_certain(authorship, it) && (previous.is_some() || it.to.is_some());
    let (certain, possible): (Vec<_>, Vec<_>) = differences.into_iter().partition(is_sure);
    let mut new = current.clone();
    // Backwards, so that removing an item of a list leaves the other indexes right.
    let (removals, writes): (Vec<_>, Vec<_>) = certain.into_iter().partition(|it| it.to.is_none());
    writes.iter().for_each(|it| it.path.put(&mut new, it.path.get(&wanted.value).cloned()));
    removals.iter().rev().for_each(|it| it.path.put(&mut new, None));

    let kind = desired.value.str_at("kind");
    let unpredictable = previous.into_iter().chain([desired]).find_map(|it| it.trace.unpredictable.first());
    let call =
        changed_call(previous, desired).or_else(|| Some(desired.trace.calls.first().filter(|_| may_have_drifted)?.0));
    let is_in_spec = |it: &Difference| previous.is_some() && it.path.starts_with(&FieldPath::of("spec"));
    let known: Vec<_> = possible.into_iter().filter(is_in_spec).collect();
    let is_in_other_version = previous.is_none_or(|previous| {
        let table = Table::of(reconcile.states.installation, Kind::of_object(&desired.value));
        previous.value["apiVersion"] != desired.value["apiVersion"]
            && !(desired.trace.calls.is_empty()
                && table.is_some_and(|it| it.is_only_moved(&previous.value, &desired.value)))
    });
    // The same edit reaches each of the Cluster's templates, and is named once for all of them.
    let edits = call.map(|patch| (patch, authorship.edits_of(patch))).filter(|(_, edits)| !edits.is_empty());
    let of_edits = edits.map(|(patch, changes)| {
        let message =
            format!("the external patch {:?} gets other inputs; only its extension can say what it writes", patch.name);
        let is_asked = reconcile.is_asking();
        Reason {
            changes: changes.into(),
            help: (!is_asked).then(|| Advice::CallExtensions.into()),
            ..Reason::new(&EXTERNAL_PATCH, message)
        }
    });
    let doubt = match (call, unpredictable) {
        (Some(_), _) if of_edits.is_some() && known.is_empty() => None,
        (Some(patch), _) => Some(Reason::new(
            &EXTERNAL_PATCH,
            format!(
                "the external patch {:?} may get other inputs for the {kind}; only its extension can say what it writes",
                patch.name
            ),
        )),
        (_, Some((patch, _, why))) => {
            Some(Reason::new(&PATCH_UNPREDICTABLE, format!("the patch {:?} cannot be predicted: {why}", patch.name)))
        }
        _ if let Some(patch) = changed_blindly(previous, desired) => Some(Reason::new(
            &PATCH_UNPREDICTABLE,
            format!("the patch {:?} cannot be predicted: it needs a secret that was withheld", patch.name),
        )),
        _ if may_have_drifted || is_in_other_version => {
            let message =
                format!("the {kind} cannot be compared with the one in the input; give both in one API version");
            Some(Reason::new(&PROVIDER_MAY_DEFAULT, message))
        }
        _ if let Some(patch) = changed_out_of_sight(previous, desired) => Some(Reason::new(
            &PATCH_UNPREDICTABLE,
            format!("the patch {:?} cannot be predicted: it edits a part of the {kind} that is not seen", patch.name),
        )),
        _ if let Some((patch, _)) = desired.trace.calls.first().filter(|_| !known.is_empty()) => Some(Reason::new(
            &EXTERNAL_PATCH,
            format!("only its extension can say what the external patch {:?} leaves in the {kind}", patch.name),
        )),
        _ => None,
    };
    let doubts = doubt.map(|doubt| Reason { changes: explained(authorship, known), ..doubt });
    Revision { values: Some((current, new)), issues: Vec::new(), doubts: of_edits.into_iter().chain(doubts).collect() }
}

/// Turns the rotation of a provider's template into a doubt when it only loses fields that a webhook may put back.
pub(super) fn doubt_provider(authorship: &Authorship, revision: &mut Revision) {
    let Authorship { reconcile, group, desired, .. } = *authorship;
    let Some((old, new)) = revision.values.as_mut().filter(|_| group.rotates(desired.part)) else { return };
    let kind = desired.value.str_at("kind");
    if is_own_kind(new)
        || with_template_defaults(new).is_some()
        || old["kind"] != kind
        || reconcile.states.crds.schema(desired.value.str_at("apiVersion"), kind).is_some()
    {
        return;
    }
    let in_spec = |it: Difference| Difference { path: FieldPath::of("spec").join(&it.path), ..it };
    let dropped: Vec<_> = diff::between(&old["spec"], &new["spec"]).into_iter().map(in_spec).collect();
    let is_dropped_field = |it: &Difference| it.to.is_none() && !it.path.parent().get(old).is_some_and(Value::is_array);
    if !dropped.is_empty() && dropped.iter().all(is_dropped_field) {
        let message = format!(
            "the {kind} loses fields, and is rotated unless its provider defaults them to the same; add its CRD to settle this"
        );
        revision
            .doubts
            .push(Reason { changes: explained(authorship, dropped), ..Reason::new(&PROVIDER_MAY_DEFAULT, message) });
        new["spec"] = old["spec"].clone();
    }
}

fn explained(authorship: &Authorship, differences: impl IntoIterator<Item = Difference>) -> Changes {
    differences.into_iter().map(|it| Change { cause: authorship.cause_of(&it.path).if_known(), ..it.into() }).collect()
}

/// An external patch that is added, removed or given something new.
pub(super) fn changed_call<'d>(previous: Option<&'d Desired>, desired: &'d Desired) -> Option<&'d Patch> {
    first_changed(previous.map_or(&[], |previous| &previous.trace.calls), &desired.trace.calls)
}

/// A patch that uses a withheld secret, and may make something else of it than before.
fn changed_blindly<'d>(previous: Option<&'d Desired>, desired: &'d Desired) -> Option<&'d Patch> {
    first_changed(previous.map_or(&[], |previous| &previous.trace.blind), &desired.trace.blind)
}

/// A patch that writes something else to a place that our template lacks.
fn changed_out_of_sight<'d>(previous: Option<&'d Desired>, desired: &'d Desired) -> Option<&'d Patch> {
    first_changed(previous.map_or(&[], |previous| &previous.trace.unplaced), &desired.trace.unplaced)
}

fn first_changed<'d>(old: &[(&'d Patch, Value)], new: &[(&'d Patch, Value)]) -> Option<&'d Patch> {
    let differs = |index: &usize| old.get(*index).zip(new.get(*index)).is_none_or(|(a, b)| !diff::equal(&a.1, &b.1));
    let index = (0..old.len().max(new.len())).find(differs)?;
    new.get(index).or(old.get(index)).map(|(patch, _)| *patch)
}

/// Whether the new side of the difference is the one that the controller gets.
fn is_certain(authorship: &Authorship, difference: &Difference) -> bool {
    let Authorship { desired, previous, .. } = *authorship;
    let path = authorship.in_desired_version(&difference.path);
    if desired.setter_of(&path).is_some() || path.starts_with(&FieldPath::of("metadata")) {
        return true;
    }
    if previous.is_some_and(|previous| {
        previous.value["apiVersion"] != desired.value["apiVersion"] && !is_own_kind(&desired.value)
    }) {
        return false;
    }
    let in_template = desired.path_in_template(&path);
    let is_blind_alike = changed_blindly(previous, desired).is_none();
    let is_seen = |write: &Write| {
        // A list that gains or loses an item changes, whatever is in the item.
        let is_whole_item = write.operation.pointer.ends_with("/-")
            && write.path == in_template
            && (difference.from.is_none() || difference.to.is_none());
        is_blind_alike || (!write.is_enabled_blindly && (write.reliance != Reliance::Computes || is_whole_item))
    };
    let [before, after] =
        authorship.writes().each_ref().map(|it| it.at(&in_template).map(|write| write.is_final && is_seen(write)));
    after.unwrap_or_else(|| {
        before.unwrap_or(true) && previous.into_iter().chain([desired]).all(|it| it.trace.calls.is_empty())
    })
}

/// What becomes of an object's content, whatever its name will be.
#[derive(Default)]
pub(super) struct Revision {
    /// The object before and after. Absent when it stays as it is.
    pub values: Option<(Value, Value)>,
    pub issues: Vec<FieldError>,
    pub doubts: Vec<Reason>,
}
