//! Putting secrets back where one input has a token and another has the secret itself.
//!
//! Manifests checked against a snapshot then get the verdicts of a live run, whatever their patches do with a password.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use capi_check_schema::withheld::{Salt, is_withheld, tokens_in};
use data_encoding::BASE64_NOPAD;
use rayon::prelude::*;
use serde_json::Value;

use super::derived::stencils;
use super::known::{Known, is_machinery, text_of};
use crate::admit::variables::entries_of;
use crate::base::json::Json;
use crate::base::kinds;
use crate::load::coverage::Coverage;
use crate::load::manifest::{Manifests, Object};
use crate::load::request::Inputs;
use crate::sensitive::{Holds, Search, Seek, automaton_of, forms_of, rewrite, shaped_in, visit_all};

/// The end of a token, which no other token has.
const DIGEST_CHARACTERS: usize = 32;

pub(super) fn reveal<'a>(inputs: &'a Inputs, known: &Known, salts: &BTreeSet<Salt>) -> Cow<'a, Inputs> {
    let secrets = if salts.is_empty() { BTreeSet::new() } else { candidates(inputs, known) };
    if secrets.is_empty() {
        return Cow::Borrowed(inputs);
    }
    let revealer = Revealer::new(&secrets, salts);
    let reveal = |set: &Manifests| set.map(|object| revealer.object(object, known));
    let (files, state, base) = (reveal(&inputs.files), reveal(&inputs.state), inputs.base.as_ref().map(reveal));
    Cow::Owned(Inputs {
        files,
        deleted: reveal(&inputs.deleted),
        state,
        base,
        previous: inputs.previous.as_ref().map(reveal),
        rendered: inputs.rendered,
        secrets: inputs.secrets.clone(),
        compiled: inputs.compiled.clone(),
        answers: inputs.answers.clone(),
        now: inputs.now,
    })
}

/// Every text that the inputs have in the clear, and that a snapshot or an upload may have withheld.
fn candidates(inputs: &Inputs, known: &Known) -> BTreeSet<String> {
    let is_snapshot =
        inputs.state.objects().iter().any(|object| object.is(kinds::SNAPSHOT) && object.spec().has("salt"));
    let sets = [&inputs.files, &inputs.deleted]
        .into_iter()
        .chain(&inputs.base)
        .chain(&inputs.previous)
        .chain(Some(&inputs.state).filter(|_| !is_snapshot));
    let objects: Vec<_> = sets.flat_map(Manifests::objects).filter(|object| !is_machinery(object)).collect();
    let is_keeper = |object: &Arc<Object>| object.is(kinds::CLUSTER) && object.spec_json().is_some_and(is_withheld);
    let has_withheld_variables = known.objects.iter().any(is_keeper);
    let in_objects = objects.par_iter().flat_map_iter(|object| {
        let mut value = object.parse();
        let mut texts = shaped_in(&mut value);
        let note = &mut |value: &mut Value, holds| texts.push(text_of(value, holds));
        known.classes.visit(&mut value, note);
        // Without their class, any of them was withheld.
        if has_withheld_variables {
            entries_of(&mut value, &mut |entry| visit_all(entry, Holds::Unsure, note));
        }
        texts
    });
    let mut texts: BTreeSet<_> = in_objects.collect();
    let given: BTreeSet<_> = objects.iter().filter(|it| it.is(kinds::CLUSTER)).map(|it| it.name()).collect();
    texts.extend(stencils(known, |name| given.contains(name)).iter().flat_map(|(.., it)| it.derived_names()));
    texts.extend(known.credentials.iter().flat_map(|it| forms_of(it)));
    texts.retain(|text| !text.is_empty() && !is_withheld(text));
    texts
}

/// A snapshot names its salt, since it is too large to search. Uploaded manifests are not.
pub(super) fn salts(inputs: &Inputs) -> BTreeSet<Salt> {
    let mut salts: BTreeSet<_> =
        Coverage::all_in(&inputs.state).into_iter().flatten().filter_map(|it| it.salt).collect();
    for object in inputs
        .files
        .objects()
        .iter()
        .chain(inputs.deleted.objects())
        .chain(inputs.previous.iter().flat_map(Manifests::objects))
    {
        let json = if object.is(kinds::SECRET) { object.json() } else { object.spec_json().unwrap_or_default().into() };
        if object.is(kinds::SECRET) || is_withheld(&json) {
            for hit in Search::default().hits(&json, Seek::Tokens) {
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
    fn new(forms: &BTreeSet<String>, salts: &BTreeSet<Salt>) -> Self {
        let salted = || salts.iter().flat_map(|salt| forms.iter().map(move |form| (salt, form)));
        let texts: HashMap<_, _> = salted().map(|(salt, form)| (salt.token(form), form.clone())).collect();
        let number = |(salt, form): (&Salt, &String)| Some((salt.number(form), Value::Number(form.parse().ok()?)));
        let numbers: HashMap<_, _> = salted().filter_map(number).collect();
        let traces = texts.keys().flat_map(|token| traces_of(token)).chain(numbers.keys().map(u64::to_string));
        Self { traces: automaton_of(&Vec::from_iter(traces)), texts, numbers }
    }

    fn object(&self, object: &Arc<Object>, known: &Known) -> Arc<Object> {
        let json = object.json();
        if !self.traces.is_match(&*json) {
            return object.clone();
        }
        let Ok(mut value) = capi_check_go::budget::parse_json::<Value>(&json) else { return object.clone() };
        let plain = |found: &str| self.texts.get(found).map_or(found, String::as_str).to_owned();
        rewrite("", &mut value, Seek::Tokens, &|text, seek| Search::default().substitute(text, seek, &plain));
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
