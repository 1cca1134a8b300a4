//! Keeping users' text from acting on a terminal or hiding from a reader.

use std::borrow::Cow;

use unicode_general_category::GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
use unicode_general_category::get_general_category;
use unicode_width::UnicodeWidthChar;

/// True for characters that move the cursor, break the line, reorder text or cannot be seen.
pub(super) fn is_hazard(character: char) -> bool {
    match character {
        ' '..='~' => false,
        // Unassigned, but XML refuses them.
        '\u{fffe}' | '\u{ffff}' => true,
        _ => matches!(get_general_category(character), Control | Format | LineSeparator | ParagraphSeparator),
    }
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

/// A wide character takes two. None takes less than one, so that a limit on columns also limits the size.
pub(super) fn columns(text: &str) -> usize {
    text.chars().map(columns_of).sum()
}

fn columns_of(character: char) -> usize {
    character.width().unwrap_or(1).max(1)
}

/// At most `length` [`columns`], the last of which then says that there was more.
pub(super) fn cut(text: &str, length: usize) -> Cow<'_, str> {
    if columns(text) <= length {
        return text.into();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|character| {
        used += columns_of(*character);
        used < length
    });
    kept.chain(['…']).collect()
}
