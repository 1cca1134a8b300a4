//! An Application's source that is a folder of plain manifests.

use std::path::Path;

use anyhow::{Context, Result};
use regex::{Regex, bytes, regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use super::Job;
use crate::files::folder::is_manifest;
use crate::files::read_file;
use crate::sources::exclude::with_slashes;
use crate::sources::part::{Maker, Part};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Options {
    recurse: bool,
    include: String,
    exclude: String,
    disable_extension_filter: bool,
    #[serde(rename = "jsonnet")]
    _jsonnet: IgnoredAny,
}

/// `None` if it has Jsonnet.
pub(super) fn read(job: &Job, options: &Options) -> Result<Option<Vec<Part>>> {
    let (include, exclude) = (pattern(&options.include, ".")?, pattern(&options.exclude, ".")?);
    let walk = WalkDir::new(&job.folder).max_depth(if options.recurse { usize::MAX } else { 1 }).sort_by_file_name();
    let mut parts = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let place = entry?.into_path();
        let below = place.strip_prefix(&job.folder)?;
        let path = with_slashes(below);
        let is_picked = (options.include.is_empty() || include.is_match(&path)) && !exclude.is_match(&path);
        let start = Path::new(job.source.path.as_deref().unwrap_or_default());
        if !place.is_file() || !is_picked || job.side.recipe.exclusions.has_file(start, below) {
            continue;
        }
        if path.ends_with(".jsonnet") {
            return Ok(None);
        }
        if is_manifest(&place) || options.disable_extension_filter {
            let name = job.side.tree.nearby_name_of(&place);
            let content = read_file(&place).with_context(|| format!("cannot read {name}"))?;
            if !bytes::regex!(r"\+argocd:skip-file-rendering").is_match(&content) {
                parts.push(Part { key: below.into(), ..Part::new(name, content, Maker::Author(place.clone())) });
            }
        }
    }
    Ok(Some(parts))
}

/// A glob with `{a,b}`. `any` is the expression for one character that `*` and `?` stand for.
pub(super) fn pattern(glob: &str, any: &str) -> Result<Regex> {
    let mut depth = 0;
    let pieces = regex!(r"\\.|\[[^\]]+\]|(?s:.)").find_iter(glob).map(|piece| match piece.as_str() {
        "*" => format!("{any}*"),
        "?" => any.into(),
        "{" => {
            depth += 1;
            "(".into()
        }
        "}" if depth > 0 => {
            depth -= 1;
            ")".into()
        }
        "," if depth > 0 => "|".into(),
        class if class.len() > 1 && class.starts_with('[') => class.replacen("[!", "[^", 1),
        character => regex::escape(character.strip_prefix('\\').unwrap_or(character)),
    });
    Regex::new(&format!("^({})$", pieces.collect::<String>()))
        .ok()
        .with_context(|| format!("{glob} is no valid pattern"))
}
