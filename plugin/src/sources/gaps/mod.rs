//! What makes manifests and was not rendered, as far as the change can reach Cluster API through it.

mod add_ons;
mod applied;
mod elsewhere;
mod encrypted;
mod upgrades;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use capi_check::Object;
use capi_check::gitops::{relays, variables_in};
use capi_check::report::NotRendered;
use regex::regex;
use serde_json::Value;

use super::part::{Maker, Part};
use super::render::Rendered;
use super::side::Side;
use super::tree::{Authored, Tree};
use super::{appliers, identity, inputs_of, kustomize};
use crate::files::folder::CHART;
use crate::files::real_path;

/// Without a `base`, anything may have changed.
pub(super) fn find(new: &Side, base: Option<&Side>) -> Vec<NotRendered> {
    let mut explained = new.rendered_files();
    explained.extend(base.into_iter().flat_map(Side::rendered_files));
    let mut gaps = unbuilt(new, base, &mut explained);
    gaps.extend(applied::changes(new, base, &mut explained));
    if let Some(base) = base {
        gaps.extend(changed_values(new, base, &explained));
        gaps.extend(encrypted::changes(new, base));
        gaps.extend(upgrades::changes(new, base));
        let mut left = variables_left(new);
        gaps.extend(unsubstituted(new, base, &mut left));
        if let Tree::Commit(commit) = base.tree {
            gaps.extend(elsewhere::changes(&commit.edits(), new, &left));
        }
    }
    gaps
}

/// Whether a text is, or may bring in, an object of Cluster API or OCM.
fn bears_on_clusters(text: &str) -> bool {
    let groups = regex!(r"cluster\.x-k8s\.io|open-cluster-management\.io|(?m)^dependencies:");
    let from_elsewhere =
        regex!(r#"((chart|repo|url)"?: *|- "?(https?://|github\.com/|git@|ssh://))[^\s,]*(cluster|capi)"#);
    groups.is_match(text) || from_elsewhere.is_match(text)
}

fn texts(files: &[Authored]) -> Vec<&str> {
    files.iter().map(|file| &*file.text).collect()
}

/// Groups what `items` finds in each source by the key that both sides know it by.
fn by_key<'a, T, I>(sides: [Option<&'a Side>; 2], items: impl Fn(&'a Rendered, Tree<'a>) -> I) -> Vec<[Vec<T>; 2]>
where
    I: IntoIterator<Item = (&'a Path, T)>,
{
    let mut groups: BTreeMap<&Path, [Vec<T>; 2]> = BTreeMap::new();
    for (at, side) in sides.into_iter().enumerate() {
        let Some(side) = side else { continue };
        for source in &side.sources {
            for (key, item) in items(source, side.tree) {
                let is_named = key.as_os_str().is_empty();
                let key = if is_named { Path::new(source.place.file_name().unwrap_or_default()) } else { key };
                groups.entry(key).or_default()[at].push(item);
            }
        }
    }
    groups.into_values().collect()
}

/// A kustomization or a chart inside a plain folder.
struct Buildable {
    marker: PathBuf,
    name: String,
    inputs: Vec<Authored>,
}

fn unbuilt(new: &Side, base: Option<&Side>, explained: &mut HashSet<PathBuf>) -> Vec<NotRendered> {
    let groups = by_key([Some(new), base], |source, tree| {
        let buildable = move |marker: &Path| Buildable {
            marker: marker.into(),
            name: tree.name_of(marker),
            inputs: inputs_of(&marker.with_file_name("."), tree),
        };
        source.unbuilt.iter().map(move |unbuilt| (&*unbuilt.key, buildable(&unbuilt.marker)))
    });
    if groups.is_empty() {
        return Vec::new();
    }
    let edits_a_class = base.is_some_and(|base| edits_a_class(new, base));
    let mut gaps = Vec::new();
    for [now, then] in &groups {
        let [texts_now, texts_then] =
            [now, then].map(|side| side.iter().map(|it| texts(&it.inputs)).collect::<Vec<_>>());
        let has_a_topology = texts_now.iter().flatten().any(|text| text.contains("topology"));
        if texts_now == texts_then && !(edits_a_class && has_a_topology) {
            continue;
        }
        let mut inputs = now.iter().chain(then).flat_map(|it| &it.inputs);
        if !inputs.any(|file| bears_on_clusters(&file.text)) {
            continue;
        }
        let is_missed = |it: &&Buildable| {
            !explained.contains(&real_path(&it.marker))
                && (it.marker.ends_with(CHART) || !kustomize::only_lists(&it.marker, &it.inputs))
        };
        let missed: Vec<_> = now.iter().filter(is_missed).collect();
        let missed = if missed.is_empty() { then.iter().filter(is_missed).collect() } else { missed };
        gaps.extend(missed.into_iter().map(Buildable::gap));
    }
    let all = groups.iter().flatten().flatten();
    explained.extend(all.flat_map(|buildable| &buildable.inputs).map(|file| file.place.clone()));
    gaps
}

impl Buildable {
    fn gap(&self) -> NotRendered {
        let (message, help) = if self.marker.ends_with(CHART) {
            ("is a Helm chart, and was not rendered", "render it with --chart")
        } else {
            ("was not built, and its files were read as they are", "build the overlay that is applied, with -k")
        };
        gap(&self.name, 1, format!("{} {message}", self.name), help)
    }
}

fn gap(file: &str, line: usize, message: String, help: &str) -> NotRendered {
    let help = format!("{help}, or name it with --exclude if it makes nothing for Cluster API");
    NotRendered { file: file.into(), line, message, help }
}

/// The content of the object's namesakes on a side.
fn versions(side: &Side, object: &Object) -> Vec<Value> {
    let namesakes = side.named(object.kind(), object.name()).map(|(_, namesake)| namesake);
    namesakes.filter(|namesake| namesake.namespace() == object.namespace()).map(Object::parse).collect()
}

fn edits_a_class(new: &Side, base: &Side) -> bool {
    let is_shared = |object: &&Object| object.kind() == "ClusterClass" || object.kind().ends_with("Template");
    let mut shared = base.parts().flat_map(Part::objects).map(|(_, object)| object).filter(is_shared);
    shared.any(|object| versions(new, object) != versions(base, object))
}

fn changed_values(new: &Side, base: &Side, explained: &HashSet<PathBuf>) -> Vec<NotRendered> {
    let groups = by_key([Some(new), Some(base)], |source, tree| {
        source.parts.iter().filter_map(move |part| {
            let Maker::Author(place) = &part.maker else { return None };
            let name = if part.key.as_os_str().is_empty() { Path::new(place.file_name()?) } else { &part.key };
            let is_values =
                part.manifests.objects().is_empty() && regex!("(?i)values").is_match(&name.to_string_lossy());
            Some((&*part.key, if is_values { tree.authored(place)? } else { return None }))
        })
    });
    let content = |file: &Authored| serde_saphyr::from_str(&file.text).unwrap_or(serde_json::json!(file.text));
    let mut gaps = Vec::new();
    for [now, then] in &groups {
        let differs = |file: &&Authored, twin: Option<&Authored>| twin.is_none_or(|it| content(it) != content(file));
        let edited = now.iter().enumerate().filter(|(at, file)| differs(file, then.get(*at))).map(|(_, file)| file);
        for file in edited.chain(then.iter().skip(now.len())).filter(|file| !explained.contains(&file.place)) {
            let message = format!("{} changes, and no chart was rendered with it", file.name);
            gaps.push(gap(&file.name, 1, message, "render its chart with --chart and --values"));
        }
    }
    gaps
}

/// The variables that are still in a manifest of Cluster API, Flux or Argo CD, or in one that those read, each with the
/// first part that has it.
fn variables_left<'a>(new: &'a Side) -> BTreeMap<&'a str, &'a Part> {
    let mut read = HashSet::new();
    for applier in appliers::all_of(new).iter().filter(|it| !new.recipe.exclusions.has_object(it.object)) {
        read.extend(applier.reads(&applier.spec, new).into_iter().chain([applier.object]).map(identity));
    }
    let left = variables_of(new, &read);
    if left.is_empty() {
        return left;
    }
    let objects = new.parts().flat_map(Part::objects).map(|(_, object)| object);
    read.extend(relays(left.into_keys().collect(), objects).into_iter().map(identity));
    variables_of(new, &read)
}

