//! What templates read against what the class declares. It needs no Cluster.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use capi_check_go::template::outline::{Key, Use};
use capi_check_schema::path::{FieldPath, Step};
use capi_check_schema::syntax::closest;

use super::bench::Bench;
use super::choice::BUILTIN;
use super::dimensions::{Place, Undeclared};
use super::readers::Reader;
use crate::admit::webhooks::admitted_builtins;
use crate::base::release::{Behaviour, Release};
use crate::load::field_error::FieldError;
use crate::report::codes::classes::{UNDECLARED_FIELD_READ, VARIABLE_UNREAD};

const IP_FAMILY: &str = "builtin.cluster.network.ipFamily";

/// Those of any release, since a template may read some that its release's webhook does not list.
static BUILTINS: LazyLock<BTreeSet<FieldPath>> = LazyLock::new(|| {
    [Release::OLDEST, Release::NEWEST].into_iter().flat_map(admitted_builtins).map(|it| FieldPath::of(&it)).collect()
});

pub(super) fn path_of(used: &Use) -> FieldPath {
    let step = |key: &Key| match key {
        Key::Field(name) => Step::Field(name.clone()),
        Key::Index(index) => Step::Index(*index),
        Key::Each => Step::Key("*".into()),
    };
    used.path.iter().map(step).collect()
}

pub(super) fn is_undeclared(bench: &Bench, reader: &Reader, used: &Use) -> bool {
    undeclared(bench, reader, used).is_some()
}

/// The chain up to its first key that nothing declares, and the keys that are declared there.
fn undeclared(bench: &Bench, reader: &Reader, used: &Use) -> Option<(FieldPath, Vec<String>)> {
    let (mould, name) = (&bench.mould, used.path[0].name()?);
    if reader.outline.adds_keys {
        return None;
    }
    if name == BUILTIN {
        return unknown_builtin(used, mould.blueprint.release);
    }
    let names = &mould.blueprint.class().variable_names;
    match Place::of(mould, &used.path).err()? {
        // Its schema is malformed, or its class's status has it from an extension.
        Undeclared { holder: None, .. } if names.iter().any(|it| it == name) => None,
        Undeclared { path, holder: None } => Some((path, names.iter().cloned().chain([BUILTIN.into()]).collect())),
        Undeclared { path, holder: Some(holder) } => Some((path, holder.properties.keys().cloned().collect())),
    }
}

fn unknown_builtin(used: &Use, release: Release) -> Option<(FieldPath, Vec<String>)> {
    let mut path = FieldPath::of(BUILTIN);
    for name in used.path[1..].iter().map_while(Key::name) {
        let below =
            BUILTINS.iter().filter(|it| it.starts_with(&path)).filter_map(|it| it.steps().get(path.steps().len()));
        let known: Vec<_> =
            below.filter_map(|it| if let Step::Field(name) = it { Some(name.clone()) } else { None }).collect();
        path = path.field(name);
        if path == FieldPath::of(IP_FAMILY) && release.has(Behaviour::BuiltinClassRef) {
            return Some((path, Vec::new()));
        }
        if !known.iter().any(|it| it == name) {
            return (!known.is_empty()).then_some((path, known));
        }
    }
    None
}

/// Each with the line of its template. A path in `valueFrom.variable` has none.
pub(super) fn undeclared_reads(bench: &Bench) -> Vec<(FieldError, Option<usize>)> {
    let mut issues = Vec::new();
    for reader in &bench.readers {
        let mut seen = HashSet::new();
        for used in &reader.outline.uses {
            let Some((path, known)) = undeclared(bench, reader, used).filter(|(path, _)| seen.insert(path.clone()))
            else {
                continue;
            };
            let (lacks, help) = match used.path[0].name() {
                _ if path == FieldPath::of(IP_FAMILY) => {
                    ("Cluster API has not set since v1.11", "derive it from builtin.cluster.network.pods")
                }
                Some(BUILTIN) => ("is no builtin", "correct the name"),
                _ => ("the class does not declare", "declare it in spec.variables, or correct the name"),
            };
            let message =
                format!("patch {:?} reads `{path}`, which {lacks}, so it never has a value", reader.patch.name);
            let last = used.path.get(path.steps().len() - 1).and_then(Key::name).unwrap_or_default();
            let mut known = known.iter().map(String::as_str);
            let meant = known.clone().find(|it| it.eq_ignore_ascii_case(last)).or_else(|| closest(last, &mut known));
            let issue = FieldError::new(&UNDECLARED_FIELD_READ, reader.place.clone(), message).help(help);
            issues.push((issue.did_you_mean(meant), reader.template.map(|_| used.line)));
        }
    }
    issues
}

pub(super) fn unread_variables(bench: &Bench) -> Vec<FieldError> {
    let class = bench.mould.blueprint.class();
    let has_extension = class.upgrade_extension.is_some() || class.patches.iter().any(|it| it.external.is_some());
    if has_extension || bench.readers.iter().any(|reader| reader.outline.is_partial) {
        return Vec::new();
    }
    let read: HashSet<_> = bench.readers.iter().flat_map(Reader::variables).collect();
    let unread = |name: &String| {
        let place = FieldPath::of("spec.variables").key(name).field("name");
        FieldError::new(
            &VARIABLE_UNREAD,
            place,
            format!("no patch reads the variable {name}, so its value changes nothing"),
        )
        .help("use it in a patch, or remove it once no Cluster sets it")
    };
    class.variable_names.iter().filter(|name| !read.contains(name.as_str())).map(unread).collect()
}
