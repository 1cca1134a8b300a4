//! A release of a provider that is not Cluster API's own.

use crate::load::model::KubernetesVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
#[display("v{_0}.{_1}.{_2}")]
pub(crate) struct ProviderRelease(u64, u64, u64);

pub(crate) const fn v(major: u64, minor: u64, patch: u64) -> ProviderRelease {
    ProviderRelease(major, minor, patch)
}

impl ProviderRelease {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (major, minor, patch) = KubernetesVersion::parse_tolerant(text).filter(|_| text.contains('.'))?.numbers();
        Some(Self(major, minor, patch))
    }
}
