//! Says what a check could not see, so that nothing unread passes for absent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Coverage, Gap, KindName, Need, bears_on_classes};
use crate::issue::Issue;
use crate::json::Json;
use crate::kinds;
use crate::manifest::Object;
use crate::path::FieldPath;
use crate::report::codes::apply::KIND_NOT_SERVED;
use crate::report::codes::input::{NOT_READ, OUTSIDE_SNAPSHOT};
use crate::report::{Command, Finding, ReleaseSource, Report};
use crate::request::{Inputs, Options};
use crate::state::State;

const RIGHTS: &str = "ask for the right to get and list them";

/// Adds the findings and assumptions that follow from how the state was read. `coverages` are those of `inputs.state`.
pub(crate) fn report_gaps(coverages: &[Coverage], inputs: &Inputs, options: &Options, report: &mut Report) {
    // With a base, the state only lends what the base lacks.
    if coverages.is_empty() || inputs.base.is_some() {
        return;
    }
    let default = options.namespace.as_deref().or(options.default_namespace.as_deref()).unwrap_or("default");
    let files: Vec<_> = inputs.files.objects().iter().map(|object| object.or_in_namespace(default)).collect();
    let kinds_in_files: BTreeSet<_> = files.iter().map(|object| object.group_kind()).collect();
    let comparable = inputs.state.objects().iter().filter(|object| kinds_in_files.contains(&object.group_kind()));
    let state = State::new(comparable.cloned());
    let sight = Sight { coverages, files: &files, state, command: report.command };

    let unserved = sight.unserved_kinds(inputs);
    report.admitted &= unserved.is_empty();
    report.findings.extend(unserved);
    report.findings.extend(sight.uncovered_namespaces(options));
    report.findings.extend(sight.unseen_counterparts());

    let release_is_seen = !matches!(report.capi_version_source, Some(ReleaseSource::Crds | ReleaseSource::Assumed));
    for (need, gaps) in sight.gaps_by_need() {
        match sight.consequence(need, release_is_seen) {
            Some(Consequence::Warning(effect, help)) => {
                let message = format!("{} could not be read, so {effect}", describe(&gaps));
                report.findings.push(Finding::new(&NOT_READ, message).with_help(help));
            }
            Some(Consequence::Assumption(text)) => report.assumptions.push(text.into()),
            None => {}
        }
    }
}

struct Sight<'a> {
    coverages: &'a [Coverage],
    /// Each in its namespace.
    files: &'a [Arc<Object>],
    /// The current objects of the manifests' kinds.
    state: State,
    command: Command,
}

enum Consequence {
    /// The effect, and the remedy.
    Warning(&'static str, &'static str),
    Assumption(&'static str),
}

impl Sight<'_> {
    fn cluster_api_files(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.files.iter().filter(|object| object.group_kind().is_cluster_api())
    }

    fn is_served(&self, object: &Object) -> bool {
        self.coverages.iter().any(|coverage| coverage.served.contains(&object.group_kind().into()))
    }

    fn covers(&self, namespace: &str) -> bool {
        self.coverages.iter().any(|coverage| coverage.covers(namespace))
    }

    fn unserved_kinds(&self, inputs: &Inputs) -> Vec<Finding> {
        let mut unserved = self.cluster_api_files().filter(|object| !self.is_served(object)).peekable();
        if unserved.peek().is_none() {
            return Vec::new();
        }
        let crds = self.files.iter().chain(inputs.state.objects()).filter(|object| object.is(kinds::CRD));
        let defined: BTreeSet<KindName> = (crds.map(|crd| crd.spec()))
            .map(|spec| kinds::Kind::new(spec.str_at("group"), spec.str_at("names.kind")).into())
            .collect();
        let finding = |object: &Arc<Object>| {
            let message = format!("the cluster has no CRD for {}", KindName::from(object.group_kind()));
            let help = "check the spelling of apiVersion and kind, or install the provider first";
            Issue::new(&KIND_NOT_SERVED, FieldPath::of("kind"), message).help(help).on(object)
        };
        unserved.filter(|object| !defined.contains(&object.group_kind().into())).map(finding).collect()
    }

