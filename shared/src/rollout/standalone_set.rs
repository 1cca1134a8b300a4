//! A MachineSet that no MachineDeployment owns.

use super::assessment::{Assessment, Comparison};
use super::cluster_view::{self, ClusterView};
use super::orphans::{self, Selection};
use super::owner_plan::{OwnerPlan, Surplus};
use super::{order, preflight};
use crate::load::owners::DesiredOwner;

/// A MachineSet on its own only scales.
pub(super) fn rule(view: &ClusterView, target: &DesiredOwner) -> OwnerPlan {
    let owner = target.latest();
    let mut machines = cluster_view::or_assumed(view, target, view.machines_of(owner.kind().name, owner.name()));
    order::sort_workers(view, &mut machines, owner.deletion_order);
    let selection = Selection { selector: orphans::selector_of(owner), before: target.before.as_ref(), maker: None };
    let orphans = if target.after.is_some() { selection.take_orphans(view, &mut machines) } else { Vec::new() };

    let (counted, replicas) = (machines.len(), owner.replicas.value);
    let no_creation = || preflight::failed_check(view, owner).filter(|_| preflight::doubt(view, owner).is_none());
    let against = Comparison { doubts: Vec::from_iter(selection.doubt()), ..Comparison::default() };
    let assess = |machine| Assessment { machine, against: against.clone(), waiting: Vec::new() };
    OwnerPlan {
        surplus: Surplus::first(counted.saturating_sub(replicas)),
        missing: Some(replicas.saturating_sub(counted)),
        hold: view.pause_of(owner).or_else(|| if counted < replicas { no_creation() } else { None }),
        issues: Vec::from_iter((!orphans.is_empty()).then(|| orphans::warning(orphans.len()))),
        assessments: machines.into_iter().chain(orphans).map(assess).collect(),
        ..OwnerPlan::default()
    }
}
