//! The versions that are left of an upgrade. From v1.12 the controller validates them, and fails if they are wrong.

use std::cell::Cell;
use std::cmp::Ordering;

use crate::base::release::{Behaviour, Release};
use crate::load::installation::{Installation, Provider};
use crate::load::model::{Class, KubernetesVersion as Version};

/// An extension is asked again after each step, and may put another in every time.
const MOST_PLANS: usize = 40;

/// Each list leaves out the version that runs.
pub(super) struct Plan {
    pub control_plane: Vec<Version>,
    pub workers: Vec<Version>,
}

/// An extension's plan, if it gives one. The error says why the controller gets none.
pub(super) type Planned = Result<Option<Plan>, String>;

/// Asks the class's extension for its plan from the versions of the control plane and of the oldest worker.
type Ask<'a> = &'a dyn Fn(&Version, Option<&Version>) -> Planned;

pub(super) struct Planner<'a> {
    pub target: Version,
    ask: Ask<'a>,
    times_asked: Cell<usize>,
    /// Whether a plan had to be made up.
    has_guessed: Cell<bool>,
    source: Source,
    release: Release,
}

/// Where the control plane's steps come from.
enum Source {
    /// Nothing is validated: everything goes straight to the target.
    Unplanned,
    OneMinor,
    Listed(Vec<Version>),
    /// Unless it answers, its plan is taken to be valid and to hold nothing back.
    Extension,
    ExtensionWithoutGate(String),
}

/// Whether the controller splits an upgrade into steps that the control plane accepts.
pub(super) fn is_chained(class: &Class, release: Release) -> bool {
    release.has(Behaviour::ChainedUpgrades)
        && (!class.kubernetes_versions.is_empty() || class.upgrade_extension.is_some())
}

impl<'a> Planner<'a> {
    pub fn new(
        class: &Class,
        installation: &Installation,
        target: Version,
        has_control_plane: bool,
        ask: Ask<'a>,
    ) -> Self {
        let release = installation.core;
        let source = match &class.upgrade_extension {
            _ if !has_control_plane || !release.has(Behaviour::ChainedUpgrades) => Source::Unplanned,
            Some(name) if installation.gate(Provider::Core, "RuntimeSDK") == Some(false) => {
                Source::ExtensionWithoutGate(name.clone())
            }
            Some(_) => Source::Extension,
            None if class.kubernetes_versions.is_empty() => Source::OneMinor,
            None => {
                Source::Listed(class.kubernetes_versions.iter().filter_map(|it| Version::parse_tolerant(it)).collect())
            }
        };
        Self { target, ask, times_asked: Cell::new(0), has_guessed: Cell::new(false), source, release }
    }

    /// Whether an extension has the say, and has not given it.
    pub fn asks_extension(&self) -> bool {
        self.has_guessed.get()
    }

    /// The error says why the controller refuses its own plan.
    pub fn plan<'v>(&self, plane: &Version, workers: impl Iterator<Item = &'v Version>) -> Result<Plan, String> {
        let target = &self.target;
        let lowest = oldest_worker(workers, plane);
        let oldest = lowest.filter(|oldest| *oldest != target);
        if matches!(self.source, Source::Extension) && (plane != target || oldest.is_some()) {
            if self.times_asked.replace(self.times_asked.get() + 1) == MOST_PLANS {
                return Err("the extension's steps do not come to an end".into());
            }
            match (self.ask)(plane, lowest)? {
                Some(plan) => return checked(plan, plane, oldest, target),
                None => self.has_guessed.set(true),
            }
        }
        let control_plane = match &self.source {
            Source::ExtensionWithoutGate(name) if plane != target || oldest.is_some() => {
                return Err(format!("the class asks extension {name} for it, and the gate RuntimeSDK is off"));
            }
            Source::Unplanned | Source::Extension | Source::ExtensionWithoutGate(_) => {
                return Ok(Plan { control_plane: vec![target.clone()], workers: vec![target.clone()] });
            }
            _ if plane == target => Vec::new(),
            Source::OneMinor => vec![target.clone()],
            Source::Listed(listed) => self.listed_steps(listed, plane),
        };
        check_control_plane(plane, &control_plane, target)?;
        let Some(oldest) = oldest else { return Ok(Plan { control_plane, workers: Vec::new() }) };

        let route: Vec<_> = std::iter::once(plane).chain(&control_plane).collect();
        let workers = worker_steps(oldest, &route, target).unwrap_or_default();
        check_workers(oldest, &workers, &route)?;
        Ok(Plan { control_plane, workers })
    }

    /// The last listed version of each minor on the way.
    fn listed_steps(&self, listed: &[Version], plane: &Version) -> Vec<Version> {
        let plans_patches = self.release.has(Behaviour::ListedVersionsPlanPatches);
        let candidates = if plans_patches {
            candidates(listed, plane, &self.target)
        } else {
            candidates_without_patches(listed, plane, &self.target)
        };
        let mut steps = Vec::new();
        if plans_patches && plane.minor() == self.target.minor() {
            steps.extend(candidates.first().copied());
        }
        let mut minor = plane.minor();
        for version in candidates {
            match (version.minor().cmp(&minor), steps.last_mut()) {
                (Ordering::Greater, _) => steps.push(version),
                (Ordering::Equal, Some(last)) => *last = version,
                _ => {}
            }
            minor = version.minor();
        }
        steps.into_iter().cloned().collect()
    }
}

