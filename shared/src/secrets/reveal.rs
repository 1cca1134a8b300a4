//! Putting secrets back where one input has a token and another has the secret itself.
//!
//! Manifests checked against a snapshot then get the verdicts of a live run, whatever their patches do with a password.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use data_encoding::BASE64_NOPAD;
use serde_json::Value;

use super::known::Known;
use super::search::{Search, Seek, forms_of};
use super::token::{Salt, is_withheld, tokens_in};
use super::withhold::rewrite;
use crate::kinds;
use crate::manifest::{Manifests, Object};
use crate::request::Inputs;
use crate::snapshot::Coverage;

/// The end of a token, which no other token has.
const DIGEST_CHARACTERS: usize = 32;

pub(crate) fn reveal<'a>(inputs: &'a Inputs, known: &Known) -> Cow<'a, Inputs> {
    if known.credentials.is_empty() && known.data.is_empty() {
        return Cow::Borrowed(inputs);
    }
    let salts = salts(inputs);
    if salts.is_empty() {
        return Cow::Borrowed(inputs);
    }
    let revealer = Revealer::new(known, &salts);
    let reveal = |set: &Manifests| set.map(|object| revealer.object(object, known));
    let (files, state, base) = (reveal(&inputs.files), reveal(&inputs.state), inputs.base.as_ref().map(reveal));
    Cow::Owned(Inputs { files, state, base, now: inputs.now, cancelled: inputs.cancelled.clone() })
}

/// A snapshot names its salt, since it is too large to search. Uploaded manifests are not.
fn salts(inputs: &Inputs) -> BTreeSet<Salt> {
    let mut salts: BTreeSet<_> =
        Coverage::all_in(&inputs.state).into_iter().flatten().filter_map(|it| it.salt).collect();
    for object in inputs.files.objects() {
        let json = if object.is(kinds::SECRET) { object.json() } else { object.spec_json().unwrap_or_default().into() };
        if object.is(kinds::SECRET) || is_withheld(&json) {
            for hit in Search::default().hits(&json, Seek::All) {
                let text = hit.decoded.as_deref().unwrap_or(&json[hit.range]);
                salts.extend(tokens_in(text).filter_map(|token| Salt::of(&text[token])));
            }
        }
    }
    salts
}

struct Revealer {
    texts: HashMap<String, String>,
    numbers: HashMap<u64, Value>,
    /// Finds the objects that are worth parsing.
    traces: AhoCorasick,
}

impl Revealer {
    fn new(known: &Known, salts: &BTreeSet<Salt>) -> Self {
        let forms: BTreeSet<_> =
            known.credentials.iter().flat_map(|it| forms_of(it)).chain(known.data.clone()).collect();
        let salted = || salts.iter().flat_map(|salt| forms.iter().map(move |form| (salt, form)));
        let texts: HashMap<_, _> = salted().map(|(salt, form)| (salt.token(form), form.clone())).collect();
        let number = |(salt, form): (&Salt, &String)| Some((salt.number(form), Value::Number(form.parse().ok()?)));
        let numbers: HashMap<_, _> = salted().filter_map(number).collect();
        let traces = texts.keys().flat_map(|token| traces_of(token)).chain(numbers.keys().map(u64::to_string));
        Self { traces: AhoCorasick::new(traces).expect("inputs are far below its limits"), texts, numbers }
    }

    fn object(&self, object: &Arc<Object>, known: &Known) -> Arc<Object> {
        let json = object.json();
        let parsed = self.traces.is_match(&*json).then(|| crate::budget::parse_json::<Value>(&json).ok()).flatten();
        let Some(mut value) = parsed else { return object.clone() };
        let plain = |found: &str| self.texts.get(found).map_or(found, String::as_str).to_owned();
        rewrite("", &mut value, Seek::All, &|text, seek| Search::default().substitute(text, seek, &plain));
        known.classes.visit(&mut value, &mut |value, _| {
            if let Some(number) = value.as_u64().and_then(|stand_in| self.numbers.get(&stand_in)) {
                *value = number.clone();
            }
        });
        object.rewritten(&value)
    }
}

/// A token's digest as it is, and as it appears in base64 at each of the three alignments.
fn traces_of(token: &str) -> impl Iterator<Item = String> {
    let digest = &token[token.len() - DIGEST_CHARACTERS..];
    let encoded = (0..3).map(move |skipped| BASE64_NOPAD.encode(&digest.as_bytes()[skipped..skipped + 27]));
    encoded.chain([digest.into()])
}
