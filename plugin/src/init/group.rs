//! Which candidates go to one management cluster. Two that make the same object cannot; the others are taken to, since
//! a class that is planned apart from its Clusters would seem to replace nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use regex::regex;

use super::find::{Candidate, left_out, text};
use crate::config::Sources;
use crate::files::folder::is_marker;
use crate::output::count;
use crate::sources::survey::{Origin, OriginKind, may_hold_objects, shared_depth};

/// A target that is yet to be written.
pub(super) struct Draft {
    pub name: String,
    /// What was found.
    pub description: String,
    pub sources: Sources,
}

#[derive(Default)]
struct Group<'a> {
    members: Vec<&'a Candidate<'a>>,
    objects: HashSet<&'a [String; 3]>,
}

pub(super) fn drafts(
    candidates: &[Candidate],
    origins: &[Origin],
    files: &[PathBuf],
    doubts: &mut Vec<String>,
) -> Vec<Draft> {
    let (mut groups, idle): (Vec<_>, Vec<_>) =
        groups(candidates).into_iter().partition(|it| it.members[0].clusters > 0);
    // No gate passes where there is no Cluster.
    if groups.is_empty() && !idle.is_empty() {
        doubts
            .push("Where the Clusters are, since the files render none. Give each target a context or a state.".into());
        groups = idle;
    } else {
        let members = idle.iter().flat_map(|group| &group.members);
        doubts.extend(members.map(|it| left_out(&it.origin.file, "no Cluster is rendered with it")));
    }
    let mut names = HashSet::new();
    let mut drafts = Vec::new();
    for group in &groups {
        let sources = group.sources(origins, files);
        let stem = group.name(&sources);
        let mut choices = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let name = choices.find(|name| names.insert(name.clone())).unwrap_or_default();
        drafts.push(Draft { name, description: group.description(&sources), sources });
    }
    doubts.extend(guesses(&drafts));
    drafts
}

fn guesses(drafts: &[Draft]) -> impl Iterator<Item = String> {
    let about = |guess: &str, is_made: fn(&Sources) -> bool| {
        let names: Vec<_> = drafts.iter().filter(|draft| is_made(&draft.sources)).map(|draft| &*draft.name).collect();
        (!names.is_empty()).then(|| format!("{guess} ({}).", names.join(", ")))
    };
    [
        about("Whether all sources of a target go to one management cluster. If not, split it", |it| it.count() > 1),
        about("The name and namespace of each release, and which values it takes", |it| !it.charts.is_empty()),
        about("Who applies the manifests, and whether it prunes. Set applier and prune", Sources::hides_its_applier),
    ]
    .into_iter()
    .flatten()
}

