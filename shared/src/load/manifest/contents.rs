//! What a document holds: an object, a list of them, or a fragment that is neither.

use std::sync::Arc;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::file::{Document, File, Form};
use super::header::Header;
use super::numbers::{self, Respelt};
use super::tokens::{Headroom, offset_in, tokens};
use super::{Manifests, Object, Objectless, plain, raw, repeats};
use crate::report::codes::input::{LIMIT_EXCEEDED, UNREADABLE_DOCUMENT};
use crate::report::{Code, Finding, Source};

const MAX_LIST_NESTING: usize = 8;
/// Enough to show what is wrong with a file, however many millions it has.
const MAX_FRAGMENTS: usize = 20;

#[derive(Default)]
pub(super) struct Contents {
    pub manifests: Manifests,
    /// Where values start that are nothing like an object.
    fragments: Vec<usize>,
    has_list: bool,
}

/// The list that a value is an item of.
#[derive(Clone, Copy, Default)]
struct Within<'a> {
    /// The `apiVersion` and `kind` of the items of a typed list such as `NodeList`, which do not say so themselves.
    item_type: Option<(&'a str, &'a str)>,
    depth: usize,
}

impl Contents {
    pub fn join(mut self, other: Self) -> Self {
        self.manifests.append(other.manifests);
        self.fragments.extend(other.fragments);
        self.fragments.truncate(MAX_FRAGMENTS);
        self.has_list |= other.has_list;
        self
    }

    /// Whatever a List holds is meant for an object, even if none of it is one.
    pub fn in_a_list(self, file: &File) -> Self {
        let Some(&offset) = self.fragments.first() else { return Self { has_list: true, ..self } };
        let fault = fault(&UNREADABLE_DOCUMENT, "this item of a List has no apiVersion and kind", file.place(offset));
        Self::from(self.manifests).join(fault.into())
    }

    /// A file of nothing but fragments is no manifest, as Helm's values are none. Beside objects they are faults.
    pub fn into_manifests(mut self, file: &File) -> Manifests {
        if !self.manifests.objects.is_empty() {
            let message =
                "this has no apiVersion and kind, so kubectl refuses the file: is the `---` before it a stray?";
            for offset in self.fragments {
                self.manifests.append(fault(&UNREADABLE_DOCUMENT, message, file.place(offset)));
            }
        } else if self.manifests.faults.is_empty() && !(self.has_list && self.fragments.is_empty()) {
            self.manifests.objectless.extend(objectless(file));
        }
        self.manifests
    }
}

impl From<Manifests> for Contents {
    fn from(manifests: Manifests) -> Self {
        Self { manifests, ..Self::default() }
    }
}

/// `None` for a file of comments.
fn objectless(file: &File) -> Option<Objectless> {
    let lines = || file.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let name = file.name.clone();
    if lines().next().is_none() {
        return Some(Objectless { name, digest: None });
    }
    if lines().all(|line| line == "---" || line.trim_start().starts_with('#')) {
        return None;
    }
    let digest = lines().fold(Sha256::new(), |digest, line| digest.chain_update(line).chain_update("\n"));
    Some(Objectless { name, digest: Some(digest.finalize().into()) })
}

pub(super) fn of_whole(document: Document) -> Contents {
    let document = Arc::new(document);
    item(&document, document.json(), Within::default())
}

/// `header` was read from `json`, a value at the top of `document`.
pub(super) fn of(document: &Arc<Document>, json: &str, header: Header) -> Contents {
    value(document, json, header, Within::default())
}

/// As [`of`], for an item of a `List` at the top.
pub(super) fn of_list_item(document: &Arc<Document>, json: &str, header: Header) -> Contents {
    value(document, json, header, Within { item_type: None, depth: 1 })
}

fn item(document: &Arc<Document>, json: &str, within: Within) -> Contents {
    let plain = plain::first_object(json).filter(|(_, length)| *length == json.len());
    match plain.map_or_else(|| serde_json::from_str(json), |(header, _)| Ok(header)) {
        Ok(header) => value(document, json, header, within),
        Err(_) => fault_at(document, json, "a key or a number in this document cannot be read"),
    }
}

