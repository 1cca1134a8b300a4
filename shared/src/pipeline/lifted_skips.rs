//! Objects that an applier skipped in the base, and applies now. What is stored of them may be far older than the base.

use std::collections::HashSet;
use std::sync::Arc;

use super::load::Management;
use crate::admit::apply::appliers::{Appliers, Skip};
use crate::load::before_after::Baseline;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm;
use crate::report::codes::rollout::HOLD_LIFTED;
use crate::report::{Advice, Effect, Finding, Reason};

/// Each such object, with the reason to doubt the Machines that it reaches. A state shows what is stored, and has none.
/// Those of OCM get a finding with every effect instead.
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
    let mut told = HashSet::new();
    for (manifest, skip) in appliers.lifted() {
        let (cause, is_resumed, is_ocms) = (skip.cause(), *skip == Skip::Suspended, ocm::is_part(manifest));
        if !is_ocms && !manifest.group_kind().is_cluster_api() {
            continue;
        }
        if let Some(stored) = management.objects.counterpart(manifest).filter(|_| is_between_manifests && !is_ocms) {
            let message =
                format!("the change ends {cause}, and earlier edits may be waiting; plan against the cluster");
            doubts.push((stored.clone(), Reason::new(&HOLD_LIFTED, message)));
        }
        let effects: &[Effect] = if is_ocms && (is_between_manifests || is_resumed) { &Effect::ALL } else { &[] };
        if is_resumed && !told.insert(effects) {
            continue;
        }
        let message = format!("this ends {cause}, so all that was skipped is applied too");
        let issue = FieldError::new(&HOLD_LIFTED, skip.path(), message).help(&help).causing(effects);
        // What left the files during a suspension is pruned now, and neither side has it.
        findings.push(FieldError { is_blind_spot: is_resumed, ..issue }.on(manifest));
    }
    doubts
}
