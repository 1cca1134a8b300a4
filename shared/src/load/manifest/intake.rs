//! Taking in a file piece by piece, so that a state is never held whole.
//!
//! A third of a state says which fields of each status its manager owns. No rule reads that, and few such texts differ.
//! Each is kept once, and one byte stands in its places. [`File::original`] gives the text back.

use std::io;
use std::sync::{Arc, LazyLock};

use memchr::memmem;
use rayon::prelude::*;
use regex::bytes::Regex;
use serde_json::value::RawValue;

use super::file::{Cut, File, original_parts};
use super::{Manifests, read};

const KEY: &[u8] = b"\"fieldsV1\"";
const STAND_IN: u8 = b'0';
/// Each is tried in turn, so the oldest makes room.
const MAX_TEXTS: usize = 128;

/// A file that is being read. Write its bytes to it in large pieces.
pub struct Intake {
    bytes: Vec<u8>,
    cuts: Vec<Cut>,
    texts: Vec<Arc<str>>,
}

impl Intake {
    /// For a file of about so many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), cuts: Vec::new(), texts: Vec::new() }
    }

    /// What [`Manifests::read`] gives for all that was written.
    pub fn read(self, name: &str) -> Manifests {
        let Self { bytes, cuts, .. } = self;
        if cuts.is_empty() {
            return Manifests::read(name, bytes);
        }
        let file = match String::from_utf8(bytes) {
            Ok(text) => Arc::new(File::abridged(name, text, cuts)),
            Err(other) => return Manifests::read(name, restored(other.as_bytes(), &cuts)),
        };
        // The cuts were guessed from the text around them. They stand if each is in the `managedFields` of an object.
        let is_proved = |read: &Manifests| {
            let placed: usize = read.objects.par_iter().map(|object| object.cuts_in_managed_fields()).sum();
            read.faults.is_empty() && placed == file.cuts.len()
        };
        let is_json = file.text.trim_start().starts_with('{');
        match is_json.then(|| read::json_stream(&file).ok()).flatten().filter(is_proved) {
            Some(read) => read.without_a_snapshots_file(),
            None => {
                let bytes = restored(file.text.as_bytes(), &file.cuts);
                drop(file);
                Manifests::read(name, bytes)
            }
        }
    }

    /// What reaches into the next piece stays.
    fn push(&mut self, piece: &[u8]) {
        let (mut copied, mut seen) = (0, 0);
        for at in memmem::find_iter(piece, KEY) {
            let Some(rest) = fields_of_status(&piece[at + KEY.len()..]).filter(|_| at >= seen) else { continue };
            let Some(text) = self.text_at(rest) else { break };
            let start = piece.len() - rest.len();
            seen = start + text.len();
            if is_of_status_manager(&piece[seen..]) {
                self.bytes.extend_from_slice(&piece[copied..start]);
                copied = seen;
                self.cuts.push(Cut { at: self.bytes.len(), text });
                self.bytes.push(STAND_IN);
            }
        }
        self.bytes.extend_from_slice(&piece[copied..]);
    }

    /// The well-formed mapping that `rest` starts with.
    fn text_at(&mut self, rest: &[u8]) -> Option<Arc<str>> {
        if let Some(known) = self.texts.iter().find(|known| rest.starts_with(known.as_bytes())) {
            return Some(known.clone());
        }
        if self.texts.len() == MAX_TEXTS {
            self.texts.remove(0);
        }
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>();
        self.texts.push(values.next()?.ok()?.get().into());
        self.texts.last().cloned()
    }
}

impl io::Write for Intake {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.push(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The text from the key's value on, if that starts with the status.
fn fields_of_status(after_key: &[u8]) -> Option<&[u8]> {
    let value = after_key.strip_prefix(b":")?.trim_ascii_start();
    value.strip_prefix(b"{")?.trim_ascii_start().starts_with(b"\"f:status\"").then_some(value)
}

/// `rest` follows the fields. It must start with a comma, or the stand-in could become part of a number.
fn is_of_status_manager(rest: &[u8]) -> bool {
    static SUBRESOURCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)^,[^{}\\]*"subresource": ?"status""#).expect("the pattern is well formed"));
    SUBRESOURCE.is_match(rest)
}

fn restored(bytes: &[u8], cuts: &[Cut]) -> Vec<u8> {
    original_parts(bytes, cuts, 0..bytes.len()).collect::<Vec<_>>().concat()
}

#[cfg(test)]
mod tests {
    use capi_check_schema::path::FieldPath;
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::*;

    fn seen(read: &Manifests) -> String {
        let places =
            |it: &super::super::Object| ["metadata.name", "spec.a"].map(|path| it.locate(&FieldPath::of(path)));
        let objects: Vec<_> = read.objects.iter().map(|it| (it.json(), it.parse(), it.fault(), places(it))).collect();
        format!("{objects:?} {:?} {:?}", read.faults, read.repeated_keys)
    }

    fn object(random: &mut Rng) -> Value {
        let fields = json!({"f:status": {"f:é": {}, format!("f:{}", "a".repeat(random.usize(..3) * 100)): {}}});
        let subresource = if random.u8(..4) == 0 { "scale" } else { "status" };
        let managers = json!([{"fieldsV1": fields, "manager": "m", "subresource": subresource}]);
        let spec = match random.u8(..12) {
            0 => json!({"a": managers}),
            1 => json!({"a": 1.0}),
            _ => json!({"a": 1}),
        };
        json!({"apiVersion": "v1", "kind": "A", "metadata": {"managedFields": managers, "name": "a"}, "spec": spec})
    }

    #[test]
    fn an_abridged_file_reads_as_the_whole_one() {
        let strays = ["", ",", "}", "{", "\"", "\n", ".5", "\"managedFields\":1,", "\u{feff}"];
        let mut random = Rng::with_seed(1);
        let mut abridged = 0;
        for _ in 0..1500 {
            let items: Vec<_> = (0..3).map(|_| object(&mut random)).collect();
            let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
            let mut text = match random.u8(..3) {
                0 => format!("{list:#}"),
                1 => list.to_string().replace("{\"apiVersion", "\r\n{\"apiVersion"),
                _ => list.to_string(),
            };
            if random.bool() {
                let signs: Vec<_> = text.match_indices(['{', '}', ',']).map(|(at, _)| at).collect();
                let at = random.choice(signs).unwrap() + random.usize(..2);
                text.replace_range(
                    at..text.floor_char_boundary(at + random.usize(..2)),
                    random.choice(strays).unwrap(),
                );
            }
            let mut intake = Intake::with_capacity(0);
            text.as_bytes().chunks(random.usize(100..3000)).for_each(|piece| intake.push(piece));
            let read = intake.read("in.json");
            assert_eq!(seen(&read), seen(&Manifests::read("in.json", text.clone().into())), "{text}");
            abridged += usize::from(read.objects.iter().any(|it| it.cuts_in_managed_fields() > 0));
        }
        assert!(abridged > 300, "{abridged}");
    }
}
