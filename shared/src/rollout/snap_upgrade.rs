//! Canonical Kubernetes upgrades running Machines when an annotation asks for it, whatever their version says.

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::assessment::explain;
use super::owner_plan::OwnerPlan;
use crate::load::diff::Difference;
use crate::load::owners::planes::ck8s::{UPGRADE_TO, UPGRADED_TO, heeds_upgrade_annotation};
use crate::load::owners::{DesiredOwner, MachineOwner};
use crate::report::Reason;
use crate::report::codes::rollout::UPDATED_IN_PLACE;

pub(super) fn mark(target: &DesiredOwner, plan: &mut OwnerPlan) {
    let Some((before, after)) = target.both().filter(|(_, after)| heeds_upgrade_annotation(after)) else { return };
    for assessment in &mut plan.assessments {
        let machine = &assessment.machine;
        let has = if machine.is_assumed() { snap_of(before) } else { machine.annotation(UPGRADED_TO) };
        let asked = snap_of(after).filter(|snap| has != Some(*snap));
        let Some(snap) = asked.or(machine.annotation(UPGRADE_TO)) else { continue };
        let mut reason = Reason::new(&UPDATED_IN_PLACE, format!("its provider installs {snap} on the running host"));
        if snap_of(before) == snap_of(after) {
            reason.preexisting = asked.is_some();
        } else {
            let path = FieldPath::of("metadata.annotations").key(UPGRADE_TO);
            let edit = Difference::new(path, &Value::from(snap_of(before)), &Value::from(snap_of(after)));
            reason.changes = vec![explain(&after.resource, &FieldPath::root(), edit)].into();
        }
        assessment.against.in_place.push(reason);
    }
}

fn snap_of(owner: &MachineOwner) -> Option<&str> {
    owner.resource.annotation(UPGRADE_TO).or(owner.resource.annotation(UPGRADED_TO)).filter(|snap| !snap.is_empty())
}
