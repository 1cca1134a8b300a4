//! JSON and YAML that are safe to show on a terminal.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Value;

use crate::Result;
use crate::escape::{is_hazard, replace_if};

const BUFFER_BYTES: usize = 64 << 10;

/// Writes indented JSON as it is made, since the text of a report can be far larger than the report.
pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    serde_json::to_writer_pretty(Escaping(&mut out), value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// What [`write_json`] writes, for a small value.
pub fn json(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    Ok(replace_if(&text, is_stray, json_escape).into_owned())
}

/// Only strings hold hazards, and there an escape means the same. serde_json writes whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        // serde_json has escaped all below the space.
        if piece.iter().fold(0u8, |highest, byte| highest.max(*byte)) <= b'~' {
            self.0.write_all(piece)?;
        } else {
            let text = str::from_utf8(piece).map_err(io::Error::other)?;
            self.0.write_all(replace_if(text, is_stray, json_escape).as_bytes())?;
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Reads back the same under YAML 1.1, as kubectl has it, and under 1.2.
pub fn yaml(value: &impl Serialize) -> Result<String> {
    let options = || serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: true };
    let text = serde_saphyr::to_string_with_options(value, options())?;
    let raw: BTreeSet<char> = text.chars().filter(|character| is_stray(*character)).collect();
    if raw.is_empty() {
        return Ok(text);
    }
    // The serializer leaves most of class Cf raw. Only double quotes can escape it, and a control character gets a
    // string those. So one goes before each such hazard, and is taken out again. The keys come out sorted.
    let compact = serde_json::to_string(value)?;
    let marked = replace_if(&compact, |character| raw.contains(&character), |hazard| format!("\\u0001{hazard}"));
    let mut text = serde_saphyr::to_string_with_options(&serde_json::from_str::<Value>(&marked)?, options())?;
    for hazard in raw {
        text = text.replace(&format!("\\x01{hazard}"), &format!("\\U{:08X}", u32::from(hazard)));
    }
    Ok(text)
}

fn json_escape(character: char) -> String {
    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

fn is_stray(character: char) -> bool {
    !matches!(character, ' '..='~' | '\n' | '\t') && is_hazard(character)
}
