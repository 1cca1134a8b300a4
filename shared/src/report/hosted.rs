//! What happens to a control plane that has no Machines.

use super::{Reason, wire};

wire! {
    /// What the change does to a control plane that runs in Pods, or at a cloud.
    pub struct Hosted {
        /// The gravest effect of its edits.
        pub effect: HostedEffect,
        /// Why, with the fields that differ.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub reasons: Vec<Reason>,
    }

    /// What happens to a hosted control plane.
    #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
    pub enum HostedEffect {
        /// It stays as it is.
        Nothing,
        /// Its settings change while it runs.
        Update,
        /// A restart or an upgrade is due, but nothing will start it.
        Held,
        /// The outcome hinges on something that we cannot see.
        Unknown,
        /// Its Pods restart.
        Restart,
        /// It moves to another Kubernetes version.
        Upgrade,
        /// A webhook refuses the edit, or its provider fails on it.
        Refused,
    }
}

impl HostedEffect {
    /// Whether it crosses `--fail-on control-plane`. A refusal is an error in itself.
    pub fn is_disruptive(self) -> bool {
        matches!(self, Self::Unknown | Self::Restart | Self::Upgrade)
    }
}

impl Hosted {
    /// Makes it unknown, unless something graver is certain.
    pub(crate) fn doubt(&mut self, doubt: Reason) {
        self.effect = self.effect.max(HostedEffect::Unknown);
        self.reasons.push(doubt);
    }
}
