//! Changes to what a Flux Kustomization, a HelmRelease or an Argo CD Application renders.

use std::collections::HashSet;
use std::path::PathBuf;

use capi_check::Object;
use capi_check::report::NotRendered;
use serde::Deserialize;
use serde_json::Value;

use super::{bears_on_clusters, texts};
use crate::files::folder::{CHART, is_kustomization, is_manifest};
use crate::files::real_path;
use crate::sources::appliers::{self, Applier, ApplierKind, Reference};
use crate::sources::inputs_of;
use crate::sources::render::Part;
use crate::sources::side::Side;
use crate::sources::tree::Authored;
use crate::sources::variables::Missing;

/// Fields that say when and how patiently to apply, and not what.
const PACING: [&str; 10] = [
    "interval",
    "retryInterval",
    "timeout",
    "wait",
    "dependsOn",
    "healthChecks",
    "healthCheckExprs",
    "maxHistory",
    "revisionHistoryLimit",
    "info",
];

/// All that decides an applier's output and that the plan has not seen.
struct Unseen<'a> {
    applier: Applier<'a>,
    spec: Value,
    /// The content of the objects that it names, such as its values and its chart's repository.
    named: Vec<Value>,
    /// The files that it renders and no source read.
    files: Vec<Authored>,
    /// Whether files of this repository show that it makes objects of Cluster API. `None` for a source elsewhere.
    bears_on_clusters: Option<bool>,
}

/// Adds the appliers' files to `explained`.
pub(super) fn changes(new: &Side, base: Option<&Side>, explained: &mut HashSet<PathBuf>) -> Vec<NotRendered> {
    let (now, then) = (unseen(new), base.map(unseen));
    explained.extend(now.iter().chain(then.iter().flatten()).flat_map(|it| &it.files).map(|file| file.place.clone()));
    let is_vouched_for = |it: &Unseen| new.recipe.exclusions.has_object(it.applier.object);
    let Some(then) = then else {
        let named = now.iter().filter(|it| !is_vouched_for(it) && it.seems_to_make_clusters());
        return named.map(|it| it.gap("renders manifests that were not read")).collect();
    };
    // One that is new makes objects, and takes none away.
    let mut gaps = Vec::new();
    for old in then.iter().filter(|it| !is_vouched_for(it)) {
        let twins: Vec<_> = now.iter().filter(|it| it.applier.title() == old.applier.title()).collect();
        let matters = |it: &Unseen| it.bears_on_clusters != Some(false);
        if twins.iter().any(|it| it.renders_as(old)) || !(matters(old) || twins.iter().any(|it| matters(it))) {
            continue;
        }
        gaps.push(match twins.iter().find(|twin| !then.iter().any(|it| it.renders_as(twin))).or(twins.first()) {
            None if old.applier.is_followed => continue,
            None => old.gap("is removed, and what it applied was not rendered"),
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
    appliers.into_iter().map(|applier| Unseen::of(applier, side, &read)).collect()
}

impl<'a> Unseen<'a> {
    fn of(applier: Applier<'a>, side: &Side, read: &HashSet<PathBuf>) -> Self {
        let mut files: Vec<_> = applier.folders.iter().flat_map(|folder| inputs_of(folder, side.tree)).collect();
        let is_local = !applier.folders.is_empty();
        let bears = is_local.then(|| files.iter().any(|file| bears_on_clusters(&file.text)));
        let is_chart = files.iter().any(|file| file.place.ends_with(CHART));
        files.retain(|file| !read.contains(&file.place));
        // Of a folder that is mostly read, a README or another application's manifest changes nothing here.
        if !is_chart && !files.iter().any(|file| is_kustomization(&file.place)) {
            files.retain(|file| is_manifest(&file.place) && bears_on_clusters(&file.text));
        }
        let values = applier.values_files.iter().filter(|place| !read.contains(*place));
        files.extend(values.filter_map(|place| side.tree.authored(place)));

        let is_substituted = is_local
            && files.is_empty()
            && applier.variables(side).is_some_and(|(_, missing)| missing == Missing::Defaults);
        let mut spec = without_pacing(applier.spec.clone());
        if let Some(fields) = spec.as_object_mut() {
            if applier.is_followed {
                // A build cannot show which commit is applied, or what waited while it was suspended.
                fields.retain(|name, _| ["sourceRef", "suspend"].contains(&&**name));
                files.clear();
            } else if is_substituted {
                fields.remove("postBuild");
            }
        }
        let mut references = Vec::new();
        gather_references(&spec, &mut references);
        let found = references.iter().filter_map(|reference| applier.find(reference, side));
        let named = found.map(|(_, object)| object.parse()).map(|mut content| {
            [without_pacing(content["spec"].take()), content["data"].take(), content["stringData"].take()]
                .into_iter()
                .collect()
        });
        Self { named: named.collect(), applier, spec, files, bears_on_clusters: bears }
    }

    fn renders_as(&self, other: &Unseen) -> bool {
        self.applier.title() == other.applier.title()
            && (&self.spec, &self.named) == (&other.spec, &other.named)
            && texts(&self.files) == texts(&other.files)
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
        ApplierKind::HelmRelease => &format!("render it with --chart or --render and add {exclusion}"),
        _ => &format!("render it with -k, --chart or --render and add {exclusion}"),
    };
    format!("{rendering}, or vouch with {exclusion} that it changes nothing for Cluster API")
}

pub(super) fn without_pacing(mut spec: Value) -> Value {
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|name, _| !PACING.contains(&&**name));
    }
    spec
}

fn gather_references(value: &Value, references: &mut Vec<Reference>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_references(item, references)),
        Value::Object(fields) => {
            references.extend(Reference::deserialize(value).ok());
            fields.values().for_each(|field| gather_references(field, references));
        }
        _ => {}
    }
}
