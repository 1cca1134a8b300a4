//! JSON and YAML that are safe to show on a terminal.

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use crate::output::escape::{is_hazard, replace_if};

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    // Only strings hold hazards, and there an escape means the same.
    Ok(match replace_if(&text, is_stray, |character| format!("\\u{:04x}", u32::from(character))) {
        Cow::Borrowed(_) => text,
        Cow::Owned(escaped) => escaped,
    })
}

/// Reads back the same under YAML 1.1, as kubectl has it, and under 1.2.
pub(crate) fn yaml(value: &impl Serialize) -> Result<String> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: true };
    let text = serde_saphyr::to_string_with_options(value, options)?;
    // The serializer leaves some hazards raw. JSON is YAML too, and can escape them.
    if text.contains(is_stray) { json(value) } else { Ok(text) }
}

fn is_stray(character: char) -> bool {
    !matches!(character, ' '..='~' | '\n' | '\t') && is_hazard(character)
}
