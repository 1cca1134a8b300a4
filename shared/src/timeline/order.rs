//! When an owner gets its turn, where no topology's upgrade says so.

use super::counts::Pool;
use crate::load::owners::Leg;
use crate::rollout::PlaneWait;

#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub phase: usize,
    /// Whether the next phase waits for it.
    pub is_awaited: bool,
    /// How many owners of its kind go at one time. Without a limit it may still be under way in any later phase.
    pub slots: Option<usize>,
}

impl Turn {
    pub const FIRST: Self = Self { is_awaited: true, ..Self::in_phase(0) };
    pub const LAST: Self = Self::in_phase(usize::MAX);

    const fn in_phase(phase: usize) -> Self {
        Self { phase, is_awaited: false, slots: None }
    }

    pub fn of(leg: &Leg) -> Self {
        Self { phase: leg.phase, is_awaited: true, slots: Some(leg.slots) }
    }
}

/// For each pool, the turn in which the verdicts on its Machines come about.
pub(super) fn turns(pools: &[Pool], is_deleted: bool) -> Vec<Turn> {
    let plane = pools.iter().find(|pool| pool.motion.is_control_plane);
    let is_plane_new = plane.is_some_and(|plane| plane.motion.is_new);
    let is_plane_upgrading = plane.is_some_and(Pool::is_upgrading);
    let has_sequence = pools.iter().any(|pool| !pool.motion.route.legs.is_empty());
    let may_be_overtaken = pools.iter().any(|pool| pool.motion.wait == PlaneWait::OnceItHasBegun);
    let turn = |pool: &Pool| {
        let motion = pool.motion;
        match (motion.route.legs.first(), motion.is_control_plane) {
            (Some(leg), _) => Turn::of(leg),
            // A Cluster deletes its control plane once the workers are gone.
            (None, true) if is_deleted => Turn::in_phase(1),
            (None, false) if is_deleted => Turn::FIRST,
            (None, true) if is_plane_new || is_plane_upgrading => {
                Turn { slots: if may_be_overtaken { None } else { Some(1) }, ..Turn::FIRST }
            }
            (None, false) if motion.route.created_in > 0 => Turn::in_phase(motion.route.created_in),
            (None, false) if is_plane_new => Turn::in_phase(1),
            (None, false) if is_plane_upgrading && !has_sequence && motion.wait != PlaneWait::Never => {
                Turn::in_phase(1)
            }
            (None, false) if has_sequence && pool.is_upgrading() => Turn::FIRST,
            (None, _) => Turn::in_phase(0),
        }
    };
    pools.iter().map(turn).collect()
}
