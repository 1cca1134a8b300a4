//! What a change does to Open Cluster Management that a pipeline may forbid. Codes and findings declare it.

use super::wire;

wire! {
    /// Something that happens, or may happen, to a hub or its agents. Each has a gate of its name.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum Effect {
        /// Pods of the hub or of an agent stop, or start again.
        Restart,
        /// An agent loses its registration with the hub.
        #[serde(rename = "re-registration")]
        Reregistration,
        /// What a hub has delivered is deleted from a managed cluster.
        Eviction,
    }
}

impl Effect {
    pub(crate) const ALL: [Self; 3] = [Self::Restart, Self::Reregistration, Self::Eviction];

    /// What it is called in a report and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Restart => "restart",
            Self::Reregistration => "re-registration",
            Self::Eviction => "eviction",
        }
    }
}
