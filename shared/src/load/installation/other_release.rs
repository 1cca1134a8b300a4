//! The release of a provider that is not Cluster API's own: the one that the input shows, or else those that fit it.

use std::collections::{BTreeMap, BTreeSet};

use super::Installation;
use super::declared::{Stated, installers_in};
use super::known::KnownProvider;
use super::name::ProviderName;
use super::provider_release::ProviderRelease;
use crate::base::kinds::Kind;
use crate::load::state::State;
use crate::report::codes::input::UNSUPPORTED_RELEASE;
use crate::report::{Finding, Reason};

/// The releases that the input shows, by the provider's title, or by its label if it has no row.
#[derive(Clone, Debug, Default)]
pub(super) struct ShownReleases(BTreeMap<String, ProviderRelease>);

/// The releases of one provider that may be running, which are one if the input shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProviderReleases {
    provider: &'static KnownProvider,
    pub oldest: ProviderRelease,
    pub newest: ProviderRelease,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Shown,
    Assumed,
    /// No release that has rules serves the API version.
    UnknownApiVersion,
}

impl ShownReleases {
    /// The earliest of `states` that names a release counts. Within it an image does, since that is what runs.
    pub fn of(states: &[&State]) -> Self {
        let mut shown = BTreeMap::new();
        for state in states {
            let (mut by_image, mut by_version) = (Vec::new(), Vec::new());
            for object in installers_in(state) {
                let Some(name) = ProviderName::of(object) else { continue };
                let title = name.title();
                let Stated { image, version } = Stated::in_object(object);
                let tag = image.as_deref().and_then(KnownProvider::of_image).map(|(_, tag)| tag);
                by_image.extend(tag.and_then(ProviderRelease::parse).map(|it| (title.to_owned(), it)));
                by_version.extend(version.as_deref().and_then(ProviderRelease::parse).map(|it| (title.to_owned(), it)));
            }
            for (title, release) in by_image.into_iter().chain(by_version) {
                shown.entry(title).or_insert(release);
            }
        }
        Self(shown)
    }
}

impl Installation {
    /// The release of the provider with this label, if the input shows it.
    pub fn shown_release(&self, label: &str) -> Option<ProviderRelease> {
        self.others.0.get(KnownProvider::of_label(label).map_or(label, |provider| provider.title)).copied()
    }

    /// The releases that may act on an object of this kind and API version. `None` for a kind that no row lists.
    pub fn releases_for(&self, kind: Kind, api_version: &str) -> Option<ProviderReleases> {
        let provider = KnownProvider::of_kind(kind.name).filter(|_| kind.is_cluster_api())?;
        let version = api_version.rsplit('/').next()?;
        let serving = provider.serving.iter().find(|(served, _)| *served == version);
        let last_read = *provider.read.last()?.end();
        let (oldest, newest, origin) = match (self.others.0.get(provider.title), serving) {
            (_, None) => (last_read, last_read, Origin::UnknownApiVersion),
            (Some(shown), _) => (*shown, *shown, Origin::Shown),
            (None, Some((_, releases))) => (*releases.start(), *releases.end(), Origin::Assumed),
        };
        Some(ProviderReleases { provider, oldest, newest, origin })
    }

    /// What a report must say of the providers of `objects`: its assumptions, and warnings of releases without rules.
    pub fn caveats_of_providers(&self, objects: &State) -> (Vec<String>, Vec<Finding>) {
        let is_providers = |kind: Kind| kind.name.ends_with("ControlPlane") || kind.name.ends_with("MachinePool");
        let objects = objects.all().iter().filter(|it| is_providers(it.group_kind()));
        let in_use: BTreeSet<_> = objects.map(|it| (it.group_kind(), it.api_version())).collect();
        let (mut assumptions, mut warnings) = (Vec::new(), Vec::new());
        for releases in in_use.into_iter().filter_map(|(kind, api_version)| self.releases_for(kind, api_version)) {
            let ProviderReleases { provider: KnownProvider { title, .. }, oldest, newest, origin } = releases;
            if origin == Origin::Assumed {
                let range = if oldest == newest { newest.to_string() } else { format!("one of {oldest} to {newest}") };
                assumptions.push(format!("Nothing shows the release of the {title} provider, so it is {range}."));
            }
            warnings.extend(releases.doubt().map(|doubt| Finding::new(&UNSUPPORTED_RELEASE, doubt.message)));
        }
        (assumptions, warnings)
    }
}

impl ProviderReleases {
    pub fn title(self) -> &'static str {
        self.provider.title
    }

    /// Whether they have the behaviour that came with `since`. `None` when only some of them do.
    pub fn have(self, since: ProviderRelease) -> Option<bool> {
        let (in_oldest, in_newest) = (self.oldest >= since, self.newest >= since);
        (in_oldest == in_newest).then_some(in_newest)
    }

    /// Why the rules may not hold, so that no edit can be vouched for.
    pub fn doubt(self) -> Option<Reason> {
        let KnownProvider { title, read, .. } = self.provider;
        let lacking = match self.origin {
            Origin::UnknownApiVersion => "this API version".into(),
            Origin::Shown if !read.iter().any(|releases| releases.contains(&self.newest)) => self.newest.to_string(),
            Origin::Shown | Origin::Assumed => return None,
        };
        let message = format!("there are no rules for {lacking} of the {title} provider, which may act on any edit");
        Some(Reason::new(&UNSUPPORTED_RELEASE, message))
    }
}
