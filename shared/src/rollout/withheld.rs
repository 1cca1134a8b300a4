//! Machines that only what their topology holds back would take: a deletion, a scale-down, or a provider's upgrade.

use serde_json::json;

use super::assessment::{field_reason, version_reason};
use crate::load::owners::{DesiredOwner, Hold, Matching};
use crate::report::codes::rollout::{OWNER_DELETED, SCALED_DOWN};
use crate::report::{Action, Machine, Reason};

/// `machines` are the owner's, those first that go first.
pub(super) fn mark(target: &DesiredOwner, machines: &mut [Machine]) {
    let Some((hold, reason, count)) = withheld(target) else { return };
    let reasons = [hold.reason(), reason].map(|it| Reason { preexisting: target.is_preexisting, ..it });
    for machine in machines.iter_mut().take(count).filter(|machine| machine.action == Action::Keep) {
        (machine.action, machine.reasons) = (Action::Held, reasons.to_vec());
    }
}

/// What waits, and for how many Machines.
fn withheld(target: &DesiredOwner) -> Option<(&Hold, Reason, usize)> {
    let owner = target.after.as_ref()?;
    if let Some(hold) = &target.held_deletion {
        return Some((hold, Reason::new(&OWNER_DELETED, "its owner has left the topology"), usize::MAX));
    }
    let (wanted, hold) = target.waiting.as_ref()?;
    if owner.rules.matching == Matching::Provider && wanted.version() != owner.version() {
        return Some((hold, version_reason(wanted, owner.written(&owner.version)), usize::MAX));
    }
    let surplus = owner.replicas.value.checked_sub(wanted.replicas.value).filter(|surplus| *surplus > 0)?;
    let message = "the topology asks for fewer replicas";
    Some((hold, field_reason(&SCALED_DOWN, message, wanted, &wanted.replicas, &json!(owner.replicas.value)), surplus))
}
