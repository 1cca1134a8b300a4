//! What makes manifests and may reach Cluster API, when the caller has rendered nothing.
//!
//! The plugin names these more sparingly, since it sees the folders that they lead to.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::load::gitops::{self, ApplierKind, Reference};
use crate::load::manifest::{Manifests, Object, Objectless};
use crate::load::request::Inputs;
use crate::report::NotRendered;

const KUSTOMIZE_GROUP: &str = "kustomize.config.k8s.io";
const LISTING_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "resources"];
const HELP: &str = "send what it renders to instead, or set rendered if the files have that, or if it makes nothing \
    for Cluster API";

/// `prunes` says that what the files lack of the past may be deleted.
pub(crate) fn find(inputs: &Inputs, prunes: bool) -> Vec<NotRendered> {
    if inputs.rendered {
        return Vec::new();
    }
    let nothing = Manifests::default();
    let (new, old) = (&inputs.files, inputs.past().unwrap_or(&nothing));
    let change = Change { new: Side::of(new), old: Side::of(old), has_past: inputs.past().is_some(), prunes };

    let mut gaps = objectless(new, old);
    let others = [objectless(old, new), objectless(&inputs.state, &nothing), objectless(&inputs.deleted, &nothing)];
    gaps.extend(others.into_iter().flatten());
    gaps.extend(change.kustomizations());
    gaps.extend(change.appliers());
    gaps.extend(change.variables());
    let deleted = inputs.deleted.objects().iter().filter(|object| ApplierKind::of(object).is_some());
    gaps.extend(deleted.map(|applier| gap(applier, "is deleted, and what it applied was not rendered")));
    let mut seen = HashSet::new();
    gaps.retain(|gap| seen.insert((gap.file.clone(), gap.message.clone())));
    gaps
}

/// Values, a bare kustomization and the output of a failed command look alike.
fn objectless(side: &Manifests, other: &Manifests) -> Vec<NotRendered> {
    let unchanged: HashSet<_> = other.objectless().iter().filter_map(|file| file.digest).collect();
    // One empty file is how a request says that there is none.
    let counts = |file: &&Objectless| file.digest.map_or(!side.objects().is_empty(), |it| !unchanged.contains(&it));
    let gap = |file: &Objectless| NotRendered {
        file: file.name.clone(),
        line: 1,
        message: format!("{} holds no Kubernetes object, and nothing was rendered with it", file.name),
        help: format!("check that the command which wrote it worked. For values or a kustomization, {HELP}"),
    };
    side.objectless().iter().filter(counts).map(gap).collect()
}

struct Change<'a> {
    new: Side<'a>,
    old: Side<'a>,
    has_past: bool,
    prunes: bool,
}

struct Side<'a> {
    objects: Vec<&'a Object>,
    /// By kind and name, since either side may leave the namespace to its applier.
    namesakes: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
}

impl<'a> Side<'a> {
    fn of(manifests: &'a Manifests) -> Self {
        let objects: Vec<_> = manifests.objects().iter().map(|object| &**object).collect();
        let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
        objects.iter().for_each(|object| namesakes.entry((object.kind(), object.name())).or_default().push(*object));
        Self { objects, namesakes }
    }

    fn named(&self, kind: &str, name: &str) -> Vec<&'a Object> {
        self.namesakes.get(&(kind, name)).cloned().unwrap_or_default()
    }

    fn contents(&self, kind: &str, name: &str) -> HashSet<(&'a str, Value)> {
        self.named(kind, name).into_iter().map(|object| (object.namespace(), gitops::content(object))).collect()
    }

    fn kustomizations(&self) -> Vec<(&'a Object, Value)> {
        let found = self.objects.iter().filter(|object| object.group_kind().group == KUSTOMIZE_GROUP);
        found.map(|object| (*object, object.parse())).collect()
    }
}

