//! A change that upgrades Cluster API itself: by its manifests, or by asking about a later release than the one that runs.

use std::fmt;
use std::sync::Arc;

use super::declared::{Declaration, Declarations};
use super::other_release::ShownReleases;
use super::{Installation, Provider, flags_in, release_of_api_versions, release_of_crd};
use crate::base::release::Release;
use crate::load::state::State;
use crate::report::codes::input::{RELEASE_UNKNOWN, UNSUPPORTED_RELEASE};
use crate::report::{Code, Reason, ReleaseSource};

/// One provider, going from one version to another.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    provider: Provider,
    /// Absent when the input does not say.
    from: Option<String>,
    /// Absent when its installer chooses.
    to: Option<String>,
}

impl Step {
    fn doubt(&self, code: &Code) -> Reason {
        Reason::new(code, format!("there are no rules for the upgrade of {self}, which may replace Machines"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let from = self.from.as_ref().map(|from| format!(" from {from}")).unwrap_or_default();
        write!(f, "{}{from} to {}", self.provider.label(), self.to.as_deref().unwrap_or("its installer's choice"))
    }
}

/// Empty when every provider stays at its version.
#[derive(Clone, Debug, Default)]
pub(crate) struct Upgrade {
    /// What ran before, when its rules are another release's.
    pub former: Option<Arc<Installation>>,
    pub steps: Vec<Step>,
    /// Why no Machine can be vouched for: a provider goes to a release that cannot be read, or has no rules.
    pub doubt: Option<Reason>,
    /// The earlier releases that may be running, newest first, when only the manifests show one.
    pub possible_origins: Vec<Release>,
}

impl Installation {
    /// What runs once `files` are applied, and what ran before. `origin` is one of the possible origins, to be taken as fact.
    pub fn after_change(
        state: &State,
        base: Option<&State>,
        files: &State,
        chosen: Option<Release>,
        origin: Option<Release>,
    ) -> Self {
        let (is_from_manifests, no_base) = (base.is_some(), State::default());
        let base = base.unwrap_or(&no_base);
        let before = Declarations::of(&[base, state]);
        let bumps = Declarations::of(&[files]).changed_from(&before);
        let shown = Self::shown_by(&before, &[state, base]);
        let guess = |states: &[&State]| Self::assumed(&before, release_of_api_versions(states));
        let mut running = match origin {
            Some(release) => guess(&[]).at(release, ReleaseSource::ProviderObject),
            None => shown.clone().unwrap_or_else(|| guess(&[state, base, files])),
        };
        running.others = ShownReleases::of(&[files, base, state]);
        let change = Change { running: &running, before: &before, bumps: &bumps, chosen };

        let mut next = change.destination(files, running.is_guessed() || origin.is_some());
        next.flags = flags_in(&Declarations::of(&[files, base, state]));
        let former = change.origin(&next);
        let mut steps = former.as_ref().map(|former| steps_between(former, &next)).unwrap_or_default();
        let has_rules = next.core.is_supported() && next.kubeadm.is_supported();
        let mut doubt = if has_rules { None } else { steps.first().map(|step| step.doubt(&UNSUPPORTED_RELEASE)) };
        for bump in bumps.all() {
            let Some(step) = change.other_step(bump) else { continue };
            if !bump.release.is_some_and(Release::is_supported) {
                doubt.get_or_insert_with(|| step.doubt(&RELEASE_UNKNOWN));
            }
            steps.retain(|listed| listed.provider != step.provider);
            steps.push(step);
        }
        let mut possible_origins = Vec::new();
        if chosen.is_none() && doubt.is_none() && running.is_guessed() && next.source != running.source {
            let old_side = shown.unwrap_or_else(|| guess(&[state, base]));
            let fitting = old_side.candidates(is_from_manifests).into_iter().map(|it| it.core);
            possible_origins
                .extend([old_side.core].into_iter().chain(fitting).filter(|it| next.core.is_later_than(*it)));
        }
        next.upgrade = Upgrade { former: former.map(Arc::new), steps, doubt, possible_origins };
        next
    }

    /// Whether the other has the same rules, as far as this one is known.
    fn is_like(&self, other: &Self) -> bool {
        let pairs = [(self.core, other.core), (self.kubeadm, other.kubeadm)];
        match self.source {
            ReleaseSource::ControllerImage | ReleaseSource::ProviderObject => pairs.iter().all(|(a, b)| a == b),
            _ => pairs.iter().all(|(a, b)| a.series() == b.series()),
        }
    }
}

struct Change<'a> {
    running: &'a Installation,
    before: &'a Declarations,
    /// What the manifests say anew.
    bumps: &'a Declarations,
    chosen: Option<Release>,
}

impl Change<'_> {
    fn is_running_seen(&self) -> bool {
        self.running.source != ReleaseSource::Assumed
    }

