//! Keys that are given twice. kubectl takes the last in silence, so the edit or the object before it is lost.

use std::borrow::Cow;
use std::collections::BTreeSet;

use capi_check_schema::path::FieldPath;
use serde_json::value::RawValue;

use super::file::Document;
use super::header::Header;
use super::{Object, raw};
use crate::report::codes::input::{DUPLICATE_KEY, UNREADABLE_DOCUMENT};
use crate::report::{Finding, Related};

/// More warnings about one object would tell nothing new.
const MAX_WARNINGS: usize = 20;

struct Key<'a> {
    name: Cow<'a, str>,
    token: &'a str,
}

/// A collection that the walk is inside of.
enum Open {
    List { items: usize },
    Mapping { first_key: usize, last_key: usize, expects_key: bool },
}

/// The fault of two objects that run into one another, for want of a `---` or of a list's `-`.
pub(super) fn lost_object(document: &Document, header: &Header) -> Option<Finding> {
    let repeat = |name: &str| {
        let mut keys = header.keys.iter().filter(|(key, token)| key == name && !document.is_merged(token));
        Some((keys.next()?.1, keys.next()?.1))
    };
    let (api_version, kind, metadata) = (repeat("apiVersion"), repeat("kind"), repeat("metadata"));
    let start = api_version.or(kind);
    let (first, second) = match metadata {
        Some(_) if start.is_some() || repeat("spec").is_some() => start.or(metadata),
        _ if kind.is_some() && header.has_two_kinds => start,
        _ => repeat("items").filter(|_| header.kind.is_some()),
    }?;
    let (first, second) = (document.place_of(first), document.place_of(second));
    let message = format!(
        "two objects run into one, with duplicate keys on lines {} and {}: kubectl would lose the first",
        first.line, second.line
    );
    let help = "put `---` between two documents, or `- ` before each item of a list";
    Some(Finding { source: Some(second), ..Finding::new(&UNREADABLE_DOCUMENT, message).with_help(help) })
}

/// A warning for each key of `object` whose value a later one replaces with another.
pub(super) fn overridden_keys<'a>(
    document: &Document,
    tokens: impl Iterator<Item = &'a str>,
    object: &Object,
) -> Vec<Finding> {
    let (mut open, mut keys) = (Vec::new(), Vec::new());
    let mut warnings = Vec::new();
    // Aliases repeat the same two lines.
    let mut warned = BTreeSet::new();
    for token in tokens {
        let first_byte = token.as_bytes()[0];
        match (first_byte, open.last_mut()) {
            (b']', _) => drop(open.pop()),
            (b'}', _) => {
                let Some(Open::Mapping { first_key, .. }) = open.pop() else { break };
                let (outer, own): (&mut [Key], _) = keys.split_at_mut(first_key);
                own.sort_by(|a, b| a.name.cmp(&b.name));
                for [lost, next] in own.array_windows().filter(|[lost, next]| lost.name == next.name) {
                    if warnings.len() < MAX_WARNINGS
                        && is_lost(document, lost, next)
                        && warned.insert(document.span_of(lost.token).start)
                    {
                        let path = path_of(&open, outer).field(&lost.name);
                        warnings.push(warning(document, object, &path, lost, next));
                    }
                }
                keys.truncate(first_key);
            }
            (_, Some(Open::Mapping { last_key, expects_key, .. })) => {
                if *expects_key {
                    capi_check_go::budget::step();
                    *last_key = keys.len();
                    keys.push(Key { name: raw::key(token), token });
                }
                *expects_key = !*expects_key;
            }
            (_, Some(Open::List { items })) => *items += 1,
            (_, None) => {}
        }
        match first_byte {
            b'[' => open.push(Open::List { items: 0 }),
            b'{' => open.push(Open::Mapping { first_key: keys.len(), last_key: 0, expects_key: true }),
            _ => {}
        }
    }
    warnings
}

/// To override what `<<` brought in is the very purpose of `<<`.
fn is_lost(document: &Document, key: &Key, next: &Key) -> bool {
    let value = |key: &Key| {
        let (_, rest) = document.json()[document.range_of(key.token).end..].split_once(':')?;
        serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next()?.ok().map(RawValue::get)
    };
    !document.is_merged(key.token) && value(key) != value(next)
}

fn path_of(open: &[Open], keys: &[Key]) -> FieldPath {
    open.iter().fold(FieldPath::root(), |path, collection| match *collection {
        Open::List { items } => path.index(items - 1),
        Open::Mapping { last_key, .. } => path.field(&keys[last_key].name),
    })
}

/// It quotes neither line: no rule sees the lost value, so none can tell that it is secret.
fn warning(document: &Document, object: &Object, path: &FieldPath, lost: &Key, next: &Key) -> Finding {
    let (source, other) = (document.place_of(lost.token), document.place_of(next.token));
    let (cause, help) = if document.is_merged(next.token) {
        ("the `<<` that comes after it wins", "put the `<<` before the keys that are to override it")
    } else {
        ("the last one wins", "remove one of the two; in a list, a `- ` may be missing")
    };
    let message = format!("this key is given twice, on lines {} and {}, and {cause}", source.line, other.line);
    Finding {
        object: Some(object.reference()),
        path: Some(path.to_string()),
        source: Some(source),
        related: vec![Related { message: "the one that overrides it".into(), path: path.to_string(), source: other }],
        ..Finding::new(&DUPLICATE_KEY, message).with_help(help)
    }
}