impl Change<'_> {
    /// Reading the files is building a kustomization only if that lists them, and does so as before.
    fn kustomizations(&self) -> Vec<NotRendered> {
        let (new, old) = (self.new.kustomizations(), self.old.kustomizations());
        let only_lists = |value: &Value| {
            value.as_object().is_some_and(|fields| fields.keys().all(|name| LISTING_FIELDS.contains(&&**name)))
        };
        let before: HashSet<_> = old.iter().map(|(_, value)| value).collect();
        let is_edited = |value: &Value| !before.is_empty() && !before.contains(value);
        let of_new = new.iter().filter(|(_, value)| !only_lists(value) || is_edited(value));
        let of_old = old.iter().filter(|(_, value)| !only_lists(value));
        let unbuilt = |(object, _): &(&Object, Value)| NotRendered {
            message: format!("{} was not built, and its files were read as they are", object.file_name()),
            ..gap(object, "")
        };
        of_new.chain(of_old).map(unbuilt).collect()
    }

    /// One that is new makes objects, and takes none away.
    fn appliers(&self) -> Vec<NotRendered> {
        let known = if self.has_past { &self.old } else { &self.new };
        let mut verdicts = HashMap::new();
        let mut changes = |kind: &str, name: &str| {
            *verdicts.entry((kind.to_owned(), name.to_owned())).or_insert_with(|| self.changes(kind, name))
        };
        let mut gaps = Vec::new();
        for applier in known.objects.iter().filter(|object| ApplierKind::of(object).is_some()) {
            let (kind, name) = (applier.kind(), applier.name());
            let twin = self.new.namesakes.get(&(kind, name)).map(|namesakes| namesakes[0]);
            let what = if !self.has_past {
                "renders manifests that were not read"
            } else if changes(kind, name) {
                twin.map_or("is removed, and what it applied was not rendered", |_| "changes, and was not rendered")
            } else if Reference::all_in(&applier.spec()).iter().any(|named| changes(&named.kind, &named.name)) {
                "reads an object that changes, and was not rendered"
            } else {
                continue;
            };
            gaps.push(gap(twin.unwrap_or(applier), what));
        }
        gaps
    }

    fn changes(&self, kind: &str, name: &str) -> bool {
        let (new, old) = (self.new.contents(kind, name), self.old.contents(kind, name));
        if self.prunes { new != old } else { !new.is_subset(&old) }
    }

    /// Flux puts a ConfigMap's or Secret's `NAME` in the place of `${NAME}`.
    fn variables(&self) -> Vec<NotRendered> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([[:word:]]+)").expect("it is valid"));
        let holds_values = |object: &&&Object| ["ConfigMap", "Secret"].contains(&object.kind());
        let holders: Vec<_> = self.new.objects.iter().filter(holds_values).collect();
        if holders.is_empty() || !self.has_past {
            return Vec::new();
        }
        let users = self.new.objects.iter().chain(&self.old.objects).filter(|it| it.group_kind().is_cluster_api());
        let uses = users.flat_map(|object| VARIABLE.captures_iter(object.written()));
        let left: HashSet<_> = uses.map(|found| found.extract::<1>().1[0]).collect();
        let used_values = |object: &&Object| {
            let mut value = object.parse();
            let entries = ["data", "stringData"].map(|field| value[field].take());
            let entries = entries.iter().filter_map(Value::as_object).flatten();
            entries.filter(|(name, _)| left.contains(&***name)).map(|(name, it)| (name.clone(), it.clone())).collect()
        };
        let before: HashSet<(&str, Vec<_>)> =
            self.old.objects.iter().filter(holds_values).map(|it| (it.name(), used_values(it))).collect();
        let is_changed = |holder: &&&Object| {
            let values = used_values(holder);
            !values.is_empty() && !before.contains(&(holder.name(), values))
        };
        let changed = holders.into_iter().filter(is_changed);
        changed.map(|holder| gap(holder, "changes a variable that was not substituted")).collect()
    }
}

fn gap(object: &Object, what: &str) -> NotRendered {
    NotRendered {
        file: object.file_name().into(),
        line: object.line_of(&["spec"]).unwrap_or(1),
        message: format!("{} {} {what}", object.kind(), object.name()),
        help: HELP.into(),
    }
}
