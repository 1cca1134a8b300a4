//! What happens to a control plane that has no Machines.

use super::cluster_view::ClusterView;
use super::provider_edits::ProviderEdit;
use super::provider_effects::on_hosted;
use crate::load::model::KubernetesVersion;
use crate::load::owners::{DesiredOwner, Hold, MachineOwner};
use crate::load::request::providers::FieldEffect;
use crate::report::{Hosted, HostedEffect, Reason};

/// `waiting` are the edits that its topology withholds, and `doubts` what else may reach it.
pub(super) fn outcome(
    view: &ClusterView,
    target: &DesiredOwner,
    edits: &[ProviderEdit],
    waiting: &[ProviderEdit],
    doubts: &[Reason],
) -> Option<Hosted> {
    let (_, owner) = target.both()?;
    let mut hosted = on_hosted(edits);
    doubts.iter().chain(&target.doubts).for_each(|doubt| hosted.doubt(doubt.clone()));
    let held = |hold: &Hold, due: Hosted| Hosted {
        effect: HostedEffect::Held,
        reasons: [vec![hold.reason()], due.reasons].concat(),
    };
    let withheld = on_hosted(waiting);
    Some(match (view.pause_of(owner), &target.waiting) {
        (Some(hold), _) if hosted.effect.is_disruptive() => held(&hold, hosted),
        (_, Some((_, hold))) if withheld.effect.is_disruptive() && !hosted.effect.is_disruptive() => {
            held(hold, withheld)
        }
        _ => hosted,
    })
}

/// A provider that fails on a version leaves the spec ahead of what runs, and then compares the next edit with neither.
pub(super) fn doubt_failures(before: &MachineOwner, edits: &mut [ProviderEdit]) {
    let minor = |version: &str| KubernetesVersion::parse_tolerant(version).map(|it| it.minor());
    let running = before.status().and_then(|status| minor(&status.version?));
    if running.is_none_or(|running| Some(running) == minor(before.version())) {
        return;
    }
    for edit in edits.iter_mut().filter(|it| it.effect == FieldEffect::ReconcileFails) {
        edit.effect = FieldEffect::Unknown;
        edit.why = Some(
            "it does not run the version that it asks for, so its provider may take the edit or fail on it".into(),
        );
    }
}
