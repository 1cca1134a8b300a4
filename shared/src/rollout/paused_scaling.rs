//! The sizes that a MachineDeployment gives its MachineSets under `spec.paused`.

use std::cmp::Reverse;

use super::machine_set::Set;
use crate::base::release::{Behaviour, Release};
use crate::load::owners::MachineOwner;

const MAX_REPLICAS: &str = "machinedeployment.clusters.x-k8s.io/max-replicas";

/// A size for each of `sets`. `current` is the index of the one that matches the template.
pub(super) fn sizes(
    owner: &MachineOwner,
    surge: usize,
    sets: &[&Set],
    current: Option<usize>,
    release: Release,
) -> Vec<usize> {
    let replicas = owner.replicas.value;
    let only = |chosen| (0..sets.len()).map(|index| if Some(index) == chosen { replicas } else { 0 }).collect();
    let is_saturated = |sizes: &[usize]| current.is_some_and(|index| sizes[index] == replicas);
    let mut sizes: Vec<_> = sets.iter().map(|set| set.owner.replicas.value).collect();
    let mut active: Vec<_> = (0..sets.len()).filter(|index| sizes[*index] > 0).collect();
    match active[..] {
        [] => return only(current.or((0..sets.len()).max_by_key(|index| sets[*index].created))),
        [index] => return only(Some(index)),
        _ if is_saturated(&sizes) => return only(current),
        _ if owner.rolls_on_delete => return sizes,
        _ => {}
    }

    // The sets share what is allowed in proportion, and the largest takes what rounding leaves.
    let allowed = if replicas == 0 { 0.0 } else { replicas.saturating_add(surge) as f64 };
    let total: f64 = sizes.iter().map(|size| *size as f64).sum();
    let mut left = allowed - total;
    active.sort_by_key(|index| sets[*index].created);
    if left > 0.0 {
        active.reverse();
    }
    active.sort_by_key(|index| Reverse(sizes[*index]));
    let grows = left > 0.0;
    for &index in &active {
        let is_told = Some(index) == current || release.has(Behaviour::OldSetsAreUpdated);
        let recorded = sets[index].owner.resource.annotation(MAX_REPLICAS).and_then(|it| it.parse::<u32>().ok());
        let was_allowed = if is_told { allowed } else { recorded.map_or(total, f64::from) };
        let size = sizes[index] as f64;
        let share = (size * allowed / was_allowed.max(1.0)).round() - size;
        if left != 0.0 {
            let change = if grows { share.min(left) } else { share.max(left) };
            sizes[index] = (size + change) as usize;
            left -= change;
        }
    }
    // The controller comes back until the total fits, each time to the set that is then the largest.
    for &index in &active {
        let size = (sizes[index] as f64 + left).max(0.0);
        left -= size - sizes[index] as f64;
        sizes[index] = size as usize;
    }
    if is_saturated(&sizes) { only(current) } else { sizes }
}
