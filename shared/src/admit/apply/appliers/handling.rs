//! What an applier's rules are given, and what they answer.

use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use crate::admit::apply::mode::Mode;
use crate::admit::apply::server_side::{Manager, Takeover};
use crate::base::kinds::Kind;
use crate::load::manifest::Object;
use crate::load::request::{Applier, Options};

/// One applier's row.
pub(super) struct Rules {
    pub applier: Applier,
    /// Its names in `managedFields`.
    pub managers: &'static [&'static str],
    /// The label or annotation that it leaves on all that it applies, and that no manifest needs.
    pub signature: Option<&'static str>,
    /// All the labels and annotations that it adds.
    pub marks: &'static [&'static str],
    /// The labels and annotations by which a manifest speaks to it.
    pub directives: &'static [&'static str],
    /// The kinds of the objects that have its settings.
    pub settings: &'static [Kind<'static>],
    /// The namespace, if known, and the name of the object with the settings, from an object's metadata.
    pub unit: fn(&Value) -> Option<(&str, &str)>,
    pub handle: for<'a> fn(&Subject<'a, '_>) -> Handling<'a>,
    /// What it does with an object that has left its manifests.
    pub prune: fn(&Subject) -> Pruning,
}

/// One object, as an applier finds it. The values are `metadata`, and null where there is no such copy.
pub(super) struct Subject<'a, 's> {
    pub kind: Kind<'s>,
    pub manifest: &'s Value,
    /// Of the stored object, or else of the manifest that was applied last.
    pub live: &'s Value,
    /// Whether `live` is a manifest, which stands in for what is stored.
    pub is_assumed: bool,
    pub managers: &'s [Manager<'s>],
    /// The manifest that was applied last.
    pub previous: Option<&'a Arc<Object>>,
    pub settings: Settings<'a>,
    pub options: &'a Options,
}

/// The Kustomization, HelmRelease or Application that applies an object.
#[derive(Clone, Copy, Default)]
pub(super) struct Settings<'a> {
    pub in_files: Option<&'a Arc<Object>>,
    pub before: Option<&'a Arc<Object>>,
    /// Among the manifests that were applied last.
    pub in_past: Option<&'a Arc<Object>>,
    /// Whether it has left the files itself.
    pub is_removed: bool,
    pub is_between_manifests: bool,
}

/// How one manifest is applied.
#[derive(Clone, Debug)]
pub(crate) struct Handling<'a> {
    pub mode: Mode<'a>,
    /// The applier's own labels and annotations, which stay although no manifest has them.
    pub marks: &'static [&'static str],
    pub skip: Option<Skip>,
    /// What kept the base's manifest from being applied, and no longer holds.
    pub lifted: Option<Skip>,
    pub recreate: Recreate,
    /// Its stage or wave.
    pub rank: i64,
    /// What a refusal of it stops, of the objects that are applied with it.
    pub stops: Stops,
    /// Another merge that fits what is known.
    pub other_mode: Option<Mode<'a>>,
}

/// Why an applier leaves an object alone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Skip {
    Manifest(Directive),
    Stored(Directive),
    Suspended,
}

/// A label or annotation that an applier obeys.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Directive {
    pub path: FieldPath,
    /// `key: value`.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recreate {
    Never,
    IfRefused,
    IfChanged,
    Always,
    /// Once, as its release is uninstalled and installed again.
    WithRelease,
}

/// Every applier but kubectl also prunes nothing that comes after a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stops {
    Nothing,
    Pruning,
    LaterRanks,
    /// All of a rank is tried before any of it is written.
    ItsRankAndLater,
}

#[derive(Default)]
pub(super) struct Pruning {
    /// `None` when nothing says whether it prunes.
    pub is_on: Option<bool>,
    pub guard: Option<Guard>,
    /// The rank before whose applies it goes. `None` for after them all.
    pub rank: Option<i64>,
}

pub(super) enum Guard {
    Holds(Skip),
    /// Why it may go or stay.
    Doubtful(&'static str),
}

impl<'a> Handling<'a> {
    pub fn plain(mode: Mode<'a>) -> Self {
        let (recreate, stops) = (Recreate::Never, Stops::Nothing);
        Self { mode, marks: &[], skip: None, lifted: None, recreate, rank: 0, stops, other_mode: None }
    }
}

impl<'a> Subject<'a, '_> {
    pub fn exists(&self) -> bool {
        !self.live.is_null()
    }

    /// Whether the stored object shows a server-side apply by one of these.
    pub fn was_applied_by(&self, names: &[&str]) -> bool {
        self.managers.iter().any(|manager| manager.is_apply() && names.contains(&manager.name()))
    }

    /// `manager` is the applier's usual name.
    pub fn server_side(&self, manager: &'a str, force: bool, takeover: Takeover) -> Mode<'a> {
        let previous = self.previous.filter(|_| !self.is_assumed && self.managers.is_empty());
        Mode::ServerSide {
            manager: self.options.field_manager.as_deref().filter(|_| self.options.server_side).unwrap_or(manager),
            force: force || self.options.force_conflicts,
            previous: previous.map(|previous| previous.value()),
            takeover,
        }
    }
}

impl<'a> Settings<'a> {
    /// As they are once the files are applied.
    pub fn object(&self) -> &'a Value {
        self.in_files.or(self.before).map_or(&Value::Null, |object| object.value())
    }

    pub fn spec(&self) -> &'a Value {
        &self.object()["spec"]
    }

    /// A suspension that comes with the change may come too late. One that only the cluster has is there to be ended.
    pub fn is_suspended(&self) -> bool {
        let was_so = self.before.map_or(self.is_between_manifests, suspends);
        was_so && self.in_files.map_or(self.is_removed, suspends)
    }

    /// Whether the change ends a suspension, under which the last manifests may never have been applied.
    pub fn is_resumed(&self) -> bool {
        self.in_past.is_some_and(suspends) && self.in_files.is_some_and(|it| !suspends(it))
    }
}

fn suspends(settings: &Arc<Object>) -> bool {
    settings.value()["spec"]["suspend"] == true
}

impl Directive {
    /// `is_it` is given the value of `key` in `section`.
    pub(super) fn find(metadata: &Value, section: &str, key: &str, is_it: impl Fn(&str) -> bool) -> Option<Self> {
        let value = metadata[section][key].as_str().filter(|value| is_it(value))?;
        Some(Self { path: FieldPath::of("metadata").field(section).key(key), text: format!("{key}: {value}") })
    }

    /// An annotation that lists this word, among others apart by commas.
    pub(super) fn listing(metadata: &Value, key: &str, word: &str) -> Option<Self> {
        Self::find(metadata, "annotations", key, |list| list.split(',').any(|item| item.trim() == word))
    }
}

impl Skip {
    pub fn path(&self) -> FieldPath {
        match self {
            Self::Manifest(directive) => directive.path.clone(),
            Self::Stored(_) | Self::Suspended => FieldPath::of("metadata.name"),
        }
    }

    /// Follows "because of".
    pub fn cause(&self) -> String {
        match self {
            Self::Manifest(directive) => directive.text.clone(),
            Self::Stored(directive) => format!("{} on the stored object", directive.text),
            Self::Suspended => "Flux's spec.suspend".into(),
        }
    }
}

/// The values of the labels `PREFIX/namespace` and `PREFIX/name`, by which Flux's controllers say what applies an object.
pub(super) fn labelled_unit<'v>(metadata: &'v Value, [namespace, name]: [&str; 2]) -> Option<(&'v str, &'v str)> {
    metadata["labels"][namespace].as_str().zip(metadata["labels"][name].as_str())
}