fn value(document: &Arc<Document>, json: &str, header: Header, within: Within) -> Contents {
    capi_check_go::budget::step();
    if let Some(fault) = repeats::lost_object(document, &header) {
        return Manifests::from(fault).into();
    }
    let text = |json| raw::string(json).filter(|text| !text.is_empty());
    let (api_version_of_list, kind_of_list) = within.item_type.filter(|_| json.starts_with('{')).unzip();
    let api_version = header.api_version.and_then(text).or(api_version_of_list.map(Into::into));
    let kind = header.kind.and_then(text).or(kind_of_list.map(Into::into));
    let list_of = kind.as_deref().and_then(|kind| kind.strip_suffix("List")).filter(|_| header.spec.is_none());

    match (api_version.as_deref(), kind.as_deref(), list_of) {
        (_, _, Some(_)) if header.has_odd_items => fault_at(document, json, "the items of this List are not a list"),
        (_, _, Some(_)) if is_one_page(document, &header) => {
            fault_at(document, json, "this list is one page of several: save all of it")
        }
        (Some("v1"), Some("Status"), _) => {
            fault_at(document, json, "this is the API server's answer to a failed request")
        }
        // A chart's values may have such a field.
        (None, _, Some(_)) if header.keys.iter().all(|(key, _)| key != "items") => fragment(document, json),
        (api_version, _, Some(kind)) => {
            let item_type = api_version.filter(|_| !kind.is_empty()).map(|api_version| (api_version, kind));
            list(document, json, &header, Within { item_type, ..within }).in_a_list(&document.file)
        }
        (Some(api_version), Some(kind), None) => object(document, json, &header, (api_version, kind), within),
        (_, None, _) if !header.items.is_empty() => {
            let items = list(document, json, &header, Within { item_type: None, ..within });
            match items.manifests.objects.first() {
                None if items.manifests.faults.is_empty() => fragment(document, json),
                // `kubectl get` writes the kind last.
                Some(_) if json.starts_with('{') => fault_at(document, json, "this list has no kind: is it cut short?"),
                _ => items,
            }
        }
        (None, ..) if is_meant_for_an_object(&header) => fault_at(document, json, "this object has no apiVersion"),
        (Some(_), ..) if is_meant_for_an_object(&header) => fault_at(document, json, "this object has no kind"),
        _ if json == "null" => Contents::default(),
        _ => fragment(document, json),
    }
}

/// Pages from an API server are joined by whoever reads them, and those in a file by nobody.
fn is_one_page(document: &Document, list: &Header) -> bool {
    let token = list.metadata.as_ref().and_then(|metadata| raw::string(metadata.continue_token?));
    !document.file.name.is_empty() && token.is_some_and(|token| !token.is_empty())
}

/// Whether it has a body, and another of an object's keys, in whatever case.
fn is_meant_for_an_object(header: &Header) -> bool {
    let has = |name: &str| header.keys.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
    let has_type = has("apiVersion") || has("kind");
    (has("metadata") && has("spec")) || (has_type && (has("metadata") || has("spec")))
}

fn list(document: &Arc<Document>, json: &str, header: &Header, within: Within) -> Contents {
    if within.depth == MAX_LIST_NESTING {
        let message = format!("Lists are nested more than {MAX_LIST_NESTING} deep");
        return fault(&LIMIT_EXCEEDED, message, document.place_of(json)).into();
    }
    let within = Within { depth: within.depth + 1, ..within };
    header.items.par_iter().map(|json| item(document, json, within)).reduce(Contents::default, Contents::join)
}

fn object(
    document: &Arc<Document>,
    json: &str,
    header: &Header,
    (api_version, kind): (&str, &str),
    within: Within,
) -> Contents {
    let mut object = match Object::read(document, json, api_version, kind, header) {
        Ok(object) => object,
        Err(not_text) => return fault_at(document, not_text, "a name or namespace must be a string: put it in quotes"),
    };
    if header.is_plain {
        return Manifests::from_iter([Arc::new(object)]).into();
    }
    let (mut repeated_keys, mut headroom) = (Vec::new(), Headroom::default());
    let tokens = authored_tokens(json, header);
    // An API server repeats no key, and writes whole numbers as integers.
    if document.file.name.is_empty() {
        headroom = Headroom::of(tokens);
    } else {
        let mut has_whole_floats = false;
        let walk = tokens.inspect(|token| {
            has_whole_floats |= numbers::as_integer(token).is_some();
            headroom.see(token);
        });
        repeated_keys = repeats::overridden_keys(document, walk, &object);
        if has_whole_floats && matches!(document.form, Form::Json) {
            let form = Form::Respelt(Respelt::new(json, document.range_of(json).start));
            let document = Arc::new(Document::new(document.file.clone(), form));
            return item(&document, document.json(), within);
        }
    }
    object.find_fault(headroom);
    Manifests { objects: vec![Arc::new(object)], repeated_keys, ..Manifests::default() }.into()
}

/// Nobody writes `managedFields` by hand, and they are half of a state.
fn authored_tokens<'a>(json: &'a str, header: &Header) -> impl Iterator<Item = &'a str> {
    let (before, stand_in, after) = match header.metadata.as_ref().and_then(|metadata| metadata.managed_fields) {
        Some(managers) => {
            let start = offset_in(json, managers);
            (&json[..start], Some("null"), &json[start + managers.len()..])
        }
        None => (json, None, ""),
    };
    tokens(before).chain(stand_in).chain(tokens(after))
}

fn fragment(document: &Document, json: &str) -> Contents {
    Contents { fragments: vec![document.span_of(json).start], ..Contents::default() }
}

fn fault_at(document: &Document, token: &str, message: &str) -> Contents {
    fault(&UNREADABLE_DOCUMENT, message, document.place_of(token)).into()
}

/// A fault has no snippet: in a document that cannot be read we cannot tell which text is secret.
pub(super) fn fault(code: &Code, message: impl Into<String>, place: Source) -> Manifests {
    Finding { source: Some(place), ..Finding::new(code, message) }.into()
}
