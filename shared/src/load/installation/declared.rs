//! The objects that say which release of Cluster API runs: its Deployments, and those of the tools that install it.

use std::sync::Arc;

use serde_json::Value;

use super::Provider;
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::base::release::Release;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::ReleaseSource;

const OPERATOR_GROUP: &str = "operator.cluster.x-k8s.io";
/// The Cluster API Operator's objects, each of which installs one provider.
pub(crate) const OPERATOR_PROVIDERS: [Kind; 3] = [
    Kind::new(OPERATOR_GROUP, "CoreProvider"),
    Kind::new(OPERATOR_GROUP, "ControlPlaneProvider"),
    Kind::new(OPERATOR_GROUP, "BootstrapProvider"),
];
const TURTLES_PROVIDER: Kind = Kind::new("turtles-capi.cattle.io", "CAPIProvider");

/// A vendor's own image has version numbers of its own, so only upstream's names count.
const UPSTREAM_IMAGES: [(&str, Provider); 3] = [
    ("cluster-api-controller", Provider::Core),
    ("kubeadm-control-plane-controller", Provider::KubeadmControlPlane),
    ("kubeadm-bootstrap-controller", Provider::KubeadmBootstrap),
];

/// One object's word on one provider.
pub(super) struct Declaration {
    pub provider: Provider,
    pub source: ReleaseSource,
    /// A version, or an image's tag and digest. Empty when the installer chooses.
    pub version: String,
    /// What `version` means, if that can be read.
    pub release: Option<Release>,
    object: Arc<Object>,
}

/// Images come first, since they are what runs.
pub(super) struct Declarations(Vec<Declaration>);

impl Declarations {
    /// Of two states that have an object, the earlier counts.
    pub fn of(states: &[&State]) -> Self {
        let declaring = [kinds::DEPLOYMENT, kinds::PROVIDER, TURTLES_PROVIDER];
        let mut all = Vec::new();
        for (index, state) in states.iter().enumerate() {
            let objects = declaring.into_iter().chain(OPERATOR_PROVIDERS).flat_map(|kind| state.of_kind(kind));
            for object in objects.filter(|object| states[..index].iter().all(|it| it.counterpart(object).is_none())) {
                all.extend(Declaration::all_in(object));
            }
        }
        all.sort_by_key(|it| it.source != ReleaseSource::ControllerImage);
        Self(all)
    }

    pub fn all(&self) -> &[Declaration] {
        &self.0
    }

    fn about(&self, provider: Provider) -> impl Iterator<Item = &Declaration> {
        self.0.iter().filter(move |it| it.provider == provider)
    }

    pub fn release_of(&self, provider: Provider) -> Option<(Release, ReleaseSource)> {
        self.about(provider).find_map(|it| Some((it.release?, it.source)))
    }

    /// What the same field of the same object says here.
    pub fn counterpart(&self, other: &Declaration) -> Option<&Declaration> {
        self.0.iter().find(|it| it.place() == other.place())
    }

    /// Those that say something else than they did `before`.
    pub fn changed_from(mut self, before: &Self) -> Self {
        self.0.retain(|new| match before.counterpart(new) {
            // The operator writes its choice into an object that names no version.
            Some(old) if new.version.is_empty() => old.was_written_with_a_version(),
            Some(old) => old.version != new.version,
            None => true,
        });
        self
    }
}

impl Declaration {
    fn all_in(object: &Arc<Object>) -> Vec<Self> {
        let value = &object.parse();
        if object.is(kinds::DEPLOYMENT) {
            let label = value.at("metadata.labels")[labels::PROVIDER].as_str().and_then(Provider::labelled);
            let image = manager_in(value.items_at("spec.template.spec.containers")).map(|it| it.str_at("image"));
            return Vec::from_iter(image.and_then(|image| Self::of_image(object, label, image)));
        }
        let (provider_type, name, version) = match object.group_kind() {
            kinds::PROVIDER => (value.str_at("type"), value.str_at("providerName"), value.str_at("version")),
            TURTLES_PROVIDER => (value.str_at("spec.type"), value.str_at("spec.name"), installed_version(value)),
            kind => (kind.name, "", installed_version(value)),
        };
        let Some(provider) = own_provider(provider_type, if name.is_empty() { object.name() } else { name }) else {
            return Vec::new();
        };
        let mut overrides = value.items_at("spec.deployment.containers").iter();
        let image = overrides.find(|it| it["name"] == "manager").map(|it| it.str_at("imageUrl"));
        let by_image = image.and_then(|image| Self::of_image(object, Some(provider), image));
        let (source, release) = (ReleaseSource::ProviderObject, version.parse().ok());
        let by_version = Self { provider, source, version: version.into(), release, object: object.clone() };
        by_image.into_iter().chain([by_version]).collect()
    }

    fn of_image(object: &Arc<Object>, labelled: Option<Provider>, image: &str) -> Option<Self> {
        let last_part = image.rsplit('/').next().filter(|part| !part.is_empty())?;
        let (name, version) = last_part.split_once([':', '@']).unwrap_or((last_part, "latest"));
        let upstream = UPSTREAM_IMAGES.iter().find(|(known, _)| name.ends_with(known)).map(|(_, it)| *it);
        let tag = version.split('@').next().unwrap_or_default();
        Some(Self {
            provider: labelled.or(upstream)?,
            source: ReleaseSource::ControllerImage,
            version: version.into(),
            release: upstream.and_then(|_| tag.parse().ok()),
            object: object.clone(),
        })
    }

    fn place(&self) -> (Kind<'_>, &str, &str, ReleaseSource) {
        (self.object.group_kind(), self.object.namespace(), self.object.name(), self.source)
    }

    fn was_written_with_a_version(&self) -> bool {
        let stored = self.object.value();
        match stored.at("metadata.annotations")[labels::LAST_APPLIED].as_str() {
            Some(record) => capi_check_go::budget::parse_json::<Value>(record).is_ok_and(|it| it.has("spec.version")),
            None => !stored.has("status") && !self.version.is_empty(),
        }
    }
}

/// The container that runs a provider's controllers.
pub(super) fn manager_in(containers: &[Value]) -> Option<&Value> {
    containers.iter().find(|container| container["name"] == "manager").or(containers.first())
}

fn installed_version(provider: &Value) -> &str {
    provider.at("spec.version").as_str().unwrap_or(provider.str_at("status.installedVersion"))
}

/// `provider_type` is as clusterctl and the operator write it, or as Turtles does.
fn own_provider(provider_type: &str, name: &str) -> Option<Provider> {
    // Such as `kubeadm-control-plane`, since the two kubeadm providers may share a namespace.
    let is_kubeadm = name.contains("kubeadm");
    match provider_type {
        "CoreProvider" | "core" => Some(Provider::Core),
        "ControlPlaneProvider" | "controlPlane" if is_kubeadm => Some(Provider::KubeadmControlPlane),
        "BootstrapProvider" | "bootstrap" if is_kubeadm => Some(Provider::KubeadmBootstrap),
        _ => None,
    }
}
