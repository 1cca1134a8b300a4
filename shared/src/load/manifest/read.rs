//! Splitting a file into documents.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::contents::{self, Contents, fault};
use super::file::{Document, File, Form};
use super::header::Header;
use super::tokens::offset_in;
use super::{MAX_FILE_BYTES, Manifests, long_list, yaml};
use crate::report::Source;
use crate::report::codes::input::{LIMIT_EXCEEDED, UNREADABLE_DOCUMENT};

const BYTE_ORDER_MARK: char = '\u{feff}';
const KUBECTL_ERRORS: [&str; 4] = ["error: ", "Error from server", "The connection to the server", "Unable to connect"];

pub(super) fn file(name: &str, bytes: Vec<u8>) -> Manifests {
    let start = || File::new(name, String::new()).place(0);
    if bytes.len() > MAX_FILE_BYTES {
        return fault(&LIMIT_EXCEEDED, format!("the file is larger than {} GiB", MAX_FILE_BYTES >> 30), start());
    }
    // A state is too large to copy, or to check twice.
    let text = match String::from_utf8(bytes) {
        Ok(mut text) => {
            if text.starts_with(BYTE_ORDER_MARK) {
                text.remove(0);
            }
            text
        }
        Err(other) => match encoding_rs::UTF_8.decode(other.as_bytes()) {
            (text, _, false) => text.into_owned(),
            (text, _, true) => {
                let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
                let place = File::new(name, text.into_owned()).place(offset);
                let message = "the file is neither UTF-8 nor UTF-16 with a byte-order mark";
                return fault(&UNREADABLE_DOCUMENT, message, place);
            }
        },
    };
    let file = Arc::new(File::new(name, text));
    // These lines are valid YAML, and would read as a file with no objects.
    if KUBECTL_ERRORS.iter().any(|start| file.text.starts_with(start)) {
        return fault(&UNREADABLE_DOCUMENT, "this is an error message of kubectl", start());
    }
    documents(&file)
}

fn documents(file: &Arc<File>) -> Manifests {
    if !file.text.trim_start().starts_with('{') {
        return yaml_stream(file);
    }
    json_stream(file).unwrap_or_else(|error| {
        // As in kubectl, what starts like JSON may still be YAML in flow style.
        let as_yaml = yaml_stream(file);
        let has_json_key = file.text.trim_start()[1..].trim_start().starts_with('"');
        let is_broken_json = has_json_key && as_yaml.objects.is_empty() && !as_yaml.faults.is_empty();
        if is_broken_json { json_fault(file, &error) } else { as_yaml }
    })
}

pub(super) fn json_stream(file: &Arc<File>) -> Result<Manifests, serde_json::Error> {
    let document = Arc::new(Document::new(file.clone(), Form::Json));
    if let Some(list) = long_list::read(&document, long_list::PIECE_BYTES) {
        return Ok(list.into_manifests(file));
    }
    let mut headers = serde_json::Deserializer::from_str(document.json()).into_iter::<Header>();
    let mut all = Contents::default();
    let mut start = 0;
    while let Some(header) = headers.next().transpose()? {
        let json = document.json()[start..headers.byte_offset()].trim_start();
        all = all.join(contents::of(&document, json, header));
        start = headers.byte_offset();
    }
    Ok(all.into_manifests(file))
}

fn json_fault(file: &File, error: &serde_json::Error) -> Manifests {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let place = Source { file: file.name.clone(), line: error.line(), column: error.column().max(1), snippet: None };
    merge_conflict(file, 0..file.text.len())
        .unwrap_or_else(|| fault(&UNREADABLE_DOCUMENT, format!("broken JSON: {cause}"), place))
}

fn yaml_stream(file: &Arc<File>) -> Manifests {
    let budget = yaml::AliasBudget::for_text(&file.text);
    let read = |range: Range<usize>| {
        let found = match yaml::convert(&file.text, range.clone(), &budget) {
            Ok(converted) => contents::of_whole(Document::new(file.clone(), Form::Yaml(converted))),
            Err(error) => {
                let code = if error.is_limit { &LIMIT_EXCEEDED } else { &UNREADABLE_DOCUMENT };
                fault(code, error.message, file.place(error.offset)).into()
            }
        };
        if found.manifests.objects.is_empty() {
            merge_conflict(file, range).map_or(found, Contents::from)
        } else {
            found
        }
    };
    yaml::documents(&file.text).into_par_iter().map(read).reduce(Contents::default, Contents::join).into_manifests(file)
}

/// The real cause, when text that gave no object has a marker of git's in it.
fn merge_conflict(file: &File, range: Range<usize>) -> Option<Manifests> {
    let is_marker = |line: &str| {
        let word = line.split_whitespace().next().unwrap_or_default();
        word.len() >= 7
            && ['<', '|', '=', '>'].iter().any(|&sign| line.starts_with(sign) && word.chars().all(|it| it == sign))
    };
    let marker = file.text[range].lines().find(|line| is_marker(line))?;
    let place = file.place(offset_in(&file.text, marker));
    Some(fault(&UNREADABLE_DOCUMENT, "this line is a merge-conflict marker: resolve the conflict", place))
}
