//! What runs on the management cluster: the releases of Cluster API's providers and their feature gates.

mod declared;
mod known;
mod name;
mod other_release;
mod provider_release;
mod upgrade;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::known::KNOWN_PROVIDERS;
pub(crate) use self::name::{OPERATOR_PROVIDERS, PROVIDER_KINDS, ProviderName, Role};
pub(crate) use self::other_release::ProviderReleases;
pub(crate) use self::provider_release::{ProviderRelease, v};

use self::declared::Declarations;
use self::other_release::ShownReleases;
use self::upgrade::Upgrade;
use crate::base::json::Json;
use crate::base::kinds::{self, CRD};
use crate::base::release::{Behaviour, Release};
use crate::load::ask::Answers;
use crate::load::compiled::Compiled;
use crate::load::controller_flags::{ControllerFlags, Setting};
use crate::load::request::providers::ProviderRules;
use crate::load::state::State;
use crate::report::ReleaseSource;

#[derive(Clone, Debug)]
pub(crate) struct Installation {
    /// Decides the rules for Clusters, classes, MachineDeployments and MachineSets.
    pub core: Release,
    /// Decides the rules for KubeadmControlPlanes and the kubeadm bootstrap kinds.
    pub kubeadm: Release,
    pub source: ReleaseSource,
    /// Whether `kubeadm` was seen, rather than taken to be the same as `core`.
    pub kubeadm_is_known: bool,
    pub upgrade: Upgrade,
    flags: BTreeMap<Provider, ControllerFlags>,
    /// Whether the reader of the state was refused the controllers' Deployments.
    pub hides_gates: bool,
    others: ShownReleases,
    /// The rules that the user gives for providers.
    pub users_tables: Arc<[ProviderRules]>,
    /// What its extensions may be asked, and have answered.
    pub answers: Answers,
    /// What this check and earlier ones have compiled of its classes.
    pub compiled: Compiled,
    /// Those of the core provider before the change.
    pub former_flags: Option<ControllerFlags>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Provider {
    Core,
    KubeadmControlPlane,
    KubeadmBootstrap,
}

/// Fields of the KubeadmControlPlane CRD, each with the behaviour that brought it.
const CRD_FIELDS: [(&str, Behaviour); 6] = [
    ("imagePullSerial", Behaviour::HasImagePullSerial),
    ("upToDateReplicas", Behaviour::PublishesUpToDate),
    ("bootCommands", Behaviour::HasBootCommands),
    ("encryptionAlgorithm", Behaviour::HasEncryptionAlgorithm),
    ("diskLayout", Behaviour::HasDiskLayout),
    ("contentFormat", Behaviour::HasContentFormat),
];

impl Installation {
    /// What runs now. `chosen` overrides what the state says, and the manifests in `inputs` speak where it is silent.
    pub fn detect(state: &State, inputs: &State, chosen: Option<Release>) -> Self {
        let declared = Declarations::of(&[state, inputs]);
        let mut shown = Self::shown_by(&declared, &[state, inputs])
            .unwrap_or_else(|| Self::assumed(&declared, release_of_api_versions(&[state, inputs])));
        shown.others = ShownReleases::of(&[state, inputs]);
        match chosen {
            Some(release) => shown.at(release, ReleaseSource::Flag),
            None => shown,
        }
    }

    fn shown_by(declared: &Declarations, with_crds: &[&State]) -> Option<Self> {
        let kubeadm = declared.release_of(Provider::KubeadmControlPlane);
        let by_crds = || Some((with_crds.iter().find_map(|it| release_of_crd(it))?, ReleaseSource::Crds));
        let (core, source) = declared.release_of(Provider::Core).or(kubeadm).or_else(by_crds)?;
        Some(Self {
            kubeadm: kubeadm.map_or(core, |(release, _)| release),
            source,
            kubeadm_is_known: kubeadm.is_some(),
            ..Self::assumed(declared, core)
        })
    }

    fn assumed(declared: &Declarations, release: Release) -> Self {
        Self {
            core: release,
            kubeadm: release,
            source: ReleaseSource::Assumed,
            kubeadm_is_known: false,
            upgrade: Upgrade::default(),
            flags: flags_in(declared),
            hides_gates: false,
            others: ShownReleases::default(),
            users_tables: Arc::default(),
            answers: Answers::default(),
            compiled: Compiled::default(),
            former_flags: declared.flags_of(Provider::Core),
        }
    }

    /// This installation, with every provider at one release.
    pub fn at(&self, release: Release, source: ReleaseSource) -> Self {
        Self {
            core: release,
            kubeadm: release,
            source,
            kubeadm_is_known: source == ReleaseSource::Flag,
            ..self.clone()
        }
    }