/// An extension's plan as the controller completes and validates it. `oldest` is absent when no worker has to move.
fn checked(mut plan: Plan, plane: &Version, oldest: Option<&Version>, target: &Version) -> Result<Plan, String> {
    if plan.control_plane.last().unwrap_or(plane) != target || (plane == target && !plan.control_plane.is_empty()) {
        return Err(format!("the extension's steps do not lead the control plane from {plane} to {target}"));
    }
    check_control_plane(plane, &plan.control_plane, target)?;
    let Some(oldest) = oldest else {
        let is_needless = !plan.workers.is_empty();
        return if is_needless { Err("the extension plans steps for workers that need none".into()) } else { Ok(plan) };
    };
    let route: Vec<_> = std::iter::once(plane).chain(&plan.control_plane).collect();
    if let Some(stray) = plan.workers.iter().find(|step| route.len() > 1 && !route.contains(step)) {
        return Err(format!("the extension takes the workers to {stray}, which the control plane never has"));
    }
    if plan.workers.is_empty() {
        plan.workers = worker_steps(oldest, &route, target).unwrap_or_default();
    }
    check_workers(oldest, &plan.workers, &route)?;
    let mut legs = std::iter::once(oldest).chain(&plan.workers).zip(&plan.workers);
    if let Some((from, to)) = legs.find(|(from, to)| to.minor().saturating_sub(from.minor()) > Version::MAX_SKEW) {
        return Err(format!("the workers cannot go from {from} to {to} in one step"));
    }
    if plan.workers.last() != Some(target) {
        return Err(format!("the extension's steps do not lead the workers to {target}"));
    }
    Ok(plan)
}

fn is_before(one: &Version, other: &Version) -> bool {
    one.precedence_with_build(other) == Some(Ordering::Less)
}

/// Two builds that have no order count as an upgrade, either way round.
fn is_upgrade(from: &Version, to: &Version) -> bool {
    to.precedence_with_build(from).is_none_or(Ordering::is_gt)
}

/// Of two builds that have no order, the control plane's is the newer.
fn oldest_worker<'v>(workers: impl Iterator<Item = &'v Version>, plane: &Version) -> Option<&'v Version> {
    workers.reduce(|oldest, version| match version.precedence_with_build(oldest) {
        Some(Ordering::Less) => version,
        None if version != plane => version,
        _ => oldest,
    })
}

fn candidates<'v>(listed: &'v [Version], plane: &Version, target: &Version) -> Vec<&'v Version> {
    let mut found = Vec::new();
    for version in listed.iter().filter(|version| version.precedence(plane).is_gt()) {
        if is_before(target, version) {
            break;
        }
        found.push(version);
        if version == target {
            break;
        }
    }
    found
}

/// Unless it is of a later minor, the entry that opens the range is itself left out.
fn candidates_without_patches<'v>(listed: &'v [Version], plane: &Version, target: &Version) -> Vec<&'v Version> {
    let (mut found, mut has_started, mut has_ended) = (Vec::new(), false, false);
    for version in listed {
        let is_in_range = if has_started { !has_ended } else { version.minor() > plane.minor() };
        if is_in_range {
            found.push(version);
        }
        has_started |= version == plane || is_before(plane, version);
        has_ended |= version == target || is_before(target, version);
    }
    found
}

fn check_control_plane(plane: &Version, steps: &[Version], target: &Version) -> Result<(), String> {
    let mut from = plane;
    for to in steps {
        if !is_upgrade(from, to) {
            return Err(format!("the control plane cannot go back from {from} to {to}"));
        }
        if !matches!(to.minor().checked_sub(from.minor()), Some(0 | 1)) {
            return Err(format!("the control plane would skip a minor between {from} and {to}"));
        }
        from = to;
    }
    if from == target {
        return Ok(());
    }
    Err(format!("the class's kubernetesVersions give no steps from {from} to {target}"))
}

/// As few as the skew allows. `None` when the control plane's `route` has no version of a minor that is needed.
fn worker_steps(oldest: &Version, route: &[&Version], target: &Version) -> Option<Vec<Version>> {
    if oldest.minor() > target.minor() {
        return None;
    }
    let mut steps = Vec::new();
    for minor in (oldest.minor()..target.minor()).step_by(Version::MAX_SKEW as usize).skip(1) {
        steps.push((*route.iter().rfind(|version| version.minor() == minor)?).clone());
    }
    steps.push(target.clone());
    Some(steps)
}

fn check_workers(oldest: &Version, steps: &[Version], route: &[&Version]) -> Result<(), String> {
    let place = |version: &Version| route.iter().rposition(|it| *it == version);
    let mut from = oldest;
    for to in steps {
        if !is_upgrade(from, to) {
            return Err(format!("the workers cannot go back from {from} to {to}"));
        }
        let follows_route = || place(from).zip(place(to)).is_some_and(|(from, to)| from <= to);
        if to.precedence_with_build(from).is_none() && !follows_route() {
            return Err(format!("nothing says that the workers' build {from} comes before {to}"));
        }
        from = to;
    }
    Ok(())
}
