//! The two API versions of Cluster API's kinds.

use crate::base::release::{Behaviour, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ApiVersion {
    V1Beta1,
    V1Beta2,
}

impl ApiVersion {
    /// The version that this release stores, and that its controllers and webhooks work on.
    pub fn stored_by(release: Release) -> Self {
        if release.has(Behaviour::StoresV1Beta2) { Self::V1Beta2 } else { Self::V1Beta1 }
    }

    /// The version in an `apiVersion` field, whatever the group.
    pub fn of(api_version: &str) -> Option<Self> {
        let name = api_version.rsplit('/').next()?;
        [Self::V1Beta1, Self::V1Beta2].into_iter().find(|version| version.as_str() == name)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V1Beta1 => "v1beta1",
            Self::V1Beta2 => "v1beta2",
        }
    }
}
