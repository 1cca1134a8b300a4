//! Changes to what a Flux Kustomization, a HelmRelease or an Argo CD Application renders.

use std::collections::HashSet;
use std::path::PathBuf;

use capi_check::Object;
use capi_check::gitops::{self, ApplierKind, application_sources, without_pacing};
use capi_check::report::NotRendered;
use serde_json::Value;

use super::{add_ons, bears_on_clusters, edits_a_class, texts};
use crate::files::folder::{CHART, is_kustomization, is_manifest};
use crate::files::real_path;
use crate::sources::appliers::{self, Applier};
use crate::sources::part::Part;
use crate::sources::side::Side;
use crate::sources::tree::Authored;
use crate::sources::variables::Missing;
use crate::sources::{follow, identity, inputs_of};

/// All that decides an applier's output and that the plan has not seen.
pub(super) struct Unseen<'a> {
    pub applier: Applier<'a>,
    spec: Value,
    /// The content of the objects that it names, such as its values and its chart's repository.
    pub named: Vec<Value>,
    revisions: Option<String>,
    /// The files that it renders and no source read.
    files: Vec<Authored>,
    /// Whether files of this repository show that it makes objects of Cluster API. `None` for a source elsewhere.
    pub bears_on_clusters: Option<bool>,
}

/// Adds the appliers' files to `explained`.
pub(super) fn changes(new: &Side, base: Option<&Side>, explained: &mut HashSet<PathBuf>) -> Vec<NotRendered> {
    let (now, then) = (unseen(new), base.map(unseen));
    explained.extend(now.iter().chain(then.iter().flatten()).flat_map(|it| &it.files).map(|file| file.place.clone()));
    let is_vouched_for = |it: &Unseen| new.recipe.exclusions.has_object(it.applier.object);
    let Some(then) = then else {
        let named = now.iter().filter(|it| !is_vouched_for(it) && it.seems_to_make_clusters());
        let at = |it: &Unseen| it.revisions.as_ref().map(|revisions| format!("at {revisions} ")).unwrap_or_default();
        return named.map(|it| it.gap(&format!("{}renders manifests that were not read", at(it)))).collect();
    };
    let mut gaps = Vec::new();
    let hiding = || now.iter().filter(|it| !is_vouched_for(it) && it.hides_a_topology());
    if hiding().next().is_some() && base.is_some_and(|base| edits_a_class(new, base)) {
        gaps.extend(hiding().map(|it| it.gap("may have Clusters of a class that changes, and was not rendered")));
    }
    // One that is new makes objects, and takes none away.
    for old in then.iter().filter(|it| !is_vouched_for(it)) {
        let twins: Vec<_> = now.iter().filter(|it| it.applier.title() == old.applier.title()).collect();
        let matters = |it: &Unseen| it.bears_on_clusters != Some(false);
        if twins.iter().any(|it| it.renders_as(old)) || !(matters(old) || twins.iter().any(|it| matters(it))) {
            continue;
        }
        gaps.push(match twins.iter().find(|twin| !then.iter().any(|it| it.renders_as(twin))).or(twins.first()) {
            None if old.applier.unseen.is_some() => continue,
            None => old.gap("is removed, and what it applied was not rendered"),
            Some(twin @ Unseen { revisions: Some(revisions), .. }) if twin.revisions != old.revisions => {
                twin.gap(&format!("changes to {revisions}, and was not rendered"))
            }
            Some(twin) if twin.spec != old.spec => twin.gap("changes, and was not rendered"),
            Some(twin) if twin.named != old.named => twin.gap("reads an object that changes, and was not rendered"),
            Some(twin) => {
                let old_texts = texts(&old.files);
                let edited = twin.files.iter().find(|file| !old_texts.contains(&&*file.text));
                let name = edited.map_or("a file", |file| &file.name);
                twin.gap(&format!("reads {name}, which changes, and was not rendered"))
            }
        });
    }
    gaps
}

fn unseen<'a>(side: &'a Side) -> Vec<Unseen<'a>> {
    let appliers = appliers::all_of(side);
    if appliers.is_empty() {
        return Vec::new();
    }
    let with_objects = side.parts().filter(|part| !part.manifests.objects().is_empty());
    let mut read = side.rendered_files();
    read.extend(with_objects.filter_map(Part::place).map(real_path));
    read.extend(
        side.sources
            .iter()
            .flat_map(|it| &it.unbuilt)
            .map(|it| real_path(&it.marker))
            .filter(|it| is_kustomization(it)),
    );
    // What one release makes of a chart says nothing of another.
    let inputs = |is_followed: bool| {
        let parts = side.parts().filter(move |part| part.applied_by.is_some() == is_followed);
        parts.flat_map(Part::own_inputs).map(|file| file.place.clone())
    };
    let of_followed: HashSet<_> = inputs(true).collect();
    let given: HashSet<_> = read.difference(&of_followed).cloned().chain(inputs(false)).collect();
    // One that applies other appliers may lead to anything.
    let matters = |object: &Object| ApplierKind::of(object).is_some() || bears_on_clusters(object.api_version());
    let mattering = side.parts().filter(|part| part.objects().any(|(_, object)| matters(object)));
    let mattering: HashSet<_> = mattering.filter_map(|part| part.applied_by.as_deref()).map(identity).collect();
    let unseen = |applier: Applier<'a>| match applier.unseen {
        Some(spec) => {
            let has_clusters = mattering.contains(&identity(applier.object));
            Unseen::of_followed(applier, spec.clone(), has_clusters, side)
        }
        None if follow::renders_its_own_way(&applier, side) => Unseen::of(applier, side, &given),
        None => Unseen::of(applier, side, &read),
    };
    let mut all: Vec<_> = appliers.into_iter().map(unseen).collect();
    add_ons::settle(&mut all, side);
    all
}

