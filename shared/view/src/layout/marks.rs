//! What befalls each Cluster, in a word or a few, for a view of the whole fleet.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use capi_check::report::{
    Action, Awaited, Finding, HostedEffect, Machine, ObjectRef, Progress, Report, Severity, UpdateAction,
};

use super::qualified;
use crate::line::Tone;

/// From the gravest to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Deleted,
    Error,
    BlindSpot,
    Unknown,
    Stuck,
    Delete,
    Replace,
    Restart,
    Held,
    UnderWay,
    Later,
    /// Nothing is said of it, but an error or a blind spot that names no Cluster may reach it.
    NotCleared,
    Warning,
    Create,
    Update,
    Note,
    Unchanged,
}

pub(crate) type Marks = BTreeSet<Mark>;

impl Mark {
    pub fn words(self) -> (&'static str, Tone) {
        match self {
            Self::Deleted => ("Cluster deleted", Tone::Removed),
            Self::Error => ("Error", Tone::Removed),
            Self::BlindSpot => ("Blind spot", Tone::Unsure),
            Self::Unknown => ("Unknown", Tone::Unsure),
            Self::Stuck => ("Stuck", Tone::Waiting),
            Self::Delete => ("Delete", Tone::Removed),
            Self::Replace => ("Replace", Tone::Changed),
            Self::Restart => ("Restart", Tone::Changed),
            Self::Held => ("Held", Tone::Waiting),
            Self::UnderWay => ("Under way", Tone::Changed),
            Self::Later => ("Due later", Tone::Waiting),
            Self::NotCleared => ("Not cleared", Tone::Unsure),
            Self::Warning => ("Warning", Tone::Changed),
            Self::Create => ("Create", Tone::Added),
            Self::Update => ("Update", Tone::Changed),
            Self::Note => ("Note", Tone::Quiet),
            Self::Unchanged => ("No change found", Tone::Quiet),
        }
    }

    pub fn of_finding(finding: &Finding) -> Marks {
        let severity = match finding.severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Note,
        };
        [severity].into_iter().chain(finding.blind_spot.then_some(Self::BlindSpot)).collect()
    }

    fn of_machine(machine: &Machine) -> Option<Self> {
        match machine.action {
            Action::Replace => Some(Self::Replace),
            Action::Delete => Some(Self::Delete),
            Action::Held => Some(Self::Held),
            Action::Unknown => Some(Self::Unknown),
            Action::Keep if machine.scheduled_for.is_some() => Some(Self::Later),
            Action::Keep => machine.update_in_place.then_some(Self::Update),
        }
    }

    fn of_progress(progress: &Progress) -> Self {
        let never_ends = progress.waits.iter().any(|wait| matches!(wait.on, Awaited::Hold | Awaited::Repair));
        if never_ends { Self::Stuck } else { Self::UnderWay }
    }

    fn of_hosted(effect: HostedEffect) -> Option<Self> {
        match effect {
            HostedEffect::Nothing => None,
            HostedEffect::Update => Some(Self::Update),
            HostedEffect::Held => Some(Self::Held),
            HostedEffect::Unknown => Some(Self::Unknown),
            HostedEffect::Restart | HostedEffect::Upgrade => Some(Self::Restart),
            HostedEffect::Refused => Some(Self::Error),
        }
    }
}

/// Every Cluster that the report names, as `namespace/name`. Each has a mark at least.
pub(crate) fn of_clusters(report: &Report) -> BTreeMap<String, Marks> {
    let mut clusters: BTreeMap<(&str, &str), Marks> = BTreeMap::new();
    let mut mark = |namespace, name, mark: Option<Mark>| clusters.entry((namespace, name)).or_default().extend(mark);
    for cluster in &report.clusters {
        mark(cluster.namespace.as_str(), cluster.name.as_str(), cluster.deleted.then_some(Mark::Deleted));
    }
    for owner in &report.owners {
        mark(&owner.namespace, &owner.cluster, (owner.create > 0).then_some(Mark::Create));
        mark(&owner.namespace, &owner.cluster, owner.hosted.as_ref().and_then(|it| Mark::of_hosted(it.effect)));
        mark(&owner.namespace, &owner.cluster, owner.progress.as_ref().map(Mark::of_progress));
    }
    for step in report.timeline.iter().filter(|step| step.hold.is_some()) {
        mark(&step.namespace, &step.cluster, Some(Mark::Held));
    }
    for machine in &report.machines {
        mark(&machine.namespace, &machine.cluster, Mark::of_machine(machine));
    }
    for owner in report.once_mended.iter().flat_map(|mended| &mended.owners) {
        mark(&owner.namespace, &owner.cluster, Some(Mark::Later));
    }
    let parts = Parts::of(report);
    for update in &report.updates {
        let Some(cluster) = update.cluster.as_deref().or_else(|| parts.cluster_of(&update.object)) else { continue };
        let marks = clusters.entry((&update.object.namespace, cluster)).or_default();
        if update.action == UpdateAction::Refused {
            marks.insert(Mark::Error);
        } else if marks.is_empty() {
            // Where Machines come or go, it goes without saying.
            marks.insert(Mark::Update);
        }
    }
    let mut unmarked = Mark::Unchanged;
    for finding in &report.findings {
        let Some((object, cluster)) = finding.object.as_ref().and_then(|it| Some((it, parts.cluster_of(it)?))) else {
            if finding.blind_spot || finding.severity == Severity::Error {
                unmarked = Mark::NotCleared;
            }
            continue;
        };
        let found = Mark::of_finding(finding).into_iter().filter(|found| *found != Mark::Note);
        clusters.entry((&object.namespace, cluster)).or_default().extend(found);
    }
    let named = clusters.into_iter().map(|((namespace, name), marks)| (qualified(namespace, name), marks));
    named.map(|(name, marks)| (name, if marks.is_empty() { Marks::from([unmarked]) } else { marks })).collect()
}

/// The Cluster of each object that the report places in one, by namespace, kind and name.
struct Parts<'a>(HashMap<[&'a str; 3], &'a str>);

impl<'a> Parts<'a> {
    fn of(report: &'a Report) -> Self {
        let clusters = report.clusters.iter().map(|it| ([&*it.namespace, "Cluster", &*it.name], &*it.name));
        let owners = report.owners.iter().map(|it| ([&*it.namespace, &*it.kind, &*it.name], &*it.cluster));
        let machines = report.machines.iter().map(|it| ([&*it.namespace, "Machine", &*it.name], &*it.cluster));
        let generated = report.updates.iter().filter_map(|it| Some((Self::key(&it.object), it.cluster.as_deref()?)));
        Self(clusters.chain(owners).chain(machines).chain(generated).collect())
    }

    fn key(object: &ObjectRef) -> [&str; 3] {
        [&*object.namespace, &*object.kind, &*object.name]
    }

    fn cluster_of(&self, object: &'a ObjectRef) -> Option<&'a str> {
        let known = self.0.get(&Self::key(object)).copied();
        // A new Cluster that is refused is not among those that were checked.
        let is_cluster = object.kind == "Cluster" && object.api_version.starts_with("cluster.x-k8s.io/");
        known.or(is_cluster.then_some(object.name.as_str()))
    }
}
