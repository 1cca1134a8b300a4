//! Finding secrets inside text: known ones in the forms that templates give them, and any by their shape.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use capi_check_schema::withheld::{MASK_START, tokens_in};
use data_encoding::{BASE32, BASE64};
use url::form_urlencoded::byte_serialize;

use super::embedded;
use super::shapes::{self, range_in};

const MIN_ENCODED_BYTES: usize = 8;
const MIN_FRAGMENT_BYTES: usize = 12;
const MAX_ENCODING_DEPTH: usize = 2;
/// A secret shorter than this is sought only as a whole value, or in quotes.
pub(crate) const MIN_WORD_BYTES: usize = 4;
/// The most that building an automaton takes for each byte that it looks for.
const AUTOMATON_BYTES_PER_BYTE: usize = 128;

/// One of this length is not inside another word by chance.
const MIN_JOINED_BYTES: usize = 8;

/// Which secrets to seek in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seek {
    /// In a value, which may be a file or a command.
    All,
    /// In a file that is all secret.
    Lines,
    /// In our own words, where `token: …` sets nothing.
    Message,
    /// In a manifest's or a template's text, which is full of words that a weak password may equal.
    Source,
    /// Only what is withheld already.
    Tokens,
    /// Only those that cannot be there by chance. A password such as `admin` says nothing about a user of that name.
    Distinctive,
}

impl Seek {
    /// Fields that hold objects together must stay as they are when a weak password happens to equal them.
    pub fn for_field(name: &str) -> Self {
        const STRUCTURAL: [&str; 14] = [
            "apiGroup",
            "apiVersion",
            "class",
            "classNamespace",
            "clusterName",
            "format",
            "kind",
            "name",
            "namespace",
            "path",
            "reason",
            "status",
            "type",
            "version",
        ];
        if STRUCTURAL.contains(&name) { Self::Distinctive } else { Self::All }
    }
}

/// A secret, or a token, in a text.
pub(crate) struct Hit {
    pub range: Range<usize>,
    /// Set when the range is base64: the text in it, which has hits of its own.
    pub decoded: Option<String>,
}

#[derive(Default)]
pub(crate) struct Search {
    forms: Vec<String>,
    automaton: Option<AhoCorasick>,
}

pub(crate) fn automaton_of(texts: &[String]) -> AhoCorasick {
    capi_check_go::budget::spend(AUTOMATON_BYTES_PER_BYTE * texts.iter().map(String::len).sum::<usize>());
    AhoCorasick::new(texts).expect("inputs are far below its limits")
}

impl Search {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut forms: Vec<_> =
            secrets.into_iter().filter(|secret| !shapes::is_token(secret)).flat_map(forms_of).collect();
        forms.retain(|form| form.chars().any(char::is_alphanumeric));
        forms.sort();
        forms.dedup();
        let automaton = (!forms.is_empty()).then(|| automaton_of(&forms));
        Self { forms, automaton }
    }

    /// In order, and without overlaps.
    pub fn hits(&self, text: &str, seek: Seek) -> Vec<Hit> {
        self.hits_within(text, seek, MAX_ENCODING_DEPTH)
    }

    /// Whether a known secret is there as it was written, which is much quicker to tell.
    pub fn occurs_in(&self, text: &str) -> bool {
        self.known_in(text, Seek::Distinctive).next().is_some()
    }

    /// The text with what `replace` gives for each hit. `None` when there is no hit.
    pub fn replace(
        &self,
        text: &str,
        seek: Seek,
        mut replace: impl FnMut(&str, Option<&str>) -> String,
    ) -> Option<String> {
        let hits = Some(self.hits(text, seek)).filter(|hits| !hits.is_empty())?;
        let (mut replaced, mut done) = (String::new(), 0);
        for Hit { range, decoded } in hits {
            replaced.extend([&text[done..range.start], &replace(&text[range.clone()], decoded.as_deref())]);
            done = range.end;
        }
        Some(replaced + &text[done..])
    }

    /// As [`Self::replace`], but base64 is opened and closed again. A template that encodes a token then gives the
    /// same text as withholding what it gave for the secret.
    pub fn substitute(&self, text: &str, seek: Seek, substitute: &dyn Fn(&str) -> String) -> Option<String> {
        self.replace(text, seek, |found, decoded| match decoded {
            Some(inner) => {
                BASE64.encode(self.substitute(inner, seek, substitute).as_deref().unwrap_or(inner).as_bytes())
            }
            None => substitute(found),
        })
    }

    fn hits_within(&self, text: &str, seek: Seek, depth: usize) -> Vec<Hit> {
        capi_check_go::budget::step();
        let tokens: Vec<_> = tokens_in(text).collect();
        let is_in_token = |range: &Range<usize>| {
            let next = tokens.partition_point(|token| token.end <= range.start);
            tokens.get(next).is_some_and(|token| token.start < range.end)
        };
        let encoded = encoded_runs(text).filter(|_| depth > 0);
        let encoded = encoded.filter(|(_, inner)| !self.hits_within(inner, seek, depth - 1).is_empty());
        let plain = self.known_in(text, seek).chain(shapes_in(text, seek)).map(|range| Hit { range, decoded: None });
        // Of two hits in one place the first counts, and base64 that is secret as a whole must not be opened.
        let mut hits: Vec<_> = whole_lines(text, seek).into_iter().map(|range| Hit { range, decoded: None }).collect();
        hits.extend(encoded.map(|(range, inner)| Hit { range, decoded: Some(inner) }).chain(plain));
        hits.retain(|hit| !is_in_token(&hit.range));
        hits.extend(tokens.iter().map(|range| Hit { range: range.clone(), decoded: None }));

        hits.sort_by_key(|hit| (hit.range.start, usize::MAX - hit.range.end));
        hits.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps && next.range.end > kept.range.end {
                *kept = Hit { range: kept.range.start..next.range.end, decoded: None };
            }
            overlaps
        });
        hits
    }

    fn known_in(&self, text: &str, seek: Seek) -> impl Iterator<Item = Range<usize>> {
        let found = self.automaton.iter().flat_map(move |automaton| automaton.find_overlapping_iter(text));
        let counts = move |found: &aho_corasick::Match| {
            is_distinctive(&self.forms[found.pattern()])
                || (matches!(seek, Seek::All | Seek::Lines | Seek::Message) && stands_out(text, found.range()))
        };
        found.filter(counts).map(|found| found.range())
    }
}

