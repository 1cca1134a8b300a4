//! A Cluster whose status says that its reconcile fails, for a cause that our own rules do not find.

use capi_check_schema::path::FieldPath;

use super::Purpose;
use super::current_state::CurrentState;
use super::extensions::{Consultation, Subject};
use super::inputs::ClusterEdit;
use super::reconcile::Reconcile;
use crate::load::before_after::BeforeAfter;
use crate::load::field_error::FieldError;
use crate::load::owners::Hold;
use crate::report::codes::topology::TOPOLOGY_FAILING;
use crate::report::{Finding, Reason};
use crate::sensitive::status_messages;

/// The controller's message. A cause that we find in the old inputs is left out: the new ones show whether it stays.
pub(super) fn unexplained<'p>(reconcile: &Reconcile<'p>) -> Option<&'p str> {
    let old = reconcile.old.filter(|_| reconcile.purpose() == Purpose::Changes)?;
    let message = old.cluster.failure.as_deref().filter(|_| !reconcile.states.is_from_manifests())?;
    if old.blueprint.is_ahead && old.blueprint.entry.unreconciled.is_none() {
        return None;
    }
    let states = BeforeAfter { after: reconcile.states.before, ..reconcile.states };
    let current = CurrentState::of(states, &old.cluster);
    let subject = |it: &Consultation<'p>| Subject { states, new: old, old: None, current: &current, ..it.subject };
    let consultation = reconcile.consultation.map(|it| Consultation::new(subject(it), false));
    let consultation = consultation.as_ref();
    let edit = &ClusterEdit::between(Some(old), old);
    let as_it_was = Reconcile {
        states,
        new: old,
        edit,
        current: &current,
        judge: &|_| Default::default(),
        consultation,
        ..*reconcile
    };
    (!as_it_was.fails(old.cluster.defaulted(&old.blueprint).1)).then_some(message)
}

/// The cause is sure to stay only when the change has nothing to do with the Cluster.
pub(super) fn hold(reconcile: &Reconcile) -> Option<Hold> {
    reconcile.failure?;
    let is_unrelated = reconcile.is_wholly_untouched() && !reconcile.controller.edits_surroundings;
    is_unrelated.then_some(Hold::ReconcileFails)
}

/// For the Machines that go only if the controller writes.
pub(super) fn doubt(reconcile: &Reconcile) -> Option<Reason> {
    let message =
        "it goes only if the Cluster's reconcile stops failing, and nothing shows whether the change ends that";
    reconcile.failure.map(|_| Reason::new(&TOPOLOGY_FAILING, message))
}

pub(super) fn warning(reconcile: &Reconcile) -> Option<Finding> {
    let failure = status_messages::without_values(reconcile.failure?);
    let message = format!("the Cluster's status says that its reconcile fails: {failure}");
    let issue = FieldError::new(&TOPOLOGY_FAILING, FieldPath::of("spec.topology"), message);
    Some(
        issue.help("mend that first: the controller writes nothing past the failure").on(&reconcile.new.cluster.object),
    )
}
