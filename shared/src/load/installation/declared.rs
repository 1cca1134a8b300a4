//! The objects that say which release of Cluster API runs: its Deployments, and those of the tools that install it.

use std::sync::Arc;

use serde_json::Value;

use super::Provider;
use super::name::{OPERATOR_PROVIDERS, PROVIDER_KINDS, ProviderName, manager_in, upstream_image};
use crate::base::json::Json;
use crate::base::kinds::{self, Kind};
use crate::base::labels;
use crate::base::release::Release;
use crate::load::controller_flags::ControllerFlags;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::report::ReleaseSource;

/// One object's word on one provider.
pub(super) struct Declaration {
    pub provider: Provider,
    pub source: ReleaseSource,
    /// A version, the tag and digest of upstream's image, or the whole of a vendor's. Empty when the installer chooses.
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
        let mut all = Vec::new();
        for (index, state) in states.iter().enumerate() {
            let is_first = |object: &&Arc<Object>| states[..index].iter().all(|it| it.counterpart(object).is_none());
            for object in installers_in(state).filter(is_first) {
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

    /// What the provider's controller is started with: its Deployment's flags, and an operator's settings over them.
    pub fn flags_of(&self, provider: Provider) -> Option<ControllerFlags> {
        let objects = || self.about(provider).map(|it| &it.object);
        let deployment = objects().find(|it| it.is(kinds::DEPLOYMENT)).map(|it| it.spec());
        let running = deployment.as_ref().and_then(manager_in).map(ControllerFlags::of);
        match objects().find(|it| !it.is(kinds::DEPLOYMENT) && !it.is(kinds::PROVIDER)) {
            Some(operated) => Some(ControllerFlags::of_operator(&operated.spec(), running)),
            None => running,
        }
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
        let Some(provider) = ProviderName::of(object).and_then(|name| name.own()) else { return Vec::new() };
        let Stated { image, version } = Stated::in_object(object);
        let by_image = image.map(|image| Self::of_image(object, provider, &image));
        let by_version = version.map(|version| {
            let (source, release) = (ReleaseSource::ProviderObject, version.parse().ok());
            Self { provider, source, version, release, object: object.clone() }
        });
        by_image.into_iter().chain(by_version).collect()
    }

    fn of_image(object: &Arc<Object>, provider: Provider, image: &str) -> Self {
        let upstreams = upstream_image(image).map(|(_, version)| version);
        Self {
            provider,
            source: ReleaseSource::ControllerImage,
            version: upstreams.unwrap_or(image).into(),
            release: upstreams.and_then(|version| version.split('@').next()?.parse().ok()),
            object: object.clone(),
        }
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

/// What an object that installs or records a provider says of it.
pub(super) struct Stated {
    pub image: Option<String>,
    /// Absent for a Deployment, and empty when the installer chooses.
    pub version: Option<String>,
}

impl Stated {
    pub fn in_object(object: &Object) -> Self {
        let value = &object.parse();
        if object.is(kinds::DEPLOYMENT) {
            return Self { image: manager_in(&value["spec"]).map(|it| it.str_at("image").into()), version: None };
        }
        let version = if object.is(kinds::PROVIDER) { value.str_at("version") } else { installed_version(value) };
        let mut overrides = value.items_at("spec.deployment.containers").iter();
        let image = overrides.find(|it| it["name"] == "manager").map(|it| it.str_at("imageUrl"));
        Self { image: image.filter(|image| !image.is_empty()).map(String::from), version: Some(version.into()) }
    }
}

/// The objects that may install or record a provider.
pub(super) fn installers_in(state: &State) -> impl Iterator<Item = &Arc<Object>> {
    PROVIDER_KINDS.into_iter().chain(OPERATOR_PROVIDERS).flat_map(|kind| state.of_kind(kind))
}

fn installed_version(provider: &Value) -> &str {
    provider.at("spec.version").as_str().unwrap_or(provider.str_at("status.installedVersion"))
}
