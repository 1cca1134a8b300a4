//! The plan of a class that has no Clusters: which kinds of Cluster would roll. It counts no Machine.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use rayon::prelude::*;

use super::fleet::{Fleet, Scenario};
use crate::admit::apply;
use crate::load::before_after::{Baseline, BeforeAfter};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::owners::ClusterKey;
use crate::report::codes::classes::GENERATED_ROLLOUT;
use crate::report::{Action, Cause, Finding, Owner, Severity};
use crate::topology::{self, Sample, Samples};

const MOST_TOLD: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Stops,
    /// What becomes of the Machines of the owner of this role.
    Moves(String, Action),
}

pub(super) fn of(fleet: &Fleet, class: &Arc<Object>) -> Vec<Finding> {
    let Some(Samples { class, clusters, not_reached, is_cut_short, mut findings }) = fleet.controller.try_edit(class)
    else {
        return Vec::new();
    };
    let states = fleet.admitted.states();
    if states.before.counterpart(&class).is_none() {
        return findings;
    }
    let mut affected: BTreeMap<Effect, (HashSet<usize>, Option<Cause>)> = BTreeMap::new();
    for (at, effects) in effects_on(fleet, &clusters).into_iter().enumerate() {
        for (effect, cause) in effects {
            let (positions, first_cause) = affected.entry(effect).or_default();
            positions.insert(at);
            *first_cause = first_cause.take().or(cause);
        }
    }
    let opening = format!("class {} has no Clusters; in generated ones, the change", class.name());
    let note = |message: String| FieldError::new(&GENERATED_ROLLOUT, FieldPath::root(), message).on(&class);
    // Manifests do not show that a class has no Clusters: they may be kept elsewhere.
    let blind_spot = states.is_from_manifests() && !fleet.selection.is_narrowed();
    if affected.is_empty() {
        let is_partial = is_cut_short || !not_reached.is_empty() || clusters.is_empty();
        let caveat = if is_partial { ", but they do not cover the whole class" } else { "" };
        let message = match clusters.is_empty() {
            true => format!("class {} has no Clusters, and none that reconciles could be generated", class.name()),
            false => format!("{opening} replaces no Machine{caveat}"),
        };
        findings.push(Finding { blind_spot: blind_spot && is_partial, ..note(message) });
    }
    for (effect, (positions, cause)) in affected {
        let Cause { template, patch, source, .. } = cause.unwrap_or_default();
        let finding = note(format!("{opening} {}{}", effect.in_words(), when(&clusters, &positions)));
        let origin = patch.map(|patch| format!("patch {patch:?}")).or(template);
        let help = origin.map(|origin| format!("the first difference comes from {origin}"));
        findings.push(Finding { source: source.or(finding.source.clone()), help, blind_spot, ..finding });
    }
    findings
}

/// Plans the change on each Cluster, taken as rolled out.
fn effects_on(fleet: &Fleet, samples: &[Sample]) -> Vec<Vec<(Effect, Option<Cause>)>> {
    let real = fleet.admitted.states();
    let manifests: Vec<_> = samples.iter().map(|sample| sample.cluster.clone()).collect();
    let installation = real.installation.former();
    let stored = apply::assume(&manifests, real.before, installation, real.crds);
    let running =
        topology::assume_generated(BeforeAfter { installation, before: &stored, after: &stored, ..real }, &manifests);
    let (before, after) = (real.before.with(running.iter().cloned()), real.after.with(running));
    let states = BeforeAfter { before: &before, after: &after, coverages: &[], baseline: Baseline::Assumed, ..real };
    let scenario = Scenario::new(fleet.question, states, fleet.admitted.files);
    let effects = |cluster: &Arc<Object>| {
        let key =
            ClusterKey { namespace: cluster.namespace().into(), name: cluster.name().into(), ..Default::default() };
        let (outcome, reconciled) = fleet.check_in(&scenario, &key);
        let error = reconciled.findings.into_iter().find(|finding| finding.severity == Severity::Error);
        let mut effects =
            Vec::from_iter(error.map(|it| (Effect::Stops, Some(Cause { source: it.source, ..Cause::default() }))));
        for owner in &outcome.owners {
            let role = owner.role.clone().unwrap_or_else(|| owner.kind.clone());
            let own = outcome.machines.iter().filter(|it| it.owner.kind == owner.kind && it.owner.name == owner.name);
            let hosted =
                owner.hosted.iter().filter(|it| it.effect.is_disruptive()).map(|it| (Action::Unknown, &it.reasons));
            for (action, reasons) in
                own.map(|it| (it.action, &it.reasons)).chain(hosted).filter(|it| it.0 != Action::Keep)
            {
                let cause = reasons.iter().flat_map(|reason| &reason.changes).find_map(|change| change.cause.clone());
                effects.push((Effect::Moves(role.clone(), action), cause));
            }
        }
        effects
    };
    manifests.par_iter().map(effects).collect()
}

impl Effect {
    fn in_words(&self) -> String {
        let Self::Moves(role, action) = self else { return "stops the reconcile".into() };
        let owner = match role.split_once('/') {
            Some((_, class)) => format!("workers of class {class}"),
            None if role == Owner::CONTROL_PLANE => "the control plane".into(),
            None => role.clone(),
        };
        match action {
            Action::Replace => format!("rolls {owner}"),
            Action::Delete => format!("scales down {owner}"),
            Action::Held => format!("outdates {owner}, with nothing to roll them"),
            Action::Unknown | Action::Keep => format!("may roll {owner}"),
        }
    }
}

/// The fewest conditions that set the Clusters at these positions apart from the others.
fn when(samples: &[Sample], positions: &HashSet<usize>) -> String {
    if positions.len() == samples.len() {
        return ", whatever the variables".into();
    }
    let is_usual = positions.iter().any(|at| samples[*at].conditions.is_empty());
    let unusual = samples.iter().enumerate().filter(|(at, _)| positions.contains(at) != is_usual);
    let mut unusual: Vec<_> = unusual.map(|(_, sample)| sample).collect();
    unusual.sort_by_key(|sample| sample.conditions.len());
    let mut fewest: Vec<&Sample> = Vec::new();
    for sample in unusual {
        if !fewest.iter().any(|known| known.conditions.iter().all(|it| sample.conditions.contains(it))) {
            fewest.push(sample);
        }
    }
    let told: Vec<_> = fewest.iter().take(MOST_TOLD).map(|sample| sample.choices.as_str()).collect();
    let more = if fewest.len() > MOST_TOLD {
        format!(", or in {} more ways", fewest.len() - MOST_TOLD)
    } else {
        String::new()
    };
    format!(", {} {}{more}", if is_usual { "unless" } else { "when" }, told.join(", or "))
}
