//! Secrets in the YAML or JSON inside a text, which another key or line gives away.
//!
//! The text may be a script or a template around them, so it is scanned, not parsed.

use std::ops::Range;

use regex::regex;

use super::names::{is_secret, is_secret_file, is_secret_name};
use super::shapes::{BLOCK_HEADS, is_in_action, is_literal, range_in};

struct Map<'a> {
    start: usize,
    /// Each key, with all that follows its colon.
    entries: Vec<(&'a str, Range<usize>)>,
}

struct Embedded<'a> {
    text: &'a str,
    /// By their start.
    maps: Vec<Map<'a>>,
}

/// A Secret's entries, the `value` or `content` beside a telling `name` or `path`, and a password below its key.
pub(super) fn secrets_in(text: &str) -> Vec<Range<usize>> {
    // A text without one of these words holds nothing that is sought here.
    if !text.contains(':') || !regex!(r"(?i-u)pas|pw|token|secret|key|stringData").is_match(text) {
        return Vec::new();
    }
    let mut maps = block_maps(text);
    maps.extend(flow_maps(text));
    maps.sort_by_key(|map| map.start);
    let embedded = Embedded { text, maps };
    let mut found: Vec<_> = embedded.maps.iter().flat_map(|map| embedded.secrets_of(map)).collect();
    found.retain(|range| is_literal(&text[range.clone()]) && !is_in_action(text, range.start));
    found
}

impl Embedded<'_> {
    fn secrets_of(&self, map: &Map) -> Vec<Range<usize>> {
        let [kind, name, path] = ["kind", "name", "path"].map(|key| self.word(map, key));
        let mut found = Vec::new();
        for (key, value) in &map.entries {
            capi_check_go::budget::step();
            let is_data = *key == "stringData" || (*key == "data" && kind.eq_ignore_ascii_case("Secret"));
            let secret_under = |name| {
                let lines = self.lines(value).into_iter();
                lines.filter(move |line| is_secret(name, &self.text[line.clone()]))
            };
            match self.map_in(value) {
                Some(data) if is_data => found.extend(data.entries.iter().flat_map(|(_, entry)| self.lines(entry))),
                Some(_) => {}
                None if is_data => found.extend(self.lines(value)),
                None if *key == "value" && is_secret_name(name) => found.extend(secret_under(name)),
                None if *key == "content" && is_secret_file(path, self.word(map, key)) => {
                    found.extend(self.lines(value));
                }
                None if self.head(value).is_empty() && is_secret_name(key) => found.extend(secret_under(key)),
                None => {}
            }
        }
        found
    }

    /// The first line of the value under this key.
    fn word(&self, map: &Map, key: &str) -> &str {
        let value = map.entries.iter().find(|(own, _)| *own == key);
        value.and_then(|(_, value)| self.lines(value).into_iter().next()).map_or("", |line| &self.text[line])
    }

    /// What stands on the key's own line, but for a comment.
    fn head(&self, value: &Range<usize>) -> &str {
        let head = self.text[value.clone()].lines().next().unwrap_or_default().trim();
        if head.starts_with('#') { "" } else { head }
    }

    fn map_in(&self, value: &Range<usize>) -> Option<&Map<'_>> {
        let first = self.maps.get(self.maps.partition_point(|map| map.start < value.start))?;
        let head = self.head(value);
        if first.start <= value.end && (head.is_empty() || head.starts_with('{')) { Some(first) } else { None }
    }

    /// The lines of a value without their quotes, so that each is withheld alike however it is written.
    fn lines(&self, value: &Range<usize>) -> Vec<Range<usize>> {
        let head = self.head(value);
        let is_block = BLOCK_HEADS.contains(&head);
        let lines = self.text[value.clone()].lines().skip(usize::from(is_block || head.is_empty())).map(str::trim);
        let lines = lines.map(|line| if is_block { line } else { unquoted(line.strip_prefix("- ").unwrap_or(line)) });
        lines.filter(|line| !line.is_empty()).map(|line| range_in(self.text, line)).collect()
    }
}

/// The maps that are written by indentation, those inside a block of text included.
fn block_maps(text: &str) -> Vec<Map<'_>> {
    let mut maps = Vec::<Map>::new();
    // The maps that the next line may belong to, each with the column of its keys.
    let mut open = Vec::<(usize, usize)>::new();
    for line in text.lines().map(str::trim_end) {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') || content.starts_with("{{") {
            continue;
        }
        let indent = line.len() - content.len();
        let content = content.trim_start_matches("- ").trim_start();
        let (column, place) = (line.len() - content.len(), range_in(text, content));
        let key = regex!(r#"^["']?([[:word:]./-]+)["']? *:(?:[ \t]|$)"#).captures(content);
        // A list may be as little indented as its key.
        let stays_open = |own: usize| own < indent || (own == indent && (key.is_some() || column > indent));
        open.truncate(open.partition_point(|(own, _)| stays_open(*own)));
        if let Some((whole, [key])) = key.map(|found| found.extract()) {
            if open.last().is_none_or(|(own, _)| *own < column) {
                open.push((column, maps.len()));
                maps.push(Map { start: place.start, entries: Vec::new() });
            }
            maps[open[open.len() - 1].1].entries.push((key, place.start + whole.len()..place.end));
        }
        for (_, at) in &open {
            maps[*at].entries.last_mut().into_iter().for_each(|(_, value)| value.end = place.end);
        }
    }
    maps
}

/// The maps in braces. A value that is a map itself is empty here, and ends where that starts.
fn flow_maps(text: &str) -> Vec<Map<'_>> {
    // A template's action, a brace, or a key in braces with its value.
    let flow_part = regex!(
        r#"(?x) \{\{.*?\}\} | [{}]
          | (?:\\?["'])? ([[:word:]./-]+) (?:\\?["'])? \ *:[[:space:]]*
            ( "(?:[^"\\\n]|\\.)*" | '(?:[^'\n]|'')*' | \\".*?\\" | (?:\{\{.*?\}\}|[^,{}\[\n])* )"#
    );
    let (mut maps, mut open) = (Vec::new(), Vec::new());
    let mut from = text.find('{').unwrap_or(text.len());
    while let Some(part) = flow_part.captures_at(text, from) {
        let whole = part.get_match();
        from = whole.end();
        match (whole.as_str(), part.get(1).zip(part.get(2)), open.last_mut()) {
            ("{", ..) => open.push(Map { start: whole.start(), entries: Vec::new() }),
            ("}", ..) => maps.extend(open.pop().filter(|map| !map.entries.is_empty())),
            (_, Some((key, value)), Some(map)) if text[..whole.start()].trim_end().ends_with(['{', ',']) => {
                map.entries.push((key.as_str(), value.range()));
            }
            // Outside braces, quotes may have some in them.
            (_, Some(_), None) => from = text[whole.start()..].find('{').map_or(text.len(), |at| whole.start() + at),
            _ => {}
        }
    }
    maps
}

fn unquoted(line: &str) -> &str {
    let quoted = regex!(r#"^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|\\"(.*?)\\")"#);
    quoted.captures(line).map_or(line, |found| found.extract::<1>().1[0])
}