/// Those of the parts that bear on Clusters, or have an object that is `read`.
fn variables_of<'a>(side: &'a Side, read: &HashSet<[String; 4]>) -> BTreeMap<&'a str, &'a Part> {
    let mut left: BTreeMap<&str, &Part> = BTreeMap::new();
    for part in side.parts() {
        let is_read = || part.objects().any(|(_, object)| read.contains(&identity(object)));
        let Some(text) = part.text.as_ref().filter(|text| bears_on_clusters(text) || is_read()) else { continue };
        for name in variables_in(text).filter(|name| part.substitutions.uses.iter().all(|used| used.name != *name)) {
            left.entry(name).or_insert(part);
        }
    }
    left
}

/// Takes those out of `left` whose namesake changes in a ConfigMap or Secret, and names them.
fn unsubstituted(new: &Side, base: &Side, left: &mut BTreeMap<&str, &Part>) -> Vec<NotRendered> {
    let mut gaps = Vec::new();
    for (part, object) in new.parts().chain(base.parts()).flat_map(Part::objects) {
        if left.is_empty() || !["ConfigMap", "Secret"].contains(&object.kind()) {
            continue;
        }
        let [now, then] = [new, base].map(|side| versions(side, object));
        for field in ["data", "stringData"] {
            let values = |all: &[Value], name: &str| {
                all.iter().filter_map(|it| it[field].get(name).cloned()).collect::<Vec<_>>()
            };
            let changed: Vec<_> = left.extract_if(.., |name, _| values(&now, name) != values(&then, name)).collect();
            for (name, user) in changed.into_iter().filter(|_| !new.recipe.exclusions.has_object(object)) {
                let (kind, holder) = (object.kind(), object.name());
                gaps.push(NotRendered {
                    file: part.name.clone(),
                    line: object.line_of(&[field, name]).unwrap_or(1),
                    message: format!(
                        "{name} changes in {kind} {holder}, and ${{{name}}} in {} was not substituted",
                        user.name
                    ),
                    help: format!(
                        "give its file with --vars-from, or add --exclude {kind}/{holder} if it feeds other manifests"
                    ),
                });
            }
        }
    }
    gaps
}
