//! How long Machines took to come up, by the times on their conditions.

use std::ops::RangeInclusive;

use super::machine::{Machine, Truth};
use crate::report::Seconds;

/// A condition keeps only its last change. A host does not boot quicker than this, so the status was written anew, as
/// after `clusterctl move`. And a Node that turned healthy later than this had been up before.
const BELIEVABLE_SECONDS: RangeInclusive<i64> = 10..=3 * 3600;

/// From the quickest to the slowest. `None` when no Machine shows it.
pub(super) fn of<'m>(machines: impl Iterator<Item = &'m Machine>) -> Option<Seconds> {
    machines.filter_map(seconds).map(|it| Seconds { min_seconds: it, max_seconds: it }).reduce(Seconds::or)
}

/// Counted from its bootstrap data, since the first workers of a Cluster wait for the control plane until then.
fn seconds(machine: &Machine) -> Option<u64> {
    let created = machine.metadata.creation_timestamp?;
    let since = |name: &str| {
        let time = machine.latest_condition(name).filter(|it| it.status == Truth::True)?.since()?;
        (0..=*BELIEVABLE_SECONDS.end()).contains(&created.duration_until(time).as_secs()).then_some(time)
    };
    let start = since("BootstrapConfigReady").or_else(|| since("BootstrapReady"))?;
    let end = since("Available").or_else(|| since("NodeHealthy"))?;
    let seconds = start.duration_until(end).as_secs();
    BELIEVABLE_SECONDS.contains(&seconds).then_some(seconds.unsigned_abs())
}