    /// Gives the answers to what ran before the change too.
    pub fn set_answers(&mut self, answers: &Answers) {
        self.answers = answers.clone();
        if let Some(former) = &mut self.upgrade.former {
            Arc::make_mut(former).set_answers(answers);
        }
    }

    /// What ran before the change.
    pub fn former(&self) -> &Self {
        self.upgrade.former.as_deref().unwrap_or(self)
    }

    /// Whether the release is only what the CRDs or the API version in use suggest.
    pub fn is_guessed(&self) -> bool {
        matches!(self.source, ReleaseSource::Crds | ReleaseSource::Assumed)
    }

    /// The others that a guess leaves open. Manifests may be in an older API version than the one that is stored.
    pub fn candidates(&self, is_from_manifests: bool) -> Vec<Self> {
        let stores_v1beta2 = |release: Release| release.has(Behaviour::StoresV1Beta2);
        let fits = |release: Release| match self.source {
            ReleaseSource::Crds => release.series() == self.core.series(),
            ReleaseSource::Assumed if stores_v1beta2(self.core) => stores_v1beta2(release),
            ReleaseSource::Assumed => is_from_manifests || !stores_v1beta2(release),
            ReleaseSource::Flag | ReleaseSource::ControllerImage | ReleaseSource::ProviderObject => false,
        };
        let others = Release::ends_of_series().rev().filter(|release| *release != self.core && fits(*release));
        others.map(|release| self.at(release, self.source)).collect()
    }

    /// What the provider's controller was started with, when the input shows that.
    pub fn gate(&self, provider: Provider, name: &str) -> Option<bool> {
        match self.flags(provider)?.gate(name, self.core) {
            Setting::Is(is_on) => Some(is_on),
            Setting::Unset | Setting::Unreadable => None,
        }
    }

    pub fn flags(&self, provider: Provider) -> Option<&ControllerFlags> {
        self.flags.get(&provider)
    }

    /// This installation, with one gate known to be off.
    pub fn without_gate(&self, provider: Provider, name: &str) -> Self {
        let mut installation = self.clone();
        installation.flags.entry(provider).or_default().turn_off(name);
        installation
    }

    /// The release whose webhooks and conversion handle this API group.
    pub fn release_for(&self, group: &str) -> Release {
        if [kinds::BOOTSTRAP_GROUP, kinds::CONTROL_PLANE_GROUP].contains(&group) { self.kubeadm } else { self.core }
    }
}

impl Provider {
    const ALL: [Self; 3] = [Self::Core, Self::KubeadmControlPlane, Self::KubeadmBootstrap];

    fn label(self) -> &'static str {
        match self {
            Self::Core => "cluster-api",
            Self::KubeadmControlPlane => "control-plane-kubeadm",
            Self::KubeadmBootstrap => "bootstrap-kubeadm",
        }
    }
}

fn flags_in(declared: &Declarations) -> BTreeMap<Provider, ControllerFlags> {
    Provider::ALL.into_iter().filter_map(|provider| Some((provider, declared.flags_of(provider)?))).collect()
}

fn release_of_crd(state: &State) -> Option<Release> {
    let crd = state.get(CRD, "", "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io")?;
    let spec = crd.spec_json()?;
    let mentions = |name: &str| spec.contains(&format!("\"{name}\""));
    // A v1beta1 status has had a field called v1beta2 for longer than there has been such a version.
    let serves_v1beta2 = crd.spec().items_at("versions").iter().any(|version| version["name"] == "v1beta2");
    Release::supported().rev().find(|release| {
        release.has(Behaviour::StoresV1Beta2) == serves_v1beta2
            && CRD_FIELDS.iter().all(|(field, behaviour)| release.has(*behaviour) == mentions(field))
    })
}

/// The newest release that stores the API version in use.
fn release_of_api_versions(states: &[&State]) -> Release {
    let uses = |version: &str| {
        let own_groups = [kinds::CORE_GROUP, kinds::BOOTSTRAP_GROUP, kinds::CONTROL_PLANE_GROUP];
        (states.iter().flat_map(|state| state.all()))
            .filter(|object| object.group_kind().group == kinds::CORE_GROUP || object.kind().starts_with("Kubeadm"))
            .any(|object| own_groups.contains(&object.group_kind().group) && object.api_version().ends_with(version))
    };
    let stores_v1beta2 = uses("/v1beta2") || !uses("/v1beta1");
    let fits = |release: &Release| release.has(Behaviour::StoresV1Beta2) == stores_v1beta2;
    Release::supported().rfind(fits).unwrap_or(Release::NEWEST)
}
