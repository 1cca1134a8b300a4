//! What a Machine that is not up waits for, by its conditions in either API version.

use super::machine::{Machine, Truth};
use super::member_health::HEALTH_CONDITIONS;
use crate::load::model::Condition;
use crate::report::Awaited;

/// In the order in which a Machine gets there. v1beta2 renamed the first.
const BEFORE_THE_NODE: [(&str, Awaited); 3] = [
    ("BootstrapConfigReady", Awaited::BootstrapData),
    ("BootstrapReady", Awaited::BootstrapData),
    ("InfrastructureReady", Awaited::Infrastructure),
];

const OF_THE_NODE: [&str; 2] = ["NodeReady", "NodeHealthy"];

pub(super) struct Trouble<'a> {
    pub on: Awaited,
    /// The first that is not true, with its name.
    pub condition: Option<(&'static str, &'a Condition)>,
}

/// `None` for a Machine that has a Node, and reports nothing wrong with it.
pub(super) fn trouble(machine: &Machine) -> Option<Trouble<'_>> {
    let failing =
        |name: &'static str| Some((name, machine.latest_condition(name).filter(|it| it.status != Truth::True)?));
    if machine.has_node() {
        let condition = OF_THE_NODE.into_iter().chain(HEALTH_CONDITIONS).find_map(failing)?;
        return Some(Trouble { on: Awaited::Health, condition: Some(condition) });
    }
    let early =
        BEFORE_THE_NODE.into_iter().find_map(|(name, on)| Some(Trouble { on, condition: Some(failing(name)?) }));
    early.or_else(|| Some(Trouble { on: Awaited::Node, condition: OF_THE_NODE.into_iter().find_map(failing) }))
}
