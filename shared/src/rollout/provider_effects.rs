//! From the effects of a provider's edits to verdicts: for a pool's nodes, or for a control plane that has no Machines.

use super::assessment::Comparison;
use super::cluster_view::{ClusterView, place};
use super::provider_edits::ProviderEdit;
use crate::base::kinds::MACHINE_POOL;
use crate::load::field_error::FieldError;
use crate::load::request::providers::FieldEffect;
use crate::report::codes::pools::{HOSTED_CONTROL_PLANE_CHANGED, PROVIDER_FAILS, PROVIDER_REPLACES};
use crate::report::codes::rollout::{EDIT_REACHES_NO_MACHINE, PROVIDER_DECIDES, VERSION_CHANGED};
use crate::report::codes::scope::HARMLESS_CHANGE;
use crate::report::{Finding, Hosted, HostedEffect, Reason};

impl ProviderEdit {
    pub fn reason(&self) -> Reason {
        let kind = self.object.kind().name;
        let is_version = self.changes.iter().all(|change| change.path.ends_with("spec.version"));
        let (code, words) = match self.effect {
            FieldEffect::Replace if is_version => (&VERSION_CHANGED, "the Kubernetes version changes".into()),
            FieldEffect::Replace => {
                (&PROVIDER_REPLACES, format!("its provider replaces the nodes for this edit to the {kind}"))
            }
            FieldEffect::ReplaceSome => (
                &PROVIDER_REPLACES,
                format!("the pool surges once for this edit to the {kind}, and as many old nodes go"),
            ),
            FieldEffect::Upgrade => (&VERSION_CHANGED, "the Kubernetes version changes".into()),
            FieldEffect::Restart => (&HOSTED_CONTROL_PLANE_CHANGED, "the template of its Pods changes".into()),
            FieldEffect::InPlace => (&HOSTED_CONTROL_PLANE_CHANGED, "its provider updates it as it runs".into()),
            FieldEffect::FutureNodes => {
                (&EDIT_REACHES_NO_MACHINE, "only nodes that are made later get this edit".into())
            }
            FieldEffect::Nothing => (&EDIT_REACHES_NO_MACHINE, "its provider never acts on this edit".into()),
            FieldEffect::ReconcileFails => (&PROVIDER_FAILS, "its provider fails on this edit".into()),
            FieldEffect::Refused | FieldEffect::Unknown => {
                (&PROVIDER_DECIDES, format!("the {kind} changes, and its provider decides whether that replaces nodes"))
            }
        };
        Reason { changes: self.changes.clone().into(), ..Reason::new(code, self.why.clone().unwrap_or(words)) }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.effect, FieldEffect::Refused | FieldEffect::Unknown)
    }
}

/// What the edits mean for each node.
pub(super) fn on_nodes(edits: &[ProviderEdit]) -> Comparison {
    Comparison {
        outdated: reasons(edits, FieldEffect::Replace),
        doubts: edits.iter().filter(|it| it.is_unknown()).map(ProviderEdit::reason).collect(),
        ..Comparison::default()
    }
}

pub(super) fn reasons(edits: &[ProviderEdit], effect: FieldEffect) -> Vec<Reason> {
    edits.iter().filter(|it| it.effect == effect).map(ProviderEdit::reason).collect()
}

pub(super) fn on_hosted(edits: &[ProviderEdit]) -> Hosted {
    let effect = |edit: &ProviderEdit| match edit.effect {
        FieldEffect::Nothing | FieldEffect::FutureNodes => HostedEffect::Nothing,
        FieldEffect::InPlace => HostedEffect::Update,
        FieldEffect::Refused | FieldEffect::Unknown => HostedEffect::Unknown,
        FieldEffect::Replace | FieldEffect::ReplaceSome | FieldEffect::Restart => HostedEffect::Restart,
        FieldEffect::Upgrade => HostedEffect::Upgrade,
        FieldEffect::ReconcileFails => HostedEffect::Refused,
    };
    let acted_on = edits.iter().filter(|it| effect(it) != HostedEffect::Nothing);
    Hosted {
        effect: edits.iter().map(effect).max().unwrap_or(HostedEffect::Nothing),
        reasons: acted_on.map(ProviderEdit::reason).collect(),
    }
}

/// For the edits that no verdict tells of.
pub(super) fn findings(view: &ClusterView, edits: &[ProviderEdit]) -> Vec<Finding> {
    // What only future nodes get, the successors of today's get too.
    let is_renewed =
        |edit: &ProviderEdit| matches!(edit.effect, FieldEffect::Replace | FieldEffect::Restart | FieldEffect::Upgrade);
    let may_be_renewed = edits.iter().any(|it| is_renewed(it) || it.is_unknown());
    let finding = |edit: &ProviderEdit| {
        let (code, message) = match edit.effect {
            FieldEffect::FutureNodes | FieldEffect::ReplaceSome if may_be_renewed => return None,
            FieldEffect::FutureNodes | FieldEffect::Nothing => (&EDIT_REACHES_NO_MACHINE, edit.reason().message),
            FieldEffect::ReplaceSome => (&EDIT_REACHES_NO_MACHINE, "the nodes that stay do not get this edit".into()),
            FieldEffect::InPlace
                if edit.object.kind().name.ends_with("MachinePool") && edit.object.kind() != MACHINE_POOL =>
            {
                (&HARMLESS_CHANGE, "its provider makes this edit in place".into())
            }
            FieldEffect::ReconcileFails => (
                &PROVIDER_FAILS,
                format!("the edit is stored, and its reconcile then fails: {}", edit.reason().message),
            ),
            _ => return None,
        };
        // Whoever ignores the failure doubts it, and the edit would then take effect.
        let is_blind_spot = edit.effect == FieldEffect::ReconcileFails;
        Some(place(
            view,
            &edit.object,
            FieldError { is_blind_spot, ..FieldError::new(code, edit.path.clone(), message) },
        ))
    };
    edits.iter().filter_map(finding).collect()
}
