//! Objects that an applier skipped in the base, and applies now. What is stored of them may be far older than the base.

use std::sync::Arc;

use super::load::Management;
use crate::admit::apply::appliers::{Appliers, Skip};
use crate::load::before_after::Baseline;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::report::codes::rollout::HOLD_LIFTED;
use crate::report::{Advice, Finding, Reason};

/// Each such object, with the reason to doubt the Machines that it reaches. A state shows what is stored, and has none.
pub(super) fn doubts(
    appliers: &Appliers,
    management: &Management,
    findings: &mut Vec<Finding>,
) -> Vec<(Arc<Object>, Reason)> {
    let is_between_manifests = management.baseline == Baseline::Assumed;
    let help = match is_between_manifests {
        true => "manifests do not show what is stored: plan against the cluster or a snapshot".into(),
        false => format!("{}, from before the suspension", Advice::GivePrevious),
    };
    let mut doubts = Vec::new();
    let mut is_resumption_told = false;
    for (manifest, skip) in appliers.lifted().into_iter().filter(|(it, _)| it.group_kind().is_cluster_api()) {
        let (cause, is_resumed) = (skip.cause(), *skip == Skip::Suspended);
        if let Some(stored) = management.objects.counterpart(manifest).filter(|_| is_between_manifests) {
            let message =
                format!("the change ends {cause}, and earlier edits may be waiting; plan against the cluster");
            doubts.push((stored.clone(), Reason::new(&HOLD_LIFTED, message)));
        }
        if is_resumed && std::mem::replace(&mut is_resumption_told, true) {
            continue;
        }
        let message = format!("this ends {cause}, so all that was skipped is applied too");
        let issue = FieldError::new(&HOLD_LIFTED, skip.path(), message).help(&help);
        // What left the files during a suspension is pruned now, and neither side has it.
        findings.push(FieldError { is_blind_spot: is_resumed, ..issue }.on(manifest));
    }
    doubts
}
