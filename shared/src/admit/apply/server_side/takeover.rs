//! The managers whose fields a server-side applier makes its own, and so removes if the manifest lacks them.

use super::{Manager, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takeover {
    Nothing,
    /// Those of a plain `kubectl apply`, once a first apply has passed.
    Kubectl,
    /// What the same manager wrote before it went server-side.
    OwnUpdates,
    /// Its own updates, and those of a plain `kubectl apply`.
    Argocd,
    /// Its own updates, and all that any kubectl command wrote, in any API version.
    Flux,
}

impl Takeover {
    /// `own` is the name of the manager that applies.
    pub(super) fn takes(self, other: &Manager, own: &str) -> bool {
        let is_update_by = |name: &str| other.operation == Operation::Update && other.name == name;
        other.subresource.is_empty()
            && match self {
                Self::Nothing => false,
                Self::Kubectl => other.is_client_side(),
                Self::OwnUpdates => is_update_by(own),
                Self::Argocd => is_update_by(own) || is_update_by("kubectl-client-side-apply"),
                Self::Flux => {
                    other.name.starts_with("kubectl") || is_update_by(own) || is_update_by("before-first-apply")
                }
            }
    }
}
