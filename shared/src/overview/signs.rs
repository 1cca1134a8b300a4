//! From all that a report says of a Cluster, to its verdict and its main reason.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{ClusterSummary, MachineCounts, MainReason, Verdict, faults};
use crate::load::manifest::{Manifests, Object};
use crate::load::state::State;
use crate::report::codes::admission::CLASS_NOT_FOUND;
use crate::report::codes::topology::{NOT_TOPOLOGY_OWNED, PATCH_FAILED, RECONCILE_FAILS, TEMPLATE_NOT_FOUND};
use crate::report::{Action, Code, Finding, HostedEffect, Machine, Reason, Report, Severity, Tally};

/// These stop a reconcile, and are warnings only because no change is to blame.
const STOPS: [&Code; 5] = [&CLASS_NOT_FOUND, &TEMPLATE_NOT_FOUND, &RECONCILE_FAILS, &PATCH_FAILED, &NOT_TOPOLOGY_OWNED];

/// What a report says of one Cluster.
#[derive(Default)]
struct Signs<'a> {
    machines: Tally,
    /// How often each verdict is called for, and with which code.
    counts: BTreeMap<(Verdict, Option<&'a str>), usize>,
}

/// The Clusters of one namespace. `checked` is its state and the `rollout` report of that, unless the check failed.
pub fn summarise(clusters: &[Arc<Object>], checked: Option<(&Manifests, &Report)>) -> Vec<ClusterSummary> {
    let signs = checked.map(|(state, report)| signs_in(clusters, state, report)).unwrap_or_default();
    let titles: HashMap<_, _> = Code::all().into_iter().map(|code| (code.name, code.title)).collect();
    let summary = |cluster: &Arc<Object>| {
        let signs = signs.get(cluster.name());
        let (verdict, code) = signs.map_or((Verdict::Unchecked, None), Signs::gravest);
        // A message may quote what the caller, who lists only Clusters and Machines, may not read.
        let reason =
            |code: &str| MainReason { code: code.into(), title: titles.get(code).copied().unwrap_or(code).into() };
        ClusterSummary {
            namespace: cluster.namespace().into(),
            name: cluster.name().into(),
            verdict,
            reason: code.map(reason),
            machines: signs.map(|signs| counts(signs.machines)),
            labels: cluster.metadata()["labels"].take(),
        }
    };
    clusters.iter().map(summary).collect()
}

fn signs_in<'a>(clusters: &[Arc<Object>], state: &'a Manifests, report: &'a Report) -> HashMap<&'a str, Signs<'a>> {
    let mut all: HashMap<&str, Signs> = HashMap::new();
    for cluster in &report.clusters {
        all.entry(&cluster.name)
            .or_default()
            .add(if cluster.deleted { Verdict::Deleting } else { Verdict::UpToDate }, None);
    }
    let stored = State::new(state.objects().iter().cloned());
    for cluster in clusters.iter().filter_map(|listed| stored.counterpart(listed)) {
        if let Some((verdict, code)) = faults::of(cluster, &stored)
            && let Some(signs) = all.get_mut(cluster.name())
        {
            signs.add(verdict, Some(code.name));
        }
    }
    for machine in &report.machines {
        let signs = all.entry(&machine.cluster).or_default();
        signs.machines.add(machine);
        signs.add(of_machine(machine), first_code(&machine.reasons));
    }
    for owner in &report.owners {
        let signs = all.entry(&owner.cluster).or_default();
        // A rollout's last Machine is kept from the start, even if it never comes up.
        if owner.create > 0 || owner.progress.as_ref().is_some_and(|progress| !progress.waits.is_empty()) {
            signs.add(Verdict::Rolling, None);
        }
        if let Some(hosted) = &owner.hosted {
            signs.add(of_hosted(hosted.effect), first_code(&hosted.reasons));
        }
    }
    let homes = state.objects().iter().filter_map(|it| Some(((it.kind(), it.namespace(), it.name()), it.part_of()?)));
    let homes: HashMap<_, _> = homes.collect();
    for finding in &report.findings {
        let Some(verdict) = of_finding(finding) else { continue };
        match finding.object.as_ref().and_then(|it| homes.get(&(&*it.kind, &*it.namespace, &*it.name))) {
            Some(cluster) => all.entry(cluster).or_default().add(verdict, Some(&finding.code)),
            // Nothing says which Clusters it bears on, so none is vouched for.
            None if verdict > Verdict::UpToDate => {
                all.values_mut().for_each(|signs| signs.add(Verdict::Unknown, Some(&finding.code)));
            }
            None => {}
        }
    }
    all
}

impl<'a> Signs<'a> {
    fn add(&mut self, verdict: Verdict, code: Option<&'a str>) {
        *self.counts.entry((verdict, code)).or_default() += 1;
    }

    fn gravest(&self) -> (Verdict, Option<&'a str>) {
        let rank = |&(&(verdict, code), &count): &(&(Verdict, Option<&'a str>), &usize)| {
            (verdict, code.is_some(), count, Reverse(code))
        };
        self.counts.iter().max_by_key(rank).map_or((Verdict::UpToDate, None), |(sign, _)| *sign)
    }
}

/// What decides over a Machine comes first: a hold before the difference that it holds back.
fn first_code(reasons: &[Reason]) -> Option<&str> {
    reasons.first().map(|reason| &*reason.code)
}

fn of_machine(machine: &Machine) -> Verdict {
    match machine.action {
        Action::Keep if !machine.update_in_place => Verdict::UpToDate,
        Action::Keep | Action::Replace | Action::Delete => Verdict::Rolling,
        Action::Held => Verdict::Held,
        Action::Unknown => Verdict::Unknown,
    }
}

fn of_hosted(effect: HostedEffect) -> Verdict {
    match effect {
        HostedEffect::Nothing => Verdict::UpToDate,
        HostedEffect::Update | HostedEffect::Restart | HostedEffect::Upgrade => Verdict::Rolling,
        HostedEffect::Held => Verdict::Held,
        HostedEffect::Unknown => Verdict::Unknown,
        HostedEffect::Refused => Verdict::Failing,
    }
}

fn of_finding(finding: &Finding) -> Option<Verdict> {
    match finding.severity {
        Severity::Error => Some(Verdict::Failing),
        _ if STOPS.iter().any(|code| finding.is(code)) && finding.blind_spot => Some(Verdict::Failing),
        _ if finding.blind_spot => Some(Verdict::Unknown),
        Severity::Warning => Some(Verdict::UpToDate),
        Severity::Note => None,
    }
}

fn counts(tally: Tally) -> MachineCounts {
    let counts = [tally.outdated(), tally.keep, tally.replace, tally.delete, tally.held, tally.unknown];
    let [outdated, keep, replace, delete, held, unknown] = counts.map(|count| count as u32);
    MachineCounts { outdated, keep, replace, delete, held, unknown }
}
