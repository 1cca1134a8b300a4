//! Sprig's paths. The controller runs on Linux, so the `os` forms are synonyms.

use super::Parameter::Text;
use super::{Function, fixed};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("base osBase", &[Text], |call| Ok(base(call.text(0)?).into())),
    fixed("dir osDir", &[Text], |call| Ok(clean(split(call.text(0)?).0).into())),
    fixed("clean osClean", &[Text], |call| Ok(clean(call.text(0)?).into())),
    fixed("isAbs osIsAbs", &[Text], |call| Ok(call.text(0)?.starts_with('/').into())),
    fixed("ext osExt", &[Text], |call| {
        let name = split(call.text(0)?).1;
        Ok(name.rfind('.').map_or("", |dot| &name[dot..]).into())
    }),
];

/// Splits after the last slash.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn base(path: &str) -> &str {
    match split(path.trim_end_matches('/')).1 {
        "" if path.is_empty() => ".",
        "" => "/",
        name => name,
    }
}

fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if is_absolute || kept.last().is_some_and(|&last| last != "..") => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    match kept.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}
