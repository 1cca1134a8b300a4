//! Objects that an applier skipped in the base, and applies now. What is stored of them may be far older than the base.

use std::sync::Arc;

use crate::admit::apply::appliers::{Appliers, Skip};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::codes::rollout::HOLD_LIFTED;
use crate::report::{Finding, Reason};

/// Each such object of `before`, with the reason to doubt the Machines that it reaches.
pub(super) fn doubts(appliers: &Appliers, before: &State, findings: &mut Vec<Finding>) -> Vec<(Arc<Object>, Reason)> {
    let mut doubts = Vec::new();
    let mut is_resumption_told = false;
    for (manifest, skip) in appliers.lifted().into_iter().filter(|(it, _)| it.group_kind().is_cluster_api()) {
        let (cause, is_resumed) = (skip.cause(), *skip == Skip::Suspended);
        let message = format!("the change ends {cause}, and earlier edits may be waiting; plan against the cluster");
        doubts.extend(before.counterpart(manifest).map(|stored| (stored.clone(), Reason::new(&HOLD_LIFTED, message))));
        if is_resumed && std::mem::replace(&mut is_resumption_told, true) {
            continue;
        }
        let issue = FieldError::new(
            &HOLD_LIFTED,
            skip.path(),
            format!("this ends {cause}, so all that was skipped is applied too"),
        )
        .help("manifests do not show what is stored: plan against the cluster or a snapshot");
        // What left the files during a suspension is pruned now, and neither side has it.
        findings.push(FieldError { is_blind_spot: is_resumed, ..issue }.on(manifest));
    }
    doubts
}
