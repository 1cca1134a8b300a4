//! Splitting a file into documents, and documents into objects.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::file::{Document, File};
use super::header::Header;
use super::{MAX_FILE_BYTES, Manifests, Object, raw, yaml};
use crate::report::codes::input::{LIMIT_EXCEEDED, UNREADABLE_DOCUMENT};
use crate::report::{Code, Finding, Source};

const MAX_LIST_NESTING: usize = 8;

/// What the items of a typed list such as `NodeList` are, since they do not say so themselves.
#[derive(Clone, Copy)]
pub(super) struct ItemType<'a> {
    api_version: &'a str,
    kind: &'a str,
}

pub(super) fn file(name: &str, bytes: Vec<u8>) -> Manifests {
    let start = || File::new(name, String::new()).place(0);
    if bytes.len() > MAX_FILE_BYTES {
        return fault(&LIMIT_EXCEEDED, format!("the file is larger than {} GiB", MAX_FILE_BYTES >> 30), start());
    }
    let text = match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, true) => {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            let place = File::new(name, text.into_owned()).place(offset);
            return fault(&UNREADABLE_DOCUMENT, "the file is neither UTF-8 nor UTF-16 with a byte-order mark", place);
        }
        // The bytes are the text already, and a state is too large to copy.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        (text, ..) => text.into_owned(),
    };
    let file = Arc::new(File::new(name, text));
    if !file.text.trim_start().starts_with('{') {
        return yaml_stream(&file);
    }
    json_stream(&file).unwrap_or_else(|error| {
        // As in kubectl, what starts like JSON may still be YAML in flow style.
        Some(yaml_stream(&file)).filter(|read| read.faults.is_empty()).unwrap_or_else(|| json_fault(&file, &error))
    })
}

fn json_stream(file: &Arc<File>) -> Result<Manifests, serde_json::Error> {
    let document = Arc::new(Document { file: file.clone(), yaml: None });
    let mut headers = serde_json::Deserializer::from_str(document.json()).into_iter::<Header>();
    let mut parts = Vec::new();
    let mut start = 0;
    while let Some(header) = headers.next().transpose()? {
        let json = document.json()[start..headers.byte_offset()].trim_start();
        parts.push(objects(&document, json, header, None, 0));
        start = headers.byte_offset();
    }
    Ok(parts.into_iter().collect())
}

fn json_fault(file: &File, error: &serde_json::Error) -> Manifests {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let place = Source { file: file.name.clone(), line: error.line(), column: error.column().max(1), snippet: None };
    fault(&UNREADABLE_DOCUMENT, format!("broken JSON: {cause}"), place)
}

fn yaml_stream(file: &Arc<File>) -> Manifests {
    let budget = yaml::AliasBudget::for_text(&file.text);
    let read = |range| match yaml::convert(&file.text, range, &budget) {
        Ok(converted) => {
            let document = Arc::new(Document { file: file.clone(), yaml: Some(converted) });
            item(&document, document.json(), None, 0)
        }
        Err(error) => {
            let code = if error.is_limit { &LIMIT_EXCEEDED } else { &UNREADABLE_DOCUMENT };
            fault(code, error.message, file.place(error.offset))
        }
    };
    yaml::documents(&file.text).into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}

fn item(document: &Arc<Document>, json: &str, of_list: Option<ItemType>, depth: usize) -> Manifests {
    match serde_json::from_str(json) {
        Ok(header) => objects(document, json, header, of_list, depth),
        Err(_) => fault_at(document, json, "a key or a number in this document cannot be read"),
    }
}

pub(super) fn objects(
    document: &Arc<Document>,
    json: &str,
    header: Header,
    of_list: Option<ItemType>,
    depth: usize,
) -> Manifests {
    crate::budget::step();
    let api_version = header.api_version.and_then(raw::string).or(of_list.map(|item| item.api_version.into()));
    let kind = header.kind.and_then(raw::string).or(of_list.map(|item| item.kind.into()));
    let list_of = kind.as_deref().and_then(|kind| kind.strip_suffix("List")).filter(|_| header.spec.is_none());

    if list_of.is_some() || (kind.is_none() && !header.items.is_empty()) {
        if depth == MAX_LIST_NESTING {
            let place = document.file.place(document.span_of(json).start);
            return fault(&LIMIT_EXCEEDED, format!("Lists are nested more than {MAX_LIST_NESTING} deep"), place);
        }
        let item_type = list_of.filter(|kind| !kind.is_empty()).zip(api_version.as_deref());
        let item_type = item_type.map(|(kind, api_version)| ItemType { api_version, kind });
        let items: Vec<_> = header.items.par_iter().map(|json| item(document, json, item_type, depth + 1)).collect();
        return items.into_iter().collect();
    }

    let looks_like_an_object = header.metadata.is_some() && (header.spec.is_some() || header.kind.is_some());
    match (api_version, kind) {
        (Some(api_version), Some(kind)) => match Object::read(document, json, &api_version, &kind, &header) {
            Ok(object) => [Arc::new(object)].into_iter().collect(),
            Err(not_text) => fault_at(document, not_text, "a name or namespace must be a string: put it in quotes"),
        },
        (None, _) if looks_like_an_object => fault_at(document, json, "this object has no apiVersion"),
        (_, None) if looks_like_an_object => fault_at(document, json, "this object has no kind"),
        _ => Manifests::default(),
    }
}

fn fault_at(document: &Document, token: &str, message: &str) -> Manifests {
    fault(&UNREADABLE_DOCUMENT, message, document.file.place(document.span_of(token).start))
}

/// A fault has no snippet: in a document that cannot be read we cannot tell which text is secret.
fn fault(code: &Code, message: impl Into<String>, place: Source) -> Manifests {
    Finding { source: Some(place), ..Finding::new(code, message) }.into()
}
