//! The other providers whose source has been read: how to recognise each, and which of its releases the rules cover.

use std::ops::RangeInclusive;

use super::provider_release::{ProviderRelease, v};

type Releases = RangeInclusive<ProviderRelease>;

#[derive(Debug)]
pub(crate) struct KnownProvider {
    pub title: &'static str,
    /// The kinds whose rules are its own, apart by spaces.
    pub(super) kinds: &'static str,
    /// The values of its label `cluster.x-k8s.io/provider`, clusterctl's first.
    pub labels: &'static [&'static str],
    /// How the name of its controller's image ends.
    pub(super) image: &'static str,
    /// The releases that have rules, oldest first.
    pub read: &'static [Releases],
    /// For each API version, the releases since mid-2025 that serve it.
    pub(super) serving: &'static [(&'static str, Releases)],
}

pub(crate) static KNOWN_PROVIDERS: [KnownProvider; 9] = [
    KnownProvider {
        title: "RKE2",
        kinds: "RKE2ControlPlane",
        labels: &["control-plane-rke2"],
        image: "cluster-api-provider-rke2-controlplane",
        read: &[v(0, 11, 0)..=v(0, 25, 0)],
        serving: &[
            ("v1alpha1", v(0, 18, 0)..=v(0, 21, 1)),
            ("v1beta1", v(0, 18, 0)..=v(0, 25, 0)),
            ("v1beta2", v(0, 22, 0)..=v(0, 25, 0)),
        ],
    },
    KnownProvider {
        title: "K3s",
        kinds: "KThreesControlPlane",
        labels: &["control-plane-k3s"],
        image: "cluster-api-k3s/controlplane-controller",
        read: &[v(0, 2, 0)..=v(0, 3, 1)],
        serving: &[("v1beta1", v(0, 3, 0)..=v(0, 3, 1)), ("v1beta2", v(0, 3, 0)..=v(0, 3, 1))],
    },
    KnownProvider {
        title: "Canonical Kubernetes",
        kinds: "CK8sControlPlane",
        labels: &["control-plane-canonical-kubernetes", "control-plane-ck8s"],
        image: "cluster-api-k8s/controlplane-controller",
        read: &[v(0, 2, 0)..=v(0, 6, 1)],
        serving: &[("v1beta2", v(0, 4, 2)..=v(0, 6, 1))],
    },
    KnownProvider {
        title: "Talos",
        kinds: "TalosControlPlane",
        labels: &["control-plane-talos"],
        image: "cluster-api-control-plane-talos-controller",
        read: &[v(0, 5, 0)..=v(0, 5, 12)],
        serving: &[("v1alpha3", v(0, 5, 10)..=v(0, 5, 12))],
    },
    KnownProvider {
        title: "k0smotron",
        kinds: "K0sControlPlane K0smotronControlPlane",
        labels: &["control-plane-k0sproject-k0smotron", "control-plane-k0smotron", "k0sproject-k0smotron"],
        image: "/k0smotron",
        // v2.0.0 misreads what earlier releases recorded of a Machine, and replaces it.
        read: &[v(1, 5, 3)..=v(1, 10, 9), v(2, 0, 1)..=v(2, 1, 0)],
        serving: &[("v1beta1", v(1, 6, 0)..=v(2, 1, 0)), ("v1beta2", v(2, 0, 1)..=v(2, 1, 0))],
    },
    KnownProvider {
        title: "Kamaji",
        kinds: "KamajiControlPlane",
        labels: &["control-plane-kamaji", "kamaji"],
        image: "cluster-api-control-plane-provider-kamaji",
        read: &[v(0, 14, 0)..=v(0, 20, 0)],
        serving: &[("v1alpha1", v(0, 15, 3)..=v(0, 19, 0)), ("v1alpha2", v(0, 20, 0)..=v(0, 20, 0))],
    },
    KnownProvider {
        title: "AWS",
        kinds: "AWSManagedControlPlane AWSMachinePool AWSManagedMachinePool",
        labels: &["infrastructure-aws"],
        image: "cluster-api-aws-controller",
        read: &[v(2, 7, 0)..=v(2, 11, 1)],
        serving: &[("v1beta2", v(2, 8, 4)..=v(2, 11, 1))],
    },
    KnownProvider {
        title: "Azure",
        kinds: "AzureManagedControlPlane AzureMachinePool AzureManagedMachinePool AzureASOManagedControlPlane \
            AzureASOManagedMachinePool",
        labels: &["infrastructure-azure"],
        image: "cluster-api-azure-controller",
        read: &[v(1, 17, 0)..=v(1, 26, 0)],
        serving: &[("v1alpha1", v(1, 19, 6)..=v(1, 26, 0)), ("v1beta1", v(1, 19, 6)..=v(1, 26, 0))],
    },
    KnownProvider {
        title: "GCP",
        kinds: "GCPManagedControlPlane GCPManagedMachinePool",
        labels: &["infrastructure-gcp"],
        image: "cluster-api-gcp-controller",
        read: &[v(1, 8, 0)..=v(1, 12, 0)],
        serving: &[("v1beta1", v(1, 10, 0)..=v(1, 12, 0))],
    },
];

impl KnownProvider {
    pub(super) fn of_kind(kind: &str) -> Option<&'static Self> {
        KNOWN_PROVIDERS.iter().find(|it| it.kinds.split_whitespace().any(|own| own == kind))
    }

    /// An operator's object is named by its user, as in `control-plane-rke2-control-plane`.
    pub(super) fn of_label(label: &str) -> Option<&'static Self> {
        let fits = |own: &&str| label.strip_prefix(own).is_some_and(|rest| ["", "-control-plane"].contains(&rest));
        KNOWN_PROVIDERS.iter().find(|it| it.labels.iter().any(fits))
    }

    /// Whose image it is, and its tag.
    pub(super) fn of_image(image: &str) -> Option<(&'static Self, &str)> {
        let image = image.split('@').next()?;
        let (name, tag) = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""));
        KNOWN_PROVIDERS.iter().find(|it| name.ends_with(it.image)).map(|provider| (provider, tag))
    }
}