/// The secret as it is, and as quoting, encoding or indenting in a template or a message leaves it.
pub(crate) fn forms_of(secret: &str) -> Vec<String> {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let json = unquoted(serde_json::Value::from(secret).to_string());
    let html_safe_json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let mut forms =
        vec![secret.into(), json, html_safe_json, unquoted(format!("{secret:?}")), secret.replace('\'', "''")];
    forms.push(byte_serialize(secret.as_bytes()).collect::<String>().replace('*', "%2A").replace("%7E", "~"));
    forms.push(secret.trim().into());
    if is_distinctive(secret) {
        forms.extend([secret.to_uppercase(), secret.to_lowercase()]);
        forms.extend([BASE64.encode(secret.as_bytes()), BASE32.encode(secret.as_bytes())]);
        forms.extend(secret.lines().map(str::trim).filter(|line| is_distinctive(line)).map(Into::into));
        // What is left when a template splits or escapes it, or decodes it.
        let runs = secret.split(|c: char| !c.is_alphanumeric()).filter(|run| run.len() >= MIN_FRAGMENT_BYTES);
        forms.extend(runs.map(Into::into).chain(decoded(secret)).filter(|part: &String| is_distinctive(part)));
    }
    forms
}

pub(crate) fn is_distinctive(secret: &str) -> bool {
    secret.len() >= 16 || (secret.len() >= 8 && !secret.chars().all(|c| c.is_ascii_alphabetic() || c == '-'))
}

/// What to seek for the secret at `range` of a value: itself, or the whole value where it would be passed over.
pub(crate) fn findable(value: &str, range: Range<usize>) -> &str {
    if stands_out(value, range.clone()) { &value[range] } else { value }
}

fn stands_out(text: &str, range: Range<usize>) -> bool {
    range.len() >= MIN_JOINED_BYTES || is_a_word(text, range)
}

fn is_a_word(text: &str, range: Range<usize>) -> bool {
    let neighbours = [text[..range.start].chars().next_back(), text[range.end..].chars().next()];
    let is_edge = |c: char| if range.len() < MIN_WORD_BYTES { c == '"' || c == '\'' } else { !c.is_alphanumeric() };
    neighbours.into_iter().flatten().all(is_edge)
}

fn shapes_in(text: &str, seek: Seek) -> Vec<Range<usize>> {
    match seek {
        Seek::Tokens => Vec::new(),
        Seek::Message | Seek::Distinctive => shapes::anywhere(text),
        Seek::All | Seek::Lines | Seek::Source => [shapes::anywhere(text), shapes::of_settings(text)].concat(),
    }
}

fn whole_lines(text: &str, seek: Seek) -> Vec<Range<usize>> {
    match seek {
        Seek::Tokens | Seek::Message | Seek::Distinctive => Vec::new(),
        Seek::All | Seek::Source => embedded::secrets_in(text),
        Seek::Lines => {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains(MASK_START));
            lines.map(|line| range_in(text, line)).collect()
        }
    }
}

pub(crate) fn decoded(base64: &str) -> Option<String> {
    String::from_utf8(BASE64.decode(base64.as_bytes()).ok()?).ok()
}

/// Each stretch of base64 that holds text, with that text.
fn encoded_runs(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    runs.filter(|run| run.len() + 2 >= MIN_ENCODED_BYTES).filter_map(move |run| {
        let start = range_in(text, run).start;
        let range = start..start + run.len().next_multiple_of(4);
        Some((range.clone(), decoded(text.get(range)?)?))
    })
}
