//! Which tool applies an object: what the user says, then what the repository shows, then the object itself.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::handling::{Rules, Settings, Subject};
use super::{argocd, flux, helm, kubectl};
use crate::admit::apply::server_side::Manager;
use crate::base::kinds::Kind;
use crate::base::labels::LAST_APPLIED;
use crate::load::manifest::Object;
use crate::load::request::{Applier, Delivery, Options};
use crate::load::state::State;
use crate::report::ObjectRef;

/// Where several fit equally, the first is planned and the others are alternatives.
static TABLE: [&Rules; 4] = [&flux::RULES, &argocd::RULES, &helm::RULES, &kubectl::RULES];

/// What shows an object's applier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    Options,
    Repository,
    Stored,
    Directives,
    Nothing,
}

/// An applier, with the namespace and name of its Kustomization, HelmRelease or Application if those are known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub applier: Applier,
    pub namespace: String,
    pub name: String,
}

/// One tool that may apply an object.
pub(super) struct Candidate<'a, 's> {
    pub rules: &'static Rules,
    pub evidence: Evidence,
    pub unit: Unit,
    pub subject: Subject<'a, 's>,
}

pub(super) type Identity<'a> = (Kind<'a>, &'a str, &'a str);

pub(super) fn identity(object: &Object) -> Identity<'_> {
    (object.group_kind(), object.namespace(), object.name())
}

/// All that an applier's rules may look at.
pub(crate) struct Scene<'a> {
    pub(super) files: &'a State,
    pub(super) stored: &'a State,
    /// The manifests applied last.
    pub(super) past: Option<&'a State>,
    /// Whether `stored` was made from `past`.
    pub(super) is_between_manifests: bool,
    pub(super) options: &'a Options,
    deliveries: HashMap<Identity<'a>, Vec<&'a Delivery>>,
    past_deliveries: HashMap<Identity<'a>, Vec<&'a Delivery>>,
}

/// Which of the two sets of manifests an object is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Files,
    Past,
}

