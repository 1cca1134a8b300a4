//! Hosted control planes whose edit is refused. The rollout rules see only what is stored, and so find nothing.

use std::collections::HashSet;

use crate::report::{HostedEffect, Report, UpdateAction};

pub(super) fn mark_refused(report: &mut Report) {
    let refused = report.updates.iter().filter(|it| it.action == UpdateAction::Refused).map(|it| &it.object);
    let refused: HashSet<_> = refused.map(|it| (&it.namespace, &it.kind, &it.name)).collect();
    for owner in &mut report.owners {
        if let Some(hosted) = &mut owner.hosted
            && refused.contains(&(&owner.namespace, &owner.kind, &owner.name))
        {
            hosted.effect = HostedEffect::Refused;
        }
    }
}