    /// A pipeline's chosen release names what runs. It is the destination only when it is later than that.
    fn chosen_lies_ahead(&self) -> bool {
        self.is_running_seen() && self.chosen.is_some_and(|chosen| chosen.series() > self.running.core.series())
    }

    /// The release that the manifests move a provider to, unless the chosen one lies further ahead.
    fn bumped(&self, provider: Provider) -> Option<(Release, ReleaseSource)> {
        let (release, source) = self.bumps.release_of(provider)?;
        let is_overtaken = self.chosen.is_some_and(|chosen| chosen.series() > release.series())
            && (self.chosen_lies_ahead() || !self.is_running_seen());
        if is_overtaken { None } else { Some((release, source)) }
    }

    /// The CRDs among `files` speak only where what runs is a guess.
    fn destination(&self, files: &State, is_guessed: bool) -> Installation {
        let mut next = self.running.clone();
        if is_guessed && let Some(release) = release_of_crd(files) {
            next = next.at(release, ReleaseSource::Crds);
        }
        if let Some(release) = self.chosen {
            next = next.at(release, ReleaseSource::Flag);
        }
        let is_declared = |provider| self.before.release_of(provider).is_some();
        let core = self.bumped(Provider::Core);
        let mut kubeadm = self.bumped(Provider::KubeadmControlPlane);
        if !is_declared(Provider::KubeadmControlPlane) {
            kubeadm = kubeadm.or(self.bumped(Provider::KubeadmBootstrap));
        }
        // A provider that nothing shows goes with the one that is seen.
        if let Some((release, source)) = core.or(kubeadm.filter(|_| !is_declared(Provider::Core))) {
            (next.core, next.source) = (release, source);
        }
        if let Some((release, _)) = kubeadm.or(core.filter(|_| !is_declared(Provider::KubeadmControlPlane))) {
            (next.kubeadm, next.kubeadm_is_known) = (release, kubeadm.is_some());
        }
        next
    }

    fn origin(&self, next: &Installation) -> Option<Installation> {
        let former = match self.chosen {
            _ if self.is_running_seen() => self.running.clone(),
            Some(release) => self.running.at(release, ReleaseSource::Flag),
            None => return None,
        };
        // Choosing an earlier release corrects what was detected.
        let is_corrected = next.source == ReleaseSource::Flag
            && !next.core.is_later_than(former.core)
            && !next.kubeadm.is_later_than(former.kubeadm);
        if is_corrected || former.is_like(next) { None } else { Some(former) }
    }

    /// The step of a provider whose release decides no rules, or cannot be read.
    fn other_step(&self, bump: &Declaration) -> Option<Step> {
        let provider = bump.provider;
        let is_step = match bump.release {
            Some(release) => {
                provider == Provider::KubeadmBootstrap
                    && self.before.release_of(provider).is_some_and(|(old, _)| old != release)
            }
            None => self.bumps.release_of(provider).is_none() && !self.chosen_lies_ahead(),
        };
        let named = |it: &Declaration| if it.version.is_empty() { None } else { Some(it.version.clone()) };
        let from = self.before.counterpart(bump).and_then(named);
        is_step.then(|| Step { provider, from, to: named(bump) })
    }
}

fn steps_between(former: &Installation, next: &Installation) -> Vec<Step> {
    let (core, kubeadm) = ((former.core, next.core), (former.kubeadm, next.kubeadm));
    let mut moves = vec![(Provider::Core, core)];
    if kubeadm != core || former.kubeadm_is_known {
        moves.push((Provider::KubeadmControlPlane, kubeadm));
    }
    let step = |(provider, (from, to)): (Provider, (Release, Release))| Step {
        provider,
        from: Some(from.to_string()),
        to: Some(to.to_string()),
    };
    moves.into_iter().filter(|(_, (from, to))| from != to).map(step).collect()
}
