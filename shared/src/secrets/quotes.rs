//! Which lines of the user's files a report may quote.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use parking_lot::Mutex;
use rayon::prelude::*;
use regex::regex;
use serde_json::Value;

use super::known::Known;
use crate::base::json::Json;
use crate::load::manifest::Object;
use crate::report::codes::input::DUPLICATE_KEY;
use crate::report::codes::variables::UNKNOWN_FIELD;
use crate::report::{Part, Report, Source};
use crate::sensitive::{Search, Seek, rewrite, status_messages};

pub(super) struct Quotes<'a> {
    known: &'a Known,
    search: &'a Search,
    /// The column of the first key on a line that is misspelt or repeated, so that its value may be anything.
    stray_keys: HashMap<(String, usize), usize>,
    /// The lines that hold the value of a secret field, by file.
    secret_lines: HashMap<&'a str, HashSet<usize>>,
}

impl<'a> Quotes<'a> {
    /// Works out the lines of the objects that the report points into.
    pub fn new(known: &'a Known, search: &'a Search, report: &mut Report) -> Self {
        let mut stray_keys = HashMap::new();
        let strays = report.findings.iter().filter(|it| [UNKNOWN_FIELD.name, DUPLICATE_KEY.name].contains(&&*it.code));
        // A repeated key points at its twin too.
        let twins = strays.clone().filter(|it| it.code == DUPLICATE_KEY.name).flat_map(|it| &it.related);
        for source in strays.filter_map(|it| it.source.as_ref()).chain(twins.map(|it| &it.source)) {
            let first = stray_keys.entry((source.file.clone(), source.line)).or_insert(source.column);
            *first = source.column.min(*first);
        }
        let quotes = Self { known, search, stray_keys, secret_lines: HashMap::new() };
        let quoted = Mutex::<HashMap<_, BTreeSet<_>>>::default();
        report.visit(&|part| {
            if let Part::Source(Some(Source { file, line, snippet: Some(_), .. })) = part {
                quoted.lock().entry(file.clone()).or_default().insert(*line);
            }
        });
        let quoted = quoted.into_inner();
        let placed = |object: &'a Arc<Object>| {
            Some((quoted.get(object.file_name())?, object.locate(&FieldPath::root())?.line, &**object))
        };
        let placed: Vec<_> = known.objects.par_iter().filter_map(placed).collect();
        let is_quoted = |at: &usize| {
            let (lines, start, object) = placed[*at];
            let next = placed.get(at + 1).filter(|next| next.2.file_name() == object.file_name() && next.1 > start);
            lines.range(start..=next.map_or(usize::MAX, |next| next.1)).next().is_some()
        };
        let objects = (0..placed.len()).into_par_iter().filter(is_quoted).map(|at| placed[at].2);
        let lines: Vec<_> = objects.map(|object| (object.file_name(), quotes.lines_in(object))).collect();
        let mut secret_lines: HashMap<_, HashSet<_>> = HashMap::new();
        lines.into_iter().for_each(|(file, lines)| secret_lines.entry(file).or_default().extend(lines));
        Self { secret_lines, ..quotes }
    }

    /// A line with a secret is left out whole: YAML has too many ways to write a value to cut just that out.
    pub fn censor(&self, source: &mut Source) {
        let Some(snippet) = &mut source.snippet else { return };
        let is_secret = self.secret_lines.get(&*source.file).is_some_and(|lines| lines.contains(&source.line));
        let stray = self.stray_keys.get(&(source.file.clone(), source.line)).and_then(|it| key_at(&snippet.text, *it));
        // What is left of the line is then only the key.
        let is_cut_out =
            stray.as_ref().is_some_and(|key| snippet.text[..key.start].trim_matches([' ', '-']).is_empty());
        if (is_secret && !is_cut_out) || !self.search.hits(&snippet.text, Seek::Source).is_empty() {
            source.snippet = None;
        } else if let Some(Range { end, .. }) = stray {
            snippet.text.truncate(end);
            snippet.length = snippet.length.min((snippet.text.chars().count() + 1).saturating_sub(source.column));
            source.snippet.take_if(|snippet| snippet.length == 0);
        }
    }

    fn lines_in(&self, object: &Object) -> Vec<usize> {
        let mut original = object.parse();
        let placed = self.known.classes.placed_as_secrets(object, &mut original);
        let mut erased = self.known.erased(&original);
        status_messages::withhold_values(&mut erased);
        // What makes a default secret may be in a Cluster.
        if let Some(definitions) = erased.at_mut("spec.variables") {
            rewrite("", definitions, Seek::All, &|text, seek| self.search.replace(text, seek, |_, _| String::new()));
        }
        rewrite("", &mut erased, Seek::All, &|text, seek| {
            // The search of a line passes over a weak password, so the values that a patch makes secret are found here.
            if placed.iter().any(|secret| text.contains(secret)) {
                return Some(String::new());
            }
            // A text on one line of the file may have several of its own, or be secret by the field beside it.
            Search::default().replace(text, seek, |_, _| String::new())
        });
        let paths = differing_leaves(FieldPath::root(), &original, &erased);
        // A key whose text starts on the next line.
        let block_head = regex!(r"^[ -]*[[:word:]]+: *[|>][+-]?$");
        let opens_block = |it: &Source| it.snippet.as_ref().is_some_and(|it| block_head.is_match(&it.text));
        paths.iter().filter_map(|path| object.locate(path)).filter(|it| !opens_block(it)).map(|it| it.line).collect()
    }
}

/// Where the key in this column lies with its colon, if a value follows it.
fn key_at(line: &str, column: usize) -> Option<Range<usize>> {
    let start = line.char_indices().nth(column.saturating_sub(1)).map_or(0, |(at, _)| at);
    // A key with its colon, and a value that is more than a switch or a small number.
    let key_and_value = regex!(r"^([^:]*:)(?: *(?:true|false|[0-9]{1,3})? *,?$|(.*))");
    let found = key_and_value.captures(&line[start..]).filter(|found| found.get(2).is_some())?;
    Some(start..start + found[1].len())
}

pub(super) fn differing_leaves(path: FieldPath, a: &Value, b: &Value) -> Vec<FieldPath> {
    match a {
        _ if a == b => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, a)| differing_leaves(path.field(name), a, &b[name])).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, a)| differing_leaves(path.index(at), a, &b[at])).collect()
        }
        _ => vec![path],
    }
}
