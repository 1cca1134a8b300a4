//! Clusters that are generated from a class, so that it can be tried before it has any.
//!
//! A Cluster is a list of choices that set it apart from the smallest valid one. The choices come from the variables'
//! schemas and from what the patches read. Nothing is random, and the work for one class is bounded.

mod bench;
mod certainty;
mod choice;
mod cluster;
mod declared;
mod detour;
mod dimensions;
mod findings;
mod readers;
mod refusals;
mod search;
#[cfg(test)]
mod tests;
mod tour;
mod trial;
mod values;

use std::collections::HashSet;
use std::sync::Arc;

use bench::Bench;
use choice::Draft;
use choice::in_words;
pub(crate) use cluster::name_prefix;
use serde_json::Value;
use tour::Tour;

use super::Controller;
use crate::base::json::Json;
use crate::base::kinds::CLUSTER;
use crate::load::manifest::Object;
use crate::load::model::Topology;
use crate::report::Finding;

/// A class, as its generated Clusters show it.
pub(crate) struct Samples {
    pub class: Arc<Object>,
    /// The first is the smallest. It is empty if we can make no valid one.
    pub clusters: Vec<Sample>,
    /// The names of the patches that none of them runs.
    pub not_reached: Vec<String>,
    /// Whether the class has more choices than were tried.
    pub is_cut_short: bool,
    pub findings: Vec<Finding>,
}

pub(crate) struct Sample {
    /// A manifest, in the API version that the class is written in.
    pub cluster: Arc<Object>,
    /// How it differs from the smallest that reconciles, each as a clause such as "`audit` is true".
    pub conditions: Vec<String>,
    /// The same in one clause.
    pub choices: String,
    /// Whether it is there only to give an operation an empty text or a zero.
    pub is_zero: bool,
}

impl Controller<'_> {
    /// What generated Clusters show of the class as it is after the change.
    pub fn findings_on(&self, class: &Object) -> Vec<Finding> {
        let Some(blueprint) = self.after.blueprint((class.namespace(), class.name())) else { return Vec::new() };
        let bench = Bench::new(self.states, &self.after.server, &blueprint);
        findings::of(&mut Tour::of(&bench))
    }

    /// The Clusters that those findings number, and then more. `None` when the class is not stored, or cannot be read.
    pub fn try_class(&self, class: &Object) -> Option<Samples> {
        let blueprint = self.after.blueprint((class.namespace(), class.name()))?;
        let bench = Bench::new(self.states, &self.after.server, &blueprint);
        let mut tour = Tour::of(&bench);
        let (findings, mut made) = (findings::of(&mut tour), Made::default());
        for draft in &tour.drafts {
            made.add(&bench, bench.manifest(draft).ok(), (draft, &tour.base), false);
        }
        bench.extend_allowance();
        for (drafts, is_zero) in [(&tour.drafts, false), (&tour.zeros, true)] {
            for draft in drafts {
                let manifest = detour::reconciling(&mut tour.search, draft, &tour.base);
                made.add(&bench, manifest, (draft, &tour.base), is_zero);
            }
        }
        Some(Samples {
            class: blueprint.object.clone(),
            clusters: made.samples,
            not_reached: findings::not_reached(&tour),
            is_cut_short: tour.is_cut_short || bench.is_spent(),
            findings,
        })
    }

    /// Tries the change of a class. The Clusters reconcile before it, and the findings are those that it brings.
    pub fn try_edit(&self, class: &Object) -> Option<Samples> {
        let key = (class.namespace(), class.name());
        let Some(old) = self.before.blueprint(key) else {
            let (class, findings) = (self.after.blueprint(key)?.object.clone(), self.findings_on(class));
            return Some(Samples {
                class,
                clusters: Vec::new(),
                not_reached: Vec::new(),
                is_cut_short: false,
                findings,
            });
        };
        let new = self.after.blueprint(key)?;
        let (before, after) =
            (Bench::new(self.states, &self.before.server, &old), Bench::new(self.states, &self.after.server, &new));
        let (mut old_tour, mut new_tour) = (Tour::of(&before), Tour::of(&after));
        let (known, mut findings) = (findings::of(&mut old_tour), findings::of(&mut new_tour));
        findings.retain(|it| !known.iter().any(|known| (&known.code, &known.path) == (&it.code, &it.path)));

        before.extend_allowance();
        let (old_base, new_base, mut made) = (&old_tour.base, &new_tour.base, Made::default());
        let of_new: Vec<_> = new_tour.drafts.iter().map(|draft| old_base.with(draft.beyond(new_base))).collect();
        for draft in old_tour.drafts.iter().chain(&of_new) {
            made.add(&before, detour::reconciling(&mut old_tour.search, draft, old_base), (draft, old_base), false);
        }
        let is_cut_short = old_tour.is_cut_short || new_tour.is_cut_short || before.is_spent();
        Some(Samples {
            class: new.object.clone(),
            clusters: made.samples,
            not_reached: findings::not_reached(&new_tour),
            is_cut_short,
            findings,
        })
    }

    /// Whether the change makes or edits the class or one of its templates, and no Cluster uses it.
    pub fn is_edited_and_unused(&self, class: &Arc<Object>) -> bool {
        let (states, key) = (self.states, (class.namespace(), class.name()));
        let may_be_edited = states.is_edited(class) || self.edits_templates_in.contains(key.0);
        let uses_it = |cluster: &Arc<Object>| {
            cluster.spec_json().is_some_and(|spec| spec.contains(key.1))
                && Topology::class_key(&cluster.parse_intent()) == Some(key)
        };
        let has_edited_template = || {
            self.after
                .blueprint(key)
                .is_some_and(|it| it.templates().any(|template| states.is_edited(&template.object)))
        };
        may_be_edited
            && (states.is_edited(class) || has_edited_template())
            && !states.after.of_kind(CLUSTER).iter().any(uses_it)
    }
}

/// Samples of which no two are alike.
#[derive(Default)]
struct Made {
    samples: Vec<Sample>,
    seen: HashSet<Value>,
}

impl Made {
    /// The draft comes with the one that it is described against.
    fn add(&mut self, bench: &Bench, manifest: Option<Value>, (draft, base): (&Draft, &Draft), is_zero: bool) {
        let Some(mut manifest) = manifest.filter(|it| self.seen.insert(it.clone())) else { return };
        let name = format!("{}{}", name_prefix(&bench.mould.blueprint.class().name), self.samples.len() + 1);
        manifest.set_at("metadata.name", name.into());
        let conditions: Vec<_> = draft.beyond(base).map(ToString::to_string).collect();
        let (cluster, choices) = (Object::derive(&manifest, None), in_words(&conditions));
        self.samples.push(Sample { cluster, conditions, choices, is_zero });
    }
}