    fn uncovered_namespaces(&self, options: &Options) -> Vec<Finding> {
        let namespaces: BTreeSet<_> = match &options.namespace {
            Some(namespace) => [namespace.as_str()].into(),
            None => self.cluster_api_files().map(|object| object.namespace()).filter(|it| !it.is_empty()).collect(),
        };
        let finding = |namespace| {
            let (code, effect) = match self.command {
                Command::Plan | Command::Rollout => (&OUTSIDE_SNAPSHOT, "its Machines are missing from this report"),
                _ => (&NOT_READ, "its manifests were checked as new objects"),
            };
            Finding::new(code, format!("namespace {namespace} was not read from the cluster, so {effect}"))
                .with_help(format!("take the snapshot with -A, or add one taken with -n {namespace}"))
        };
        namespaces.into_iter().filter(|namespace| !self.covers(namespace)).map(finding).collect()
    }

    /// One finding for each kind of manifest that may exist in the cluster although the state lacks it.
    fn unseen_counterparts(&self) -> Vec<Finding> {
        let mut unseen = BTreeMap::new();
        for object in self.files.iter().filter(|object| self.state.counterpart(object).is_none()) {
            let kind = KindName::from(object.group_kind());
            let is_refused = |gap: &Gap| {
                let is_here = gap.namespace.as_ref().is_none_or(|namespace| namespace == object.namespace());
                gap.need == Need::Counterparts && gap.kind == kind && is_here
            };
            let help = if self.coverages.iter().flat_map(|coverage| &coverage.gaps).any(is_refused) {
                RIGHTS
            } else if self.is_served(object) && !self.coverages.iter().any(|it| it.listed.contains(&kind)) {
                "give the same manifests to `snapshot -f`"
            } else {
                continue;
            };
            unseen.entry(kind).or_insert((object, help));
        }
        let finding = |(kind, (object, help)): (KindName, (&Arc<Object>, &str))| {
            let message = format!("objects of kind {kind} were not read, so this one was checked as if it were new");
            Issue::new(&NOT_READ, FieldPath::root(), message).help(help).on(object)
        };
        unseen.into_iter().map(finding).collect()
    }

    fn gaps_by_need(&self) -> BTreeMap<Need, BTreeSet<&Gap>> {
        let mut by_need: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let is_closed = |gap: &Gap| {
            gap.need == Need::ClassUsersOutOfScope && gap.namespace.as_ref().is_some_and(|it| self.covers(it))
        };
        for gap in self.coverages.iter().flat_map(|coverage| &coverage.gaps).filter(|gap| !is_closed(gap)) {
            by_need.entry(gap.need).or_default().insert(gap);
        }
        by_need
    }

    fn consequence(&self, need: Need, release_is_seen: bool) -> Option<Consequence> {
        use Consequence::{Assumption, Warning};
        let edits_class = self.files.iter().any(|object| bears_on_classes(object));
        Some(match need {
            Need::Admission => Warning("the rules that compare a manifest with them were not checked", RIGHTS),
            Need::ClassUsers if edits_class => Warning(
                "Clusters in other namespaces that use an edited class are missing from this report",
                "ask for the right to list Clusters in all namespaces",
            ),
            Need::ClassUsersOutOfScope if edits_class => Warning(
                "this report leaves out Clusters there that use a class of this namespace",
                "leave out -n, or pass -A",
            ),
            Need::Schemas if !self.files.is_empty() => {
                Warning("manifests were not checked against the cluster's schemas", "ask for the right to get them")
            }
            Need::Release | Need::FeatureGates if !release_is_seen => Warning(
                "the exact Cluster API release is not known",
                "pass --capi-version, or ask for the right to list them",
            ),
            Need::FeatureGates => {
                Assumption("The controllers' Deployments, and so their feature gates, could not be read.")
            }
            Need::Extensions => Assumption("ExtensionConfigs could not be read, and are taken to be absent."),
            _ => return None,
        })
    }
}

/// Such as "objects of kind Machine, MachineSet in namespace retail".
fn describe(gaps: &BTreeSet<&Gap>) -> String {
    let kinds: BTreeSet<_> = gaps.iter().map(|gap| gap.kind.kind().name).collect();
    let namespaces: BTreeSet<_> = gaps.iter().filter_map(|gap| gap.namespace.as_deref()).collect();
    let place = match namespaces.first() {
        None => String::new(),
        Some(only) if namespaces.len() == 1 => format!(" in namespace {only}"),
        Some(first) => format!(" in namespace {first} and {} more", namespaces.len() - 1),
    };
    format!("objects of kind {}{place}", Vec::from_iter(kinds).join(", "))
}