fn groups<'a>(candidates: &'a [Candidate<'a>]) -> Vec<Group<'a>> {
    let mut ordered: Vec<_> = candidates.iter().collect();
    ordered.sort_by_key(|candidate| (candidate.clusters == 0, &candidate.origin.file));
    let mut groups: Vec<Group> = Vec::new();
    for candidate in ordered {
        let nearness: Vec<_> = groups.iter().map(|group| group.nearness(candidate)).collect();
        let nearest = nearness.iter().flatten().max();
        let mut chosen: Vec<_> =
            (0..groups.len()).filter(|at| nearest.is_some() && nearness[*at].as_ref() == nearest).collect();
        // A class may serve several management clusters. A Cluster belongs to one.
        if candidate.clusters > 0 {
            chosen.truncate(1);
        }
        if chosen.is_empty() {
            chosen.push(groups.len());
            groups.push(Group::default());
        }
        for at in chosen {
            groups[at].members.push(candidate);
            groups[at].objects.extend(&candidate.objects);
        }
    }
    groups
}

impl Group<'_> {
    /// `None` if the candidate cannot join.
    fn nearness(&self, candidate: &Candidate) -> Option<usize> {
        let first = self.members[0];
        let is_whole = |it: &Candidate| matches!(it.origin.kind, OriginKind::Bootstrap(_));
        let needs_no_variables = candidate.clusters == 0 && candidate.sources.vars_from.is_empty();
        if is_whole(first)
            || is_whole(candidate)
            || !(needs_no_variables || first.sources.vars_from == candidate.sources.vars_from)
            || candidate.objects.iter().any(|object| self.objects.contains(object))
        {
            return None;
        }
        // They come in the order of their paths, those with Clusters first.
        let last_with_clusters = self.members[..self.members.partition_point(|it| it.clusters > 0)].last();
        Some(shared_depth(&last_with_clusters.unwrap_or(&first).origin.file, &candidate.origin.file))
    }

    fn name(&self, sources: &Sources) -> String {
        let first = self.members[0];
        let file = &first.origin.file;
        let others = self.members.iter().filter(|it| it.clusters > 0);
        let depth = others.map(|it| shared_depth(&it.origin.file, file)).min().unwrap_or(usize::MAX);
        let shared: PathBuf = file.iter().take(depth).collect();
        let mut folders = sources.places().map(Path::new);
        let path = match (&first.origin.kind, first.sources.vars_from.first()) {
            (OriginKind::Bootstrap(folder), _) => folder,
            (_, Some(variables)) => Path::new(variables),
            _ => folders.find(|folder| shared.starts_with(folder)).unwrap_or(&shared),
        };
        let common = regex!(r"(?i)^(kustomization|chart|values|cluster|clusterctl|env|envrc|vars|variables|)$");
        let mut stems = path.ancestors().filter_map(Path::file_name).map(|name| {
            let stem = regex!(r"^(values[-._]|\.env\.)|\.(ya?ml|json|env)$")
                .replace_all(&name.to_string_lossy(), "")
                .into_owned();
            regex!(r"[^[:word:].-]+").replace_all(&stem, "-").trim_matches(['-', '.', '_']).to_owned()
        });
        stems.find(|stem| !common.is_match(stem)).unwrap_or_else(|| "management".into())
    }

    fn description(&self, sources: &Sources) -> String {
        let charts: Vec<_> = sources.charts.iter().map(|it| it.values.first().unwrap_or(&it.chart).clone()).collect();
        let kinds = [
            ("Flux from", &sources.flux),
            ("Argo CD from", &sources.argocd),
            ("Kustomize on", &sources.kustomize),
            ("Helm with", &charts),
            ("manifests in", &sources.files),
            ("variables from", &sources.vars_from),
        ];
        let listed = |(how, paths): (&str, &Vec<String>)| match &paths[..] {
            [] => None,
            [first, _, _, _, ..] => Some(format!("{how} {first} and {} more", paths.len() - 1)),
            _ => Some(format!("{how} {}", paths.join(", "))),
        };
        let clusters = count(self.members.iter().map(|member| member.clusters).sum(), "Cluster");
        [clusters].into_iter().chain(kinds.into_iter().filter_map(listed)).collect::<Vec<_>>().join("; ")
    }

    fn sources(&self, origins: &[Origin], files: &[PathBuf]) -> Sources {
        let all = |list: fn(&Sources) -> &Vec<String>| -> BTreeSet<_> {
            self.members.iter().flat_map(|member| list(&member.sources)).cloned().collect()
        };
        Sources {
            files: as_folders(&all(|it| &it.files), origins, files),
            kustomize: Vec::from_iter(all(|it| &it.kustomize)),
            charts: self.members.iter().flat_map(|member| member.sources.charts.clone()).collect(),
            flux: as_folders(&all(|it| &it.flux), origins, files),
            argocd: as_folders(&all(|it| &it.argocd), origins, files),
            vars_from: Vec::from_iter(all(|it| &it.vars_from)),
            ..Sources::default()
        }
    }
}

/// Each file as the highest folder that holds nothing foreign, so that the next Cluster's file is read unasked.
fn as_folders(paths: &BTreeSet<String>, origins: &[Origin], files: &[PathBuf]) -> Vec<String> {
    let others = origins.iter().map(|origin| &origin.file).filter(|file| !paths.contains(&text(file)));
    let foreign: HashSet<_> =
        others.chain(files.iter().filter(|it| is_marker(it))).flat_map(|it| it.ancestors()).collect();
    let homes: HashSet<_> = paths.iter().filter_map(|path| Path::new(path).parent()).collect();
    let strays = files.iter().filter(|file| may_hold_objects(file)).filter_map(|file| file.parent());
    let mixed: HashSet<_> = strays.filter(|folder| !homes.contains(folder)).flat_map(Path::ancestors).collect();
    let widened = |path: &String| {
        let path = Path::new(path);
        let is_own = |folder: &&Path| {
            path.is_file()
                && !folder.as_os_str().is_empty()
                && !foreign.contains(folder)
                && (homes.contains(folder) || !mixed.contains(folder))
        };
        text(path.ancestors().skip(1).take_while(is_own).last().unwrap_or(path))
    };
    Vec::from_iter(paths.iter().map(widened).collect::<BTreeSet<_>>())
}
