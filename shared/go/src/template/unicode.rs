//! Go's view of characters: Unicode 15 categories and one-to-one case mapping.

use std::sync::LazyLock;

use regex::Regex;

use super::error::{Fault, Outcome};

fn class(members: &str) -> Regex {
    Regex::new(&format!(r"[[{members}]&&\p{{Age=15.0}}]")).expect("the class is a constant")
}

/// Defines a test whose table is built only when a character outside ASCII turns up.
macro_rules! category {
    ($name:ident, $members:literal, $ascii:expr) => {
        pub(super) fn $name(character: char) -> bool {
            static CLASS: LazyLock<Regex> = LazyLock::new(|| class($members));
            let ascii: fn(&char) -> bool = $ascii;
            if character.is_ascii() { ascii(&character) } else { CLASS.is_match(character.encode_utf8(&mut [0; 4])) }
        }
    };
}

category!(is_letter, r"\pL", char::is_ascii_alphabetic);
category!(is_digit, r"\p{Nd}", char::is_ascii_digit);
category!(is_upper, r"\p{Lu}\p{Lt}", char::is_ascii_uppercase);
category!(is_lower, r"\p{Ll}", char::is_ascii_lowercase);
category!(is_printable, r"\pL\pM\pN\pP\pS", |c| !c.is_ascii_control());
category!(is_punctuation, r"\pP", |c| c.is_ascii_punctuation() && !"$+<=>^`|~".contains(*c));

/// A letter, digit or underscore.
pub(super) fn is_word(character: char) -> bool {
    character == '_' || is_letter(character) || is_digit(character)
}

pub(super) fn upper(character: char) -> Outcome<char> {
    if character == 'ß' { Ok(character) } else { single(character, character.to_uppercase()) }
}

pub(super) fn lower(character: char) -> Outcome<char> {
    if character == 'İ' { Ok('i') } else { single(character, character.to_lowercase()) }
}

/// Title case is upper case, except for Georgian and the Latin digraphs.
pub(super) fn title(character: char) -> Outcome<char> {
    match character {
        '\u{10D0}'..='\u{10FF}' => Ok(character),
        'Ǆ'..='ǆ' => Ok('ǅ'),
        'Ǉ'..='ǉ' => Ok('ǈ'),
        'Ǌ'..='ǌ' => Ok('ǋ'),
        'Ǳ'..='ǳ' => Ok('ǲ'),
        _ => upper(character),
    }
}

/// Rust maps some characters to several, and knows pairs that are newer than Go's tables.
fn single(original: char, mut mapped: impl Iterator<Item = char>) -> Outcome<char> {
    match (mapped.next(), mapped.next()) {
        (Some(other), None) if other != original && is_printable(original) && is_printable(other) => Ok(other),
        (_, None) => Ok(original),
        _ => Err(Fault::unpredictable("we cannot change the case of a ligature as Go does")),
    }
}

/// Go's strings hold any bytes; ours hold only text.
pub(super) fn text_of(bytes: Vec<u8>) -> Outcome<String> {
    String::from_utf8(bytes).map_err(|_| not_text())
}

pub(super) fn not_text() -> Fault {
    Fault::unpredictable("we cannot follow a string that is not valid UTF-8")
}

/// Go's `text[start..end]`, which counts bytes.
pub(super) fn substring(text: &str, start: i64, end: i64) -> Outcome<&str> {
    if start < 0 || start > end || end > text.len() as i64 {
        return Err(Fault::execution("the range is outside the string"));
    }
    if start == end { Ok("") } else { text.get(start as usize..end as usize).ok_or_else(not_text) }
}
