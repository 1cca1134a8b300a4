//! What runs on the management cluster: the releases of Cluster API's providers and their feature gates.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::{self, CRD};
use crate::base::labels;
use crate::base::release::{Behaviour, Release};
use crate::load::controller_flags::{ControllerFlags, Setting};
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
    flags: BTreeMap<Provider, ControllerFlags>,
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
    /// `chosen` overrides what the state says. `inputs` are the manifests, which hint at a release when nothing else does.
    pub fn detect(state: &State, inputs: &State, chosen: Option<Release>) -> Self {
        let providers = [Provider::Core, Provider::KubeadmControlPlane, Provider::KubeadmBootstrap];
        let managers: BTreeMap<_, _> =
            providers.into_iter().filter_map(|provider| Some((provider, provider.manager(state)?))).collect();
        let release_of = |provider: Provider| {
            let running = managers.get(&provider).and_then(image_release).map(|r| (r, ReleaseSource::ControllerImage));
            running.or_else(|| Some((provider.recorded_release(state)?, ReleaseSource::ProviderObject)))
        };
        let kubeadm = release_of(Provider::KubeadmControlPlane);
        let (core, source) = (chosen.map(|release| (release, ReleaseSource::Flag)))
            .or_else(|| release_of(Provider::Core))
            .or(kubeadm)
            .or_else(|| Some((release_of_crd(state).or_else(|| release_of_crd(inputs))?, ReleaseSource::Crds)))
            .unwrap_or_else(|| (release_of_api_versions(state, inputs), ReleaseSource::Assumed));
        Self {
            core,
            kubeadm: chosen.or(kubeadm.map(|(release, _)| release)).unwrap_or(core),
            source,
            kubeadm_is_known: chosen.is_some() || kubeadm.is_some(),
            flags: managers.iter().map(|(provider, manager)| (*provider, ControllerFlags::of(manager))).collect(),
        }
    }

    /// What the provider's controller was started with, when the state shows that.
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
    fn label(self) -> &'static str {
        match self {
            Self::Core => "cluster-api",
            Self::KubeadmControlPlane => "control-plane-kubeadm",
            Self::KubeadmBootstrap => "bootstrap-kubeadm",
        }
    }

    /// The container that runs the provider's controllers.
    fn manager(self, state: &State) -> Option<Value> {
        let mut deployments = state.of_kind(kinds::DEPLOYMENT).iter();
        let spec = deployments.find(|it| it.metadata()["labels"][labels::PROVIDER] == self.label())?.spec();
        let containers = spec.items_at("template.spec.containers");
        containers.iter().find(|container| container["name"] == "manager").or(containers.first()).cloned()
    }

    /// The version that clusterctl wrote down.
    fn recorded_release(self, state: &State) -> Option<Release> {
        let (name, kind) = match self {
            Self::Core => ("cluster-api", "CoreProvider"),
            Self::KubeadmControlPlane => ("kubeadm", "ControlPlaneProvider"),
            Self::KubeadmBootstrap => ("kubeadm", "BootstrapProvider"),
        };
        let mut providers = state.of_kind(kinds::PROVIDER).iter().map(|provider| provider.value());
        providers.find(|it| it["providerName"] == name && it["type"] == kind)?.str_at("version").parse().ok()
    }
}

/// A vendor's own image has version numbers of its own, so only upstream's names count.
fn image_release(container: &Value) -> Option<Release> {
    let (repository, tag) = container.str_at("image").split('@').next()?.rsplit_once(':')?;
    let names = ["cluster-api-controller", "kubeadm-control-plane-controller", "kubeadm-bootstrap-controller"];
    names.iter().any(|name| repository.ends_with(name)).then(|| tag.parse().ok())?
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
fn release_of_api_versions(state: &State, inputs: &State) -> Release {
    let uses = |version: &str| {
        let own_groups = [kinds::CORE_GROUP, kinds::BOOTSTRAP_GROUP, kinds::CONTROL_PLANE_GROUP];
        (state.all().iter().chain(inputs.all()))
            .filter(|object| object.group_kind().group == kinds::CORE_GROUP || object.kind().starts_with("Kubeadm"))
            .any(|object| own_groups.contains(&object.group_kind().group) && object.api_version().ends_with(version))
    };
    let stores_v1beta2 = uses("/v1beta2") || !uses("/v1beta1");
    let fits = |release: &Release| release.has(Behaviour::StoresV1Beta2) == stores_v1beta2;
    Release::supported().rfind(fits).unwrap_or(Release::NEWEST)
}
