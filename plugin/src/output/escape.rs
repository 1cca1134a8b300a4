//! Keeping users' text from acting on a terminal or hiding from a reader.

use std::borrow::Cow;

/// True for characters that move the cursor, break the line, reorder text or cannot be seen.
pub(super) fn is_hazard(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}'
                | '\u{200b}'
                | '\u{200e}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}'
                | '\u{feff}'
                | '\u{fffe}'..='\u{ffff}'
        )
}

/// One line of text, with every hazard spelled out as in a Rust string.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    replace_if(text, is_hazard, |character| character.escape_default().to_string())
}

/// Replaces the characters that `is_unsafe` picks, and copies nothing when there is none.
pub(super) fn replace_if(text: &str, is_unsafe: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            safe += &spell(character);
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

/// At most `length` characters, the last of which then says that there was more.
pub(super) fn cut(text: &str, length: usize) -> Cow<'_, str> {
    match text.chars().nth(length) {
        Some(_) => text.chars().take(length - 1).chain(['…']).collect(),
        None => text.into(),
    }
}
