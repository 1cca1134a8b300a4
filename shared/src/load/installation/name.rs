//! Which provider an object installs or records: its Deployment, clusterctl's record, or an operator's object.

use serde_json::Value;

use super::Provider;
use super::known::KnownProvider;
use crate::base::json::Json;
use crate::base::kinds::{CONTROL_PLANE_GROUP, DEPLOYMENT, Kind, PROVIDER};
use crate::base::labels;
use crate::load::manifest::Object;

const OPERATOR_GROUP: &str = "operator.cluster.x-k8s.io";
/// The Cluster API Operator's objects that may install a provider whose release decides rules.
pub(crate) const OPERATOR_PROVIDERS: [Kind; 4] = [
    Kind::new(OPERATOR_GROUP, "CoreProvider"),
    Kind::new(OPERATOR_GROUP, "InfrastructureProvider"),
    Kind::new(OPERATOR_GROUP, "ControlPlaneProvider"),
    Kind::new(OPERATOR_GROUP, "BootstrapProvider"),
];
const TURTLES_PROVIDER: Kind = Kind::new("turtles-capi.cattle.io", "CAPIProvider");
/// The other kinds that may stand for any provider.
pub(crate) const PROVIDER_KINDS: [Kind; 3] = [DEPLOYMENT, PROVIDER, TURTLES_PROVIDER];

/// A vendor's own image has version numbers of its own, so only upstream's names count.
const UPSTREAM_IMAGES: [(&str, Provider); 3] = [
    ("cluster-api-controller", Provider::Core),
    ("kubeadm-control-plane-controller", Provider::KubeadmControlPlane),
    ("kubeadm-bootstrap-controller", Provider::KubeadmBootstrap),
];

/// The label that clusterctl puts on the components of a provider, such as `infrastructure-aws`.
#[derive(PartialEq, Eq)]
pub(crate) struct ProviderName(String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The core provider or a kubeadm one, whose releases we have rules for.
    Own,
    /// Any other provider of infrastructure, bootstrap data or control planes.
    Other,
    Extension,
    /// It hands out addresses or installs add-ons.
    Peripheral,
}

impl ProviderName {
    pub fn of(object: &Object) -> Option<Self> {
        match object.group_kind() {
            DEPLOYMENT => Self::of_deployment(object),
            PROVIDER => Some(Self::of_type(object.value().str_at("type"), named(object, "providerName"))),
            TURTLES_PROVIDER => Some(Self::of_type(object.value().str_at("spec.type"), named(object, "spec.name"))),
            Kind { group: OPERATOR_GROUP, name } => Some(Self::of_type(name, object.name())),
            _ => None,
        }
    }

    /// What its release is filed under.
    pub(super) fn title(&self) -> &str {
        self.known().map_or(&self.0, |provider| provider.title)
    }

    pub fn role(&self) -> Role {
        match &self.0 {
            _ if self.own().is_some() => Role::Own,
            label if label.starts_with("addon-") || label.starts_with("ipam-") => Role::Peripheral,
            label if label.starts_with("runtime-extension-") => Role::Extension,
            _ => Role::Other,
        }
    }

    pub(super) fn own(&self) -> Option<Provider> {
        Provider::ALL.into_iter().find(|provider| provider.label() == self.0)
    }

    /// The kind of its control planes, for a provider that is known to act on nothing else.
    pub fn only_kind(&self) -> Option<Kind<'static>> {
        let provider = self.known().filter(|it| it.labels.iter().all(|label| label.starts_with("control-plane-")))?;
        Some(Kind::new(CONTROL_PLANE_GROUP, provider.kinds))
    }

    pub(super) fn known(&self) -> Option<&'static KnownProvider> {
        KnownProvider::of_label(&self.0)
    }

    fn of_deployment(object: &Object) -> Option<Self> {
        let labelled = object.metadata()["labels"][labels::PROVIDER].as_str().map(|label| Self(label.into()));
        if labelled.as_ref().is_some_and(|name| name.own().is_some()) {
            return labelled;
        }
        let spec = object.spec();
        let image = manager_in(&spec).map_or("", |manager| manager.str_at("image"));
        let own = upstream_image(image).map(|(provider, _)| provider.label());
        let other = || KnownProvider::of_image(image).map(|(provider, _)| provider.labels[0]);
        own.or_else(other).map(|label| Self(label.into())).or(labelled)
    }

    /// `provider_type` is as clusterctl and the operator write it, or as Turtles does.
    fn of_type(provider_type: &str, name: &str) -> Self {
        // Such as `kubeadm-control-plane`, since the two kubeadm providers may share a namespace.
        let name = if name.contains("kubeadm") { "kubeadm" } else { name };
        let prefix = match &*provider_type.trim_end_matches("Provider").to_ascii_lowercase() {
            "core" => return Self(Provider::Core.label().into()),
            "controlplane" => "control-plane",
            "bootstrap" => "bootstrap",
            "addon" => "addon",
            "ipam" => "ipam",
            "runtimeextension" => "runtime-extension",
            _ => "infrastructure",
        };
        Self(format!("{prefix}-{name}"))
    }
}

fn named<'a>(object: &'a Object, field: &str) -> &'a str {
    object.value().at(field).as_str().filter(|name| !name.is_empty()).unwrap_or(object.name())
}

/// The container of a Deployment's spec that runs a provider's controllers.
pub(super) fn manager_in(spec: &Value) -> Option<&Value> {
    let containers = spec.items_at("template.spec.containers");
    containers.iter().find(|container| container["name"] == "manager").or(containers.first())
}

/// Whose image it is, and its tag and digest.
pub(super) fn upstream_image(image: &str) -> Option<(Provider, &str)> {
    let last_part = image.rsplit('/').next()?;
    let (name, version) = last_part.split_once([':', '@']).unwrap_or((last_part, "latest"));
    UPSTREAM_IMAGES.iter().find(|(known, _)| name.ends_with(known)).map(|(_, provider)| (*provider, version))
}
