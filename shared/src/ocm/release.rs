//! OCM's releases, and the table of behaviours by release. Patch releases behave as their minor.

use crate::base::error::Error;
use crate::load::model::KubernetesVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OcmRelease {
    V0_16,
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    /// What had been merged and not released when these rules were written.
    Main,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Behaviour {
    /// The hub's Deployments get the ClusterManager's labels.
    LabelsHub,
    /// The agents' pods get the operator's own label, even if no labels are synced.
    AlwaysLabelsAgents,
    /// The hub's pods get the operator's own label, and their selectors none of the synced ones.
    HasFixedHubSelectors,
    PassesGatesToWorkController,
    /// Synced labels are filtered, and the operator's own has a prefix.
    FiltersLabels,
    /// MultipleHubs without `localSecretsConfig` crashes the operator.
    NeedsLocalSecrets,
    HasGrpcServer,
    /// The importer takes chart values from a Secret unless told otherwise.
    ImportsFromConfigSecret,
    AppliesNetworkPolicies,
    HasAddonWebhook,
    /// The ConfigMap `ocm-tls-profile` becomes flags of the hub's Deployments.
    PassesTlsProfile,
    /// The kubeconfigs of hosted agents keep `tls-server-name`.
    KeepsTlsServerName,
    PassesTlsProfileToAgents,
    /// The hub's operator has `--image-pull-secret-name`.
    NamesPullSecret,
    SortsClusterAnnotations,
    CleansUpNetworkPolicies,
}

/// A release as it was named, and the rules that stand for it.
#[derive(Clone, Debug)]
pub(super) struct Version {
    pub name: String,
    pub rules: OcmRelease,
    /// False when the release lies outside those that the rules cover.
    pub is_covered: bool,
}

impl OcmRelease {
    pub fn has(self, behaviour: Behaviour) -> bool {
        use Behaviour::*;
        self >= match behaviour {
            LabelsHub | AlwaysLabelsAgents | NeedsLocalSecrets => Self::V1_0,
            FiltersLabels | HasGrpcServer | ImportsFromConfigSecret | AppliesNetworkPolicies => Self::V1_1,
            HasFixedHubSelectors | PassesGatesToWorkController => Self::V1_1,
            HasAddonWebhook => Self::V1_2,
            PassesTlsProfile | KeepsTlsServerName => Self::V1_3,
            SortsClusterAnnotations | CleansUpNetworkPolicies | PassesTlsProfileToAgents | NamesPullSecret => {
                Self::Main
            }
        }
    }
}

impl Version {
    pub fn newest() -> Self {
        Self { name: "v1.3".into(), rules: OcmRelease::V1_3, is_covered: true }
    }

    pub fn parse(text: &str) -> Option<Self> {
        if text == "main" {
            return Some(Self { name: text.into(), rules: OcmRelease::Main, is_covered: true });
        }
        let (major, minor, _) = KubernetesVersion::parse_tolerant(text)?.numbers();
        let (rules, is_covered) = match (major, minor) {
            (0, _) => (OcmRelease::V0_16, minor == 16),
            (1, 0) => (OcmRelease::V1_0, true),
            (1, 1) => (OcmRelease::V1_1, true),
            (1, 2) => (OcmRelease::V1_2, true),
            (1, 3) => (OcmRelease::V1_3, true),
            _ => (OcmRelease::Main, false),
        };
        Some(Self { name: format!("v{}", text.trim().trim_start_matches('v')), rules, is_covered })
    }

    /// The version in an image's tag.
    pub fn of_image(image: &str) -> Option<Self> {
        let (_, tag) = image.split('@').next()?.rsplit_once(':')?;
        if tag.starts_with('v') { Self::parse(tag) } else { None }
    }

    /// The version that an option names, if it is set.
    pub fn chosen(option: Option<&str>) -> Result<Option<Self>, Error> {
        let bad = |text| Error::BadOption(format!("{text:?} is not an OCM version such as v1.3 or v1.3.1"));
        option.map(|text| Self::parse(text).ok_or_else(|| bad(text))).transpose()
    }

    /// What to tell the user about a release that the rules do not cover.
    pub fn caveat(&self) -> Option<String> {
        let caveat = format!("the rules cover OCM v0.16 to v1.3, so the nearest stand in for {}", self.name);
        if self.is_covered { None } else { Some(caveat) }
    }
}
