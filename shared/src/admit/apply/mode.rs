//! The ways to apply a manifest.

use serde_json::Value;

use super::server_side::Takeover;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mode<'a> {
    /// Plain `kubectl apply`.
    ClientSide,
    ServerSide {
        manager: &'a str,
        force: bool,
        /// What `manager` applied last. See [`super::ApiServer::dry_merge`].
        previous: Option<&'a Value>,
        takeover: Takeover,
    },
    /// A patch from the manifest that was applied last. Without that, nothing is removed.
    TwoWay { previous: Option<&'a Value> },
    /// A whole update.
    Replace,
}

impl Mode<'_> {
    /// Whether kubectl applies once more, after it has taken over the fields of a plain `kubectl apply`.
    pub(super) fn takes_over_afterwards(self) -> bool {
        matches!(self, Self::ServerSide { takeover: Takeover::Kubectl, .. })
    }
}
