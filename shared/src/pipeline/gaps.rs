//! Says what a check could not see, so that nothing unread passes for absent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;

use crate::base::json::Json;
use crate::base::kinds;
use crate::load::coverage::{Coverage, Gap, KindName, Need};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::request::{Inputs, Options};
use crate::load::state::State;
use crate::report::codes::apply::KIND_NOT_SERVED;
use crate::report::codes::scope::{NOT_READ, OUTSIDE_SNAPSHOT};
use crate::report::{Advice, Finding, ReleaseSource, Report};

const RIGHTS: &str = "ask for the right to get and list them";

/// Adds the findings and assumptions that follow from how the state was read. `coverages` are those of `inputs.state`.
pub(super) fn report_gaps(
    coverages: &[Coverage],
    inputs: &Inputs,
    options: &Options,
    edits_a_class: bool,
    report: &mut Report,
) {
    // With a base, the state only lends what the base lacks.
    if inputs.base.is_some() {
        return;
    }
    let default = options.manifest_namespace();
    let files: Vec<_> = inputs.files.objects().iter().map(|object| object.or_in_namespace(default)).collect();
    let kinds_in_files: BTreeSet<_> = files.iter().map(|object| object.group_kind()).collect();
    let comparable = inputs.state.objects().iter().filter(|object| kinds_in_files.contains(&object.group_kind()));
    let state = State::new(comparable.cloned());
    let check = GapCheck {
        coverages,
        files: &files,
        state,
        judges_machines: report.command.judges_machines(),
        options,
        edits_a_class,
    };

    let unserved = check.unserved_kinds(inputs);
    report.admitted &= unserved.is_empty();
    report.findings.extend(unserved);
    report.findings.extend(check.uncovered_namespaces());
    report.findings.extend(check.unseen_counterparts());

    let release_is_seen = !matches!(report.capi_version_source, Some(ReleaseSource::Crds | ReleaseSource::Assumed));
    for (need, gaps) in check.gaps_by_need() {
        match check.consequence(need, release_is_seen) {
            Some(Consequence::Warning(effect, help)) => report.findings.push(not_read(&gaps, effect, help)),
            Some(Consequence::MissingClusters(effect, help)) => {
                // A gate on one Cluster by name has seen all that it counts.
                report
                    .findings
                    .push(Finding { blind_spot: options.cluster.is_none(), ..not_read(&gaps, effect, help) });
            }
            Some(Consequence::Assumption(text)) => report.assumptions.push(text.into()),
            None => {}
        }
    }
}

struct GapCheck<'a> {
    coverages: &'a [Coverage],
    /// Each in its namespace.
    files: &'a [Arc<Object>],
    /// The current objects of the manifests' kinds.
    state: State,
    judges_machines: bool,
    options: &'a Options,
    /// Whether the manifests change a class that exists, or one of its templates.
    edits_a_class: bool,
}

enum Consequence {
    /// The effect, and the remedy.
    Warning(&'static str, String),
    /// As a warning, when what was not read may be Clusters that the change reaches.
    MissingClusters(&'static str, String),
    Assumption(&'static str),
}

impl GapCheck<'_> {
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
            FieldError::new(&KIND_NOT_SERVED, FieldPath::of("kind"), message).help(help).on(object)
        };
        unserved.filter(|object| !defined.contains(&object.group_kind().into())).map(finding).collect()
    }

    fn uncovered_namespaces(&self) -> Vec<Finding> {
        let mut namespaces: BTreeSet<_> = self.options.namespace.as_deref().into_iter().collect();
        if namespaces.is_empty() || self.options.cluster.is_none() {
            namespaces.extend(self.cluster_api_files().map(|object| object.namespace()).filter(|it| !it.is_empty()));
        }
        let finding = |namespace| {
            let (code, effect) = match self.judges_machines {
                true => (&OUTSIDE_SNAPSHOT, "its Machines are missing from this report"),
                false => (&NOT_READ, "its manifests were checked as new objects"),
            };
            Finding::new(code, format!("namespace {namespace} was not read from the cluster, so {effect}"))
                .with_help(format!("take the snapshot with -A, or add one taken with -n {namespace}"))
                .into_blind_spot()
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
            FieldError::new(&NOT_READ, FieldPath::root(), message).help(help).on(object)
        };
        unseen.into_iter().map(finding).collect()
    }

    fn gaps_by_need(&self) -> BTreeMap<Need, BTreeSet<&Gap>> {
        let mut by_need: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let is_closed = |gap: &Gap| match gap.need {
            Need::ClassUsers => self.coverages.iter().any(|coverage| coverage.namespaces.is_none()),
            Need::ClassUsersOutOfScope => gap.namespace.as_ref().is_some_and(|it| self.covers(it)),
            _ => false,
        };
        for gap in self.coverages.iter().flat_map(|coverage| &coverage.gaps).filter(|gap| !is_closed(gap)) {
            by_need.entry(gap.need).or_default().insert(gap);
        }
        by_need
    }

    fn consequence(&self, need: Need, release_is_seen: bool) -> Option<Consequence> {
        use Consequence::{Assumption, MissingClusters, Warning};
        Some(match need {
            Need::Admission => Warning("the rules that compare a manifest with them were not checked", RIGHTS.into()),
            Need::ClassUsers if self.edits_a_class && self.options.local_classes => {
                Assumption("No Cluster in another namespace uses an edited class.")
            }
            Need::ClassUsers if self.edits_a_class => MissingClusters(
                "Clusters in other namespaces that use an edited class are missing from this report",
                format!("ask for the right to list Clusters in all namespaces, or {}", Advice::LocalClasses),
            ),
            Need::ClassUsersOutOfScope if self.edits_a_class => MissingClusters(
                "this report leaves out Clusters there that use a class of this namespace",
                Advice::ReadAllNamespaces.into(),
            ),
            Need::Schemas if !self.files.is_empty() => Warning(
                "manifests were not checked against the cluster's schemas",
                "ask for the right to get them".into(),
            ),
            Need::Release | Need::FeatureGates if !release_is_seen => Warning(
                "the exact Cluster API release is not known",
                format!("{}, or ask for the right to list them", Advice::CapiVersion),
            ),
            Need::FeatureGates => {
                Assumption("The controllers' Deployments, and so their feature gates, could not be read.")
            }
            Need::Extensions => Assumption("ExtensionConfigs could not be read, and are taken to be absent."),
            _ => return None,
        })
    }
}

fn not_read(gaps: &BTreeSet<&Gap>, effect: &str, help: String) -> Finding {
    Finding::new(&NOT_READ, format!("{} could not be read, so {effect}", describe(gaps))).with_help(help)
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
