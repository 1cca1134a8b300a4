//! What the input leaves open. Each Cluster is judged the other way too, and a verdict that hinges on it is unknown.

mod releases;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(super) use releases::{Releases, has_every_field, is_caused};

use super::admit::Admitted;
use super::load::Management;
use crate::admit::apply::{self, prune};
use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, EXTENSION_CONFIG};
use crate::base::labels::BEFORE_UPGRADE_PREFIX;
use crate::load::before_after::BeforeAfter;
use crate::load::installation::{Installation, Provider};
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::codes::apply::FIELD_NOT_REMOVED;
use crate::report::codes::scope::LEFT_THE_FILES;
use crate::report::codes::topology::UPGRADE_HELD;
use crate::report::{Action, Advice, Finding, Machine, Owner, Reason, Severity};
use crate::rollout::Outcome;
use crate::timeline;

/// Another way that the apply may turn out.
pub(super) struct Alternative {
    installation: Installation,
    after: State,
    /// What is open, and what would settle it.
    pub doubt: Reason,
}

impl Alternative {
    pub fn all(admitted: &Admitted) -> Vec<Self> {
        let of_appliers = admitted.otherwise.iter().map(|(after, doubt)| Self {
            installation: admitted.management.installation.clone(),
            after: after.clone(),
            doubt: doubt.clone(),
        });
        [pruned(admitted), all_fields_owned(admitted), without_runtime_sdk(admitted)]
            .into_iter()
            .flatten()
            .chain(of_appliers)
            .collect()
    }

    pub fn states<'a>(&'a self, management: &'a Management) -> BeforeAfter<'a> {
        BeforeAfter { installation: &self.installation, ..management.with(&self.after) }
    }
}

fn pruned(admitted: &Admitted) -> Option<Alternative> {
    if admitted.left_behind.all().is_empty() {
        return None;
    }
    let message = format!("what left the files may be deleted ({})", Advice::PruneSettles);
    Some(Alternative {
        installation: admitted.management.installation.clone(),
        after: prune::delete(&admitted.left_behind, &admitted.after).0,
        doubt: Reason::new(&LEFT_THE_FILES, message),
    })
}

fn all_fields_owned(admitted: &Admitted) -> Option<Alternative> {
    let Admitted { management: Management { installation, .. }, after, writes, .. } = admitted;
    let stored = apply::if_all_fields_were_owned(&admitted.server(), writes, &admitted.appliers);
    let message = "the apply may remove fields that the manifests leave out, since their owner is not seen";
    (!stored.is_empty()).then(|| Alternative {
        installation: installation.clone(),
        after: after.with(stored),
        doubt: Reason::new(&FIELD_NOT_REMOVED, message),
    })
}

/// The annotation that holds an upgrade counts only under a gate that is off by default.
fn without_runtime_sdk(admitted: &Admitted) -> Option<Alternative> {
    let Admitted { management: Management { installation, .. }, after, .. } = admitted;
    let is_seen =
        installation.gate(Provider::Core, "RuntimeSDK").is_some() || !after.of_kind(EXTENSION_CONFIG).is_empty();
    let has_hook = |cluster: &Arc<Object>| {
        let metadata = cluster.metadata();
        let mut keys = metadata.at("annotations").as_object().into_iter().flat_map(|all| all.keys());
        keys.any(|key| key.starts_with(BEFORE_UPGRADE_PREFIX))
    };
    let message = "its upgrade is held only if the gate RuntimeSDK is on; add the controller's Deployment to the state";
    (!is_seen && after.of_kind(CLUSTER).iter().any(has_hook)).then(|| Alternative {
        installation: installation.without_gate(Provider::Core, "RuntimeSDK"),
        after: after.clone(),
        doubt: Reason::new(&UPGRADE_HELD, message),
    })
}

/// Makes each Machine unknown that stays in `outcome` and may go in `other`, and the totals a lower bound if
/// those of `other` are greater.
pub(super) fn doubt_where_different(outcome: &mut Outcome, other: Outcome, doubt: &Reason) {
    if outcome.may_need_more.is_none() && timeline::needs_more(&other, outcome) {
        outcome.may_need_more = Some(doubt.message.clone());
    }
    let is_disturbed = |owner: &Owner| owner.hosted.as_ref().is_some_and(|it| it.effect.is_disruptive());
    if other.owners.iter().any(is_disturbed) && !outcome.owners.iter().any(is_disturbed) {
        outcome.owners.iter_mut().filter_map(|it| it.hosted.as_mut()).for_each(|it| it.doubt(doubt.clone()));
    }
    let mut going: HashMap<_, _> = other
        .machines
        .into_iter()
        .filter(|it| !stays(it))
        .map(|it| ((it.owner.clone(), it.name.clone()), it))
        .collect();
    for machine in &mut outcome.machines {
        let Some(gone) = going.remove(&(machine.owner.clone(), machine.name.clone())) else { continue };
        if stays(machine) {
            *machine = unknown(gone, doubt);
        }
    }
    // A state lists a Machine that it lacks only to carry a verdict.
    let mut unlisted: Vec<_> = going.into_values().map(|gone| unknown(gone, doubt)).collect();
    unlisted.sort_by(|a, b| (&a.owner, &a.name).cmp(&(&b.owner, &b.name)));
    outcome.machines.extend(unlisted);

    if !outcome.findings.iter().any(|finding| finding.blind_spot) {
        let obstacles: HashSet<_> = other.obstacles.iter().map(|(_, it)| &it.message).collect();
        let doubted = |mut finding: Finding| {
            // What stops new Machines only the other way is not certain, and leaves the counts as they are.
            if obstacles.contains(&finding.message) {
                (finding.severity, finding.blind_spot) = (Severity::Warning, false);
            }
            Finding { message: format!("{}: {}", doubt.message, finding.message), ..finding }
        };
        outcome.findings.extend(other.findings.into_iter().filter(|finding| finding.blind_spot).map(doubted));
    }
}

pub(super) fn stays(machine: &Machine) -> bool {
    matches!(machine.action, Action::Keep | Action::Held)
}

fn unknown(gone: Machine, doubt: &Reason) -> Machine {
    Machine { action: Action::Unknown, reasons: [vec![doubt.clone()], gone.reasons].concat(), ..gone }
}
