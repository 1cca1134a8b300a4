//! Sprig's functions on case and words.

use super::Parameter::{Int, Text};
use super::{Call, Function, fixed};
use crate::template::Libraries;
use crate::template::error::{Fault, Outcome};
use crate::template::limits::check_text;
use crate::template::unicode::{self, is_lower, is_punctuation, is_upper, lower, text_of, upper};
use crate::template::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("upper", &[Text], |call| map_characters(call, |_, character| upper(character))),
    fixed("lower", &[Text], |call| map_characters(call, |_, character| lower(character))),
    fixed("title", &[Text], |call| map_characters(call, title)),
    fixed("untitle", &[Text], |call| {
        map_characters(call, |before, character| if before.is_whitespace() { lower(character) } else { Ok(character) })
    }),
    fixed("swapcase", &[Text], |call| map_characters(call, swap_case)),
    fixed("camelcase", &[Text], pascal_case),
    fixed("snakecase", &[Text], |call| connect_words(call.text(0)?, '_')),
    fixed("kebabcase", &[Text], |call| connect_words(call.text(0)?, '-')),
    fixed("nospace", &[Text], no_space),
    fixed("initials", &[Text], |call| {
        Ok(latin1(call.text(0)?).split_whitespace().filter_map(|word| word.chars().next()).collect::<String>().into())
    }),
    fixed("wrap", &[Int, Text], |call| wrap(call.text(1)?, call.int(0)?, "\n", LongWords::Keep)),
    fixed("wrapWith", &[Int, Text, Text], |call| wrap(call.text(2)?, call.int(0)?, call.text(1)?, LongWords::Break)),
];

/// `change` also gets the character before, which is a space at the start.
fn map_characters(call: &Call, change: fn(char, char) -> Outcome<char>) -> Outcome<Value> {
    let text = call.text(0)?;
    let pairs = " ".chars().chain(text.chars()).zip(text.chars());
    Ok(pairs.map(|(before, character)| change(before, character)).collect::<Outcome<String>>()?.into())
}

fn title(before: char, character: char) -> Outcome<char> {
    let starts_word = if before.is_ascii() { !unicode::is_word(before) } else { before.is_whitespace() };
    if starts_word { unicode::title(character) } else { Ok(character) }
}

fn swap_case(before: char, character: char) -> Outcome<char> {
    match character {
        _ if is_upper(character) => lower(character),
        _ if !is_lower(character) => Ok(character),
        _ if before.is_whitespace() => unicode::title(character),
        _ => upper(character),
    }
}

/// `nospace` and `initials` take each byte for a character, which garbles anything outside ASCII.
fn latin1(text: &str) -> String {
    text.bytes().map(char::from).collect()
}

fn no_space(call: &Call) -> Outcome<Value> {
    let garbled = latin1(call.text(0)?);
    let has_space = garbled.contains(char::is_whitespace);
    Ok(if has_space { garbled.replace(char::is_whitespace, "").into() } else { call.any(0).clone() })
}

fn is_connector(character: char) -> bool {
    character == '-' || character == '_' || character.is_whitespace()
}

/// Drops the one connector before each word but the first, and capitalises the word.
fn pascal_case(call: &Call) -> Outcome<Value> {
    let text = call.text(0)?;
    let words = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - words.len()].to_owned();
    if words.is_empty() {
        out.extend(text.chars().last());
    }
    // Sprig 3.2 lowers all the rest of a word; 3.3 only the capitals with which it begins.
    let lowers_all = call.libraries() == Libraries::Sprig32;
    let mut in_capitals = false;
    let mut before = None;
    for character in words.chars() {
        if before.is_none_or(is_connector) && !is_connector(character) {
            out.truncate(out.len() - before.map_or(0, char::len_utf8));
            in_capitals = is_upper(character);
            out.push(upper(character)?);
        } else {
            in_capitals &= is_upper(character);
            out.push(if in_capitals || lowers_all { lower(character)? } else { character });
        }
        before = Some(character);
    }
    Ok(out.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Capitalised,
    Lower,
    Number,
    Connector,
    Punctuation,
    Symbols,
}

/// The kind and length of the first word of ASCII text.
fn first_word(text: &str) -> Option<(Word, usize)> {
    let run = |from: usize, belongs: fn(char) -> bool| text.len() - text[from..].trim_start_matches(belongs).len();
    Some(match text.chars().next()? {
        'a'..='z' => (Word::Lower, run(0, is_lower)),
        '0'..='9' => (Word::Number, run(0, unicode::is_digit)),
        'A'..='Z' => match run(0, is_upper) {
            1 => (Word::Capitalised, run(1, is_lower)),
            // The last capital of `HTTPServer` belongs to the next word.
            capitals => (Word::Capitalised, capitals - usize::from(text[capitals..].starts_with(is_lower))),
        },
        first if is_connector(first) => (Word::Connector, run(0, is_connector)),
        first if is_punctuation(first) => (Word::Punctuation, run(0, is_punctuation)),
        _ => (
            Word::Symbols,
            run(0, |next| !(next.is_ascii_alphanumeric() || is_connector(next) || is_punctuation(next))),
        ),
    })
}

fn connect_words(mut text: &str, connector: char) -> Outcome<Value> {
    if !text.is_ascii() {
        return Err(Fault::unpredictable("we find words as Go does only in ASCII text"));
    }
    let mut out = String::new();
    let (mut earlier, mut before) = (Word::Connector, Word::Connector);
    while let Some((kind, length)) = first_word(text) {
        let (word, rest) = text.split_at(length);
        // A number joins the lower-case letters after it, as in `http_2xx`, or else the word before, as in `http2`.
        let starts_part = match (before, kind) {
            (Word::Connector | Word::Punctuation, _) | (_, Word::Connector | Word::Punctuation) => false,
            (Word::Number, Word::Lower) => false,
            (Word::Lower, Word::Number) if earlier == Word::Number => false,
            (_, Word::Number) => rest.starts_with(is_lower),
            _ => true,
        };
        out.extend(starts_part.then_some(connector));
        out.extend(word.chars().map(|c| if kind == Word::Connector { connector } else { c.to_ascii_lowercase() }));
        (earlier, before, text) = (before, kind, rest);
    }
    Ok(out.into())
}

#[derive(PartialEq)]
enum LongWords {
    Keep,
    Break,
}

fn wrap(text: &str, width: i64, line_break: &str, long_words: LongWords) -> Outcome<Value> {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let line_break = if line_break.is_empty() { "\n" } else { line_break };
    let mut rest = text.as_bytes();
    let mut out = Vec::new();
    while rest.len() > width {
        if let [b' ', after @ ..] = rest {
            rest = after;
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            None if long_words == LongWords::Break => (width, width),
            fitting => match fitting.or_else(|| memchr::memchr(b' ', rest)) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend([&rest[..end], line_break.as_bytes()].concat());
        check_text(out.len())?;
        rest = &rest[next..];
    }
    out.extend(rest);
    Ok(text_of(out)?.into())
}
