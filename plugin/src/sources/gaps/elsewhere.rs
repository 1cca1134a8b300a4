//! Edits outside the sources, which only git can show, that decide how the sources are rendered.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use capi_check::gitops::{ApplierKind, without_pacing};
use capi_check::report::NotRendered;
use capi_check::{Manifests, Object};
use regex::regex;
use serde_json::Value;

use super::applied::advice;
use crate::files::git::Edit;
use crate::files::real_path;
use crate::sources::appliers::local_paths;
use crate::sources::part::Part;
use crate::sources::side::Side;

/// `left` has the variables that are still in the manifests, and of which nothing is said yet.
pub(super) fn changes(edits: &[Edit], new: &Side, left: &BTreeMap<&str, &Part>) -> Vec<NotRendered> {
    let mut read: HashSet<PathBuf> = new.rendered_files();
    read.extend(new.parts().filter_map(Part::place).map(real_path));
    let mut gaps = Vec::new();
    for edit in edits.iter().filter(|edit| !new.recipe.exclusions.has_file(Path::new(""), &edit.path)) {
        let place = edit.top.join(&edit.path);
        let [now, then] = [&place, &edit.old_place].map(|place| fs::read_to_string(place).unwrap_or_default());
        let name = edit.path.display().to_string();
        gaps.extend(variables(&name, [&now, &then], left));
        if !read.contains(&place) && regex!(r"toolkit\.fluxcd\.io/|argoproj\.io/").is_match(&then) {
            gaps.extend(appliers(&name, [now, then], &edit.top, new));
        }
    }
    gaps
}

/// Goes by lines, since an encrypted Secret or a generator's file is no object that could be read.
fn variables(file: &str, [now, then]: [&str; 2], left: &BTreeMap<&str, &Part>) -> Vec<NotRendered> {
    if !file.ends_with(".env") && !regex!(r"ConfigMap|Secret|Generator:|postBuild").is_match(&[now, then].concat()) {
        return Vec::new();
    }
    let mut gaps = Vec::new();
    for (name, user) in left {
        let sets_it = |(line, _): &(&str, usize)| {
            line.trim_start_matches([' ', '-', '"'])
                .strip_prefix(name)
                .is_some_and(|it| it.starts_with([':', '=', '"']))
        };
        let [now, then] = [now, then].map(|text| text.lines().zip(1..).filter(sets_it).collect::<Vec<_>>());
        if !now.iter().map(|(line, _)| line).eq(then.iter().map(|(line, _)| line)) {
            gaps.push(NotRendered {
                file: file.into(),
                line: now.first().map_or(1, |(_, number)| *number),
                message: format!("{name} changes in {file}, and ${{{name}}} in {} was not substituted", user.name),
                help: "give that file, in the clear, with --vars-from, or name it with --exclude if it feeds other manifests".into(),
            });
        }
    }
    gaps
}

/// Those that render one of the sources.
fn appliers(file: &str, texts: [String; 2], top: &Path, new: &Side) -> Vec<NotRendered> {
    let [now, then] = texts.map(|text| Manifests::read(file, text.into_bytes()));
    let spec = |object: &Object| without_pacing(object.parse()["spec"].take());
    let renders_a_source = |kind, spec: &Value| {
        let (folders, _) = local_paths(kind, spec, &[top]);
        let overlaps = |place: PathBuf| folders.iter().any(|it| it != top && place.starts_with(it));
        new.sources.iter().filter(|source| source.followed.is_empty()).map(|it| real_path(&it.place)).any(overlaps)
    };
    let mut gaps = Vec::new();
    for old in then.objects().iter().filter(|object| !new.recipe.exclusions.has_object(object)) {
        let Some(kind) = ApplierKind::of(old) else { continue };
        // One that is gone from the file may have moved to another.
        let is_twin =
            |it: &&_| [Object::kind, Object::namespace, Object::name].iter().all(|part| part(it) == part(old));
        let Some(twin) = now.objects().iter().map(|it| &**it).find(is_twin) else { continue };
        let specs = [spec(twin), spec(old)];
        if specs[0] != specs[1] && specs.iter().any(|spec| renders_a_source(kind, spec)) {
            gaps.push(NotRendered {
                file: file.into(),
                line: twin.line_of(&["spec"]).unwrap_or(1),
                message: format!(
                    "{} {} applies these manifests and changes, and was not rendered",
                    old.kind(),
                    old.name()
                ),
                help: advice(kind, old),
            });
        }
    }
    gaps
}