fn has_extension(file: &Authored, extension: &str) -> bool {
    file.place.extension().is_some_and(|it| it == extension)
}

impl<'a> Unseen<'a> {
    fn of(applier: Applier<'a>, side: &Side, read: &HashSet<PathBuf>) -> Self {
        let mut files: Vec<_> = applier.folders.iter().flat_map(|folder| inputs_of(folder, side.tree)).collect();
        let is_local = !applier.folders.is_empty();
        let sources = if applier.kind == ApplierKind::Application { application_sources(&applier.spec) } else { &[] };
        let is_foreign = |source: &Value| source["repoURL"].as_str().is_some_and(|url| !side.origin().may_be(url));
        let bears = is_local.then(|| files.iter().any(|file| bears_on_clusters(&file.text)));
        // A namesake of its folder here says nothing of another repository.
        let bears = bears.filter(|bears| *bears || !sources.iter().any(is_foreign));
        let is_program = sources.iter().any(|source| !source["plugin"].is_null())
            || files.iter().any(|file| file.place.ends_with(CHART) || has_extension(file, "jsonnet"));
        files.retain(|file| !read.contains(&file.place));
        // Of a folder that is mostly read, a README or another application's manifest changes nothing here.
        if !is_program && !files.iter().any(|file| is_kustomization(&file.place)) {
            files.retain(|file| is_manifest(&file.place) && bears_on_clusters(&file.text));
        }
        let values = applier.values_files.iter().flat_map(|place| inputs_of(place, side.tree));
        files.extend(values.filter(|file| !read.contains(&file.place) && !has_extension(file, "md")));

        let is_substituted = is_local
            && files.is_empty()
            && applier.variables(side).is_some_and(|(_, missing)| missing == Missing::Defaults);
        let mut spec = without_pacing(applier.spec.clone());
        if is_substituted && let Some(fields) = spec.as_object_mut() {
            fields.remove("postBuild");
        }
        Self::new(applier, spec, files, bears, side)
    }

    /// `spec` is what its output does not show.
    fn of_followed(applier: Applier<'a>, spec: Value, has_clusters: bool, side: &Side) -> Self {
        Self::new(applier, spec, Vec::new(), Some(has_clusters), side)
    }

    fn new(applier: Applier<'a>, spec: Value, files: Vec<Authored>, bears: Option<bool>, side: &Side) -> Self {
        let read = applier.reads(&spec, side);
        let revisions = gitops::revisions(&applier.spec, &read);
        let named = read.into_iter().map(gitops::content).collect();
        Self { applier, spec, named, revisions, files, bears_on_clusters: bears }
    }

    fn renders_as(&self, other: &Unseen) -> bool {
        self.applier.title() == other.applier.title()
            && (&self.spec, &self.named) == (&other.spec, &other.named)
            && texts(&self.files) == texts(&other.files)
    }

    fn hides_a_topology(&self) -> bool {
        self.files.iter().any(|file| file.text.contains("topology:") && bears_on_clusters(&file.text))
    }

    /// With nothing to compare it with, only one that shows it is named.
    fn seems_to_make_clusters(&self) -> bool {
        match self.bears_on_clusters {
            Some(bears) => bears && (!self.files.is_empty() || self.spec.get("patches").is_some()),
            None => bears_on_clusters(&self.spec.to_string()),
        }
    }

    fn gap(&self, what: &str) -> NotRendered {
        let Applier { object, part, kind, .. } = &self.applier;
        NotRendered {
            file: part.name.clone(),
            line: object.line_of(&["spec"]).unwrap_or(1),
            message: format!("{} {} {what}", object.kind(), object.name()),
            help: advice(*kind, object),
        }
    }
}

pub(super) fn advice(kind: ApplierKind, object: &Object) -> String {
    let exclusion = format!("--exclude {}/{}", object.kind(), object.name());
    let rendering = match kind {
        ApplierKind::Kustomization => "follow it with --flux",
        ApplierKind::HelmRelease => &format!("follow it with --flux, or render it with --chart and add {exclusion}"),
        _ => &format!("follow it with --argocd, or render it with -k, --chart or --render and add {exclusion}"),
    };
    format!("{rendering}, or vouch with {exclusion} that it changes nothing for Cluster API")
}