impl<'a> Scene<'a> {
    pub fn new(
        files: &'a State,
        stored: &'a State,
        base: Option<&'a State>,
        previous: Option<&'a State>,
        options: &'a Options,
    ) -> Self {
        let index = |objects: fn(&Delivery) -> &[ObjectRef]| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for delivery in &options.deliveries {
                objects(delivery).iter().for_each(|it| index.entry(named(it, options)).or_default().push(delivery));
            }
            index
        };
        Self {
            files,
            stored,
            past: base.or(previous),
            is_between_manifests: base.is_some(),
            options,
            deliveries: index(|delivery| &delivery.objects),
            past_deliveries: index(|delivery| &delivery.past_objects),
        }
    }

    /// Gives `look` each tool that may apply `object`, the likeliest first. There is at least one.
    pub(super) fn each_candidate<T>(
        &self,
        object: &Object,
        side: Side,
        look: impl Fn(Candidate<'a, '_>) -> T,
    ) -> Vec<T> {
        let previous = self.past.and_then(|past| past.counterpart(object));
        let stored = self.stored.counterpart(object).filter(|_| !self.is_between_manifests || previous.is_none());
        let is_assumed = stored.is_none() && (self.is_between_manifests || side == Side::Past);
        let live = stored.or(previous.filter(|_| is_assumed)).map(|it| it.metadata()).unwrap_or_default();
        let written = object.metadata();
        let managers = Manager::read_all(stored.and_then(|it| it.managed_fields_json()));
        let subject = |settings| Subject {
            kind: object.group_kind(),
            manifest: if side == Side::Files { &written } else { &Value::Null },
            live: &live,
            is_assumed,
            managers: &managers,
            previous,
            settings,
            options: self.options,
        };

        let deliveries = if side == Side::Files { &self.deliveries } else { &self.past_deliveries };
        let deliveries: &[&Delivery] = deliveries.get(&identity(object)).map_or(&[], Vec::as_slice);
        let mut found = Vec::new();
        for (rules, evidence) in self.appliers(deliveries, &written, &subject(Settings::default())) {
            let delivered = deliveries.iter().filter(|it| it.applier == rules.applier).filter_map(|it| it.by.as_ref());
            let mut units: Vec<_> = delivered.map(|by| (&*by.namespace, &*by.name)).collect();
            if units.is_empty() {
                units.push((rules.unit)(&written).or_else(|| (rules.unit)(&live)).unwrap_or_default());
            }
            for (namespace, name) in units {
                let unit = Unit { applier: rules.applier, namespace: namespace.into(), name: name.into() };
                let subject = subject(self.settings(rules, &unit));
                found.push(look(Candidate { rules, evidence, unit, subject }));
            }
        }
        found
    }

    fn appliers(
        &self,
        deliveries: &[&Delivery],
        written: &Value,
        subject: &Subject,
    ) -> Vec<(&'static Rules, Evidence)> {
        let those = |evidence, fits: &dyn Fn(&Rules) -> bool| -> Vec<_> {
            TABLE.into_iter().filter(|rules| fits(rules)).map(|rules| (rules, evidence)).collect()
        };
        if let Some(applier) = self.chosen() {
            return those(Evidence::Options, &|rules| rules.applier == applier);
        }
        let is_delivered = |rules: &Rules, has_settings: bool| {
            deliveries.iter().any(|it| it.applier == rules.applier && it.by.is_some() == has_settings)
        };
        let mut found = those(Evidence::Repository, &|rules| is_delivered(rules, true));
        if found.is_empty() {
            // `flux build` labels its output.
            found = those(Evidence::Repository, &|rules| {
                rules.applier != Applier::Argocd && (rules.unit)(written).is_some()
            });
        }
        if !found.is_empty() {
            return found;
        }

        let manages = |rules: &Rules| subject.managers.iter().any(|manager| rules.managers.contains(&manager.name()));
        found =
            those(Evidence::Stored, &|rules| manages(rules) || rules.signature.is_some_and(|it| has(subject.live, it)));
        if found.iter().any(|(rules, _)| rules.applier != Applier::Kubectl) {
            return found;
        }
        if found.is_empty() && !subject.is_assumed && has(subject.live, LAST_APPLIED) {
            found.push((&kubectl::RULES, Evidence::Stored));
        }
        // Others install charts too, and a manifest may speak to a tool that has yet to take it over.
        found.extend(those(Evidence::Repository, &|rules| is_delivered(rules, false)));
        let is_addressed =
            |rules: &Rules| rules.directives.iter().any(|key| has(written, key) || has(subject.live, key));
        found.extend(those(Evidence::Directives, &|rules| is_addressed(rules) && !is_delivered(rules, false)));
        if !found.is_empty() && found.iter().all(|(_, evidence)| *evidence == Evidence::Directives) {
            // An annotation may be left over from another tool than the one that the repository sets up.
            let is_set_up = |rules: &Rules| rules.settings.iter().any(|kind| !self.files.of_kind(*kind).is_empty());
            let is_rival = |rules: &Rules| rules.applier != Applier::Helm && is_set_up(rules) && !is_addressed(rules);
            found.extend(those(Evidence::Repository, &is_rival));
        }
        if found.is_empty() {
            found.push((&kubectl::RULES, Evidence::Nothing));
        }
        found
    }

    /// A server-side apply is that of the tool whose manager it names, or else kubectl's.
    fn chosen(&self) -> Option<Applier> {
        let manager = self.options.field_manager.as_deref().unwrap_or_default();
        let named = TABLE.iter().find(|rules| rules.managers.contains(&manager)).map(|rules| rules.applier);
        self.options.applier.or(self.options.server_side.then_some(named.unwrap_or(Applier::Kubectl)))
    }

    fn settings(&self, rules: &Rules, unit: &Unit) -> Settings<'a> {
        if unit.name.is_empty() {
            return Settings::default();
        }
        // Their manifests often name no namespace.
        let of_kind = |state: &'a State, kind: Kind<'static>| -> Option<&'a Arc<Object>> {
            let in_any = || state.of_kind(kind).iter().find(|it| unit.namespace.is_empty() && it.name() == unit.name);
            let mut namespaces = [&*unit.namespace, self.options.manifest_namespace()].into_iter();
            namespaces.find_map(|namespace| state.get(kind, namespace, &unit.name)).or_else(in_any)
        };
        let find = |state: &'a State| rules.settings.iter().find_map(|kind| of_kind(state, *kind));
        let (in_files, in_past) = (find(self.files), self.past.and_then(find));
        Settings {
            in_files,
            in_past,
            before: if self.is_between_manifests { in_past } else { find(self.stored).or(in_past) },
            is_removed: in_files.is_none() && in_past.is_some(),
            is_between_manifests: self.is_between_manifests,
        }
    }
}

fn named<'a>(object: &'a ObjectRef, options: &'a Options) -> Identity<'a> {
    let kind = Kind::of(&object.api_version, &object.kind);
    let is_unplaced = object.namespace.is_empty() && !kind.is_cluster_scoped();
    (kind, if is_unplaced { options.manifest_namespace() } else { &object.namespace }, &object.name)
}

fn has(metadata: &Value, key: &str) -> bool {
    ["labels", "annotations"].iter().any(|section| !metadata[section][key].is_null())
}
