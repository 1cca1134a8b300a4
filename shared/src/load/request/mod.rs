//! What goes into a check.

mod applier;
mod ocm;
pub mod providers;

use std::collections::HashSet;

pub use applier::{Applier, Delivery};
use jiff::Timestamp;
pub use ocm::{CheckOptions, Reading, Unreadable};

use crate::load::ask::Answers;
use crate::load::compiled::Compiled;
use crate::load::manifest::{self, Manifests, first_namespace};
use crate::report::{Finding, wire};

/// The objects and the time that a check works on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inputs {
    /// The manifests to apply.
    pub files: Manifests,
    /// The objects to delete before that, as for `kubectl delete -f`.
    pub deleted: Manifests,
    /// The objects of the management cluster.
    pub state: Manifests,
    /// The manifests applied last, taken as fully rolled out. `state` then only supplies what they lack, such as CRDs.
    pub base: Option<Manifests>,
    /// The manifests applied last, while `state` says what runs. They decide what is pruned, and what Helm removes.
    pub previous: Option<Manifests>,
    /// Whether the caller has rendered the charts, kustomizations and objects of Flux and Argo CD among the manifests, or
    /// names those that it has not. Otherwise an edit to one is a blind spot.
    pub rendered: bool,
    /// Texts that went into the manifests from a Secret, and are withheld wherever they turn up.
    pub secrets: Vec<String>,
    /// What may be asked of extensions, and what they have answered.
    pub answers: Answers,
    /// What earlier checks have compiled of the same state.
    pub compiled: Compiled,
    /// The time of the check.
    pub now: Timestamp,
}

impl Inputs {
    /// No objects, at the given time.
    pub fn at(now: Timestamp) -> Self {
        Self {
            files: Manifests::default(),
            deleted: Manifests::default(),
            state: Manifests::default(),
            base: None,
            previous: None,
            rendered: false,
            secrets: Vec::new(),
            answers: Answers::default(),
            compiled: Compiled::default(),
            now,
        }
    }

    /// Every set of objects that was given.
    pub(crate) fn sets(&self) -> impl Iterator<Item = &Manifests> {
        [&self.files, &self.deleted, &self.state].into_iter().chain(&self.base).chain(&self.previous)
    }

    /// The manifests applied last, whether or not they stand for what runs.
    pub(crate) fn past(&self) -> Option<&Manifests> {
        self.base.as_ref().or(self.previous.as_ref())
    }

    /// What the change may delete, for [`crate::live::Scope::deleted`]: the objects to delete, and those of `previous`
    /// that the files lack.
    pub fn leaving(&self) -> Manifests {
        let Some(previous) = &self.previous else { return self.deleted.clone() };
        let staying: HashSet<_> =
            self.files.objects().iter().map(|it| (it.group_kind(), it.namespace(), it.name())).collect();
        let gone =
            previous.objects().iter().filter(|it| !staying.contains(&(it.group_kind(), it.namespace(), it.name())));
        self.deleted.objects().iter().chain(gone).cloned().collect()
    }

    /// What was read as kubectl reads it, but probably not as it was meant.
    pub(crate) fn warnings(&self) -> Vec<Finding> {
        let of_deleted = manifest::warnings(&self.deleted, &Manifests::default(), None);
        [manifest::warnings(&self.files, &self.state, self.past()), of_deleted].concat()
    }
}

wire! {
    /// How to check.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Options {
        /// Use the rules of this Cluster API release, such as `v1.12`, whatever the state says.
        pub capi_version: Option<String>,
        /// Report on this namespace only, and put manifests that name none in it. Gates count all that a change reaches.
        pub namespace: Option<String>,
        /// Where manifests that name no namespace go when `namespace` is not set. Otherwise `default`.
        pub default_namespace: Option<String>,
        /// Report on, and gate, the Cluster of this name only.
        pub cluster: Option<String>,
        /// Report on, and gate, only the Clusters whose labels match this selector before or after the change.
        pub selector: Option<String>,
        /// Whose rules of merging, ordering and pruning apply. Otherwise each object's own applier, as `deliveries`, its
        /// managers, labels and annotations show it, or else kubectl.
        pub applier: Option<Applier>,
        /// Which tool applies which manifests, as far as their repository shows it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub deliveries: Vec<Delivery>,
        /// Predict a server-side apply: that of `applier`, or of the tool that `fieldManager` names, or else kubectl's.
        pub server_side: bool,
        /// The field manager of a server-side apply. Otherwise the applier's own.
        pub field_manager: Option<String>,
        /// Take over fields that other managers own, in a server-side apply.
        pub force_conflicts: bool,
        /// Whether objects of the base or of `previous` that the files lack are deleted. When neither this nor their
        /// applier says so and the files are the whole set, the Machines that hinge on it are unknown.
        pub prune: Option<bool>,
        /// The base or `previous`, and the files, are the same paths at two commits: the files are the whole set, and
        /// the other side may be empty.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub whole_set: bool,
        /// No Cluster outside the namespaces that could be read uses a class that the files edit.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub local_classes: bool,
        /// Rules for providers that capi-check has no table for, or to use in place of its own.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub providers: Vec<providers::ProviderRules>,
        /// How to check a Klusterlet or ClusterManager among the files.
        pub ocm: Option<CheckOptions>,
    }
}

impl Options {
    /// As in kubectl, an empty namespace is none.
    pub(crate) fn without_empty_namespaces(&self) -> Self {
        let named = |namespace: &Option<String>| namespace.clone().filter(|name| !name.is_empty());
        Self { namespace: named(&self.namespace), default_namespace: named(&self.default_namespace), ..self.clone() }
    }

    /// Where manifests that name no namespace go.
    pub fn manifest_namespace(&self) -> &str {
        first_namespace([self.namespace.as_deref(), self.default_namespace.as_deref()])
    }
}
