//! The fields of one Cluster's objects that secrets feed, and the text that may be shown in them.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::item_name;
use capi_check_schema::withheld::tokens_in;
use serde_json::Value;

use super::pattern::Pattern;
use crate::secrets::script::Place;
use crate::secrets::tokens::Tokeniser;
use crate::sensitive::{Search, Seek, edit_json};

/// The controller sets these, whatever the patches do.
const LINKS: [&str; 5] = ["infrastructureRef", "configRef", "ownerReferences", "selector", "conditions"];
/// Defaults fill these in, and rules go by their values.
const CHOICES: [&str; 5] = ["apiVersion", "kind", "clusterName", "format", "version"];
/// The control plane adds this to the user's own feature gates, and the rules look for it.
const ADDED_GATE: &str = "ControlPlaneKubeletLocalMode";
/// A count or a port is shorter, and a checksum is not.
pub(in crate::secrets) const LONG_NUMBER_DIGITS: usize = 6;

#[derive(Default)]
pub(in crate::secrets) struct Stencil {
    pub(super) places: BTreeSet<Place>,
    /// The maps and lists in which the keys or the names of items come from a secret.
    pub(super) keyed: BTreeSet<Place>,
    /// Those of them in which the names are the user's own, and not the fields of a type.
    pub(super) freely_keyed: BTreeSet<Place>,
    /// The lines that patches write whatever the secrets are.
    pub(super) public: BTreeSet<String>,
    /// Those that the classes and their templates spell out.
    pub(super) spelt_out: Vec<Arc<BTreeSet<String>>>,
    pub(super) patterns: BTreeSet<Pattern>,
    /// The lines that patches make of the present secrets.
    pub derived: Vec<String>,
    /// Finds the variables that no class at hand describes.
    pub(super) copies: Option<Search>,
}

impl Stencil {
    pub(super) fn settle(mut self) -> Self {
        let lines = BTreeSet::from_iter(std::mem::take(&mut self.derived));
        self.derived = lines.into_iter().filter(|line| !self.is_public(line)).collect();
        self
    }

    /// What may stand as a key or an item's name, where a token does not compare with its secret.
    pub fn derived_names(&self) -> Vec<String> {
        self.derived.iter().filter(|line| !self.keyed.is_empty() && line.parse::<f64>().is_err()).cloned().collect()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.places.is_empty() && self.copies.is_none()
    }

    /// Withholds what may come from a secret in a value. `trail` has the names of the fields and items above it.
    pub fn apply(&self, trail: &mut Vec<String>, value: &mut Value, tokeniser: &Tokeniser) {
        let name = item_name(value).map(String::from);
        let field = trail.last().map_or("", String::as_str);
        match value {
            // A provider's own field of such a name may hold a text.
            Value::String(text) if LINKS.contains(&field) && self.derived.contains(text) => {
                *text = tokeniser.token(text)
            }
            _ if LINKS.contains(&field) => {}
            Value::String(text) if CHOICES.contains(&field) && !self.derived.contains(text) => {}
            Value::String(text) if self.is_fed(trail) => *text = self.text(text, tokeniser),
            Value::String(text) if trail.iter().rev().nth(1).is_some_and(|it| it == "annotations") => {
                edit_json(text, |inner| self.apply(&mut Vec::new(), inner, tokeniser));
            }
            Value::String(text) if Seek::for_field(field) == Seek::All && !trail.iter().any(|it| it == "metadata") => {
                if let Some(copies) = &self.copies
                    && let Some(withheld) = copies.substitute(text, Seek::Distinctive, &|it| tokeniser.token(it))
                {
                    *text = withheld;
                }
            }
            Value::Number(number) if self.is_fed(trail) => {
                let text = number.to_string();
                if self.derived.contains(&text) || (text.len() >= LONG_NUMBER_DIGITS && !self.is_public(&text)) {
                    *value = tokeniser.token(&text).into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(trail, item, tokeniser)),
            Value::Object(fields) => {
                for (key, mut content) in std::mem::take(fields) {
                    // `managedFields` writes a field as `f:NAME`, and an item as `k:JSON`.
                    let (prefix, bare) =
                        key.split_at(if key.starts_with("f:") || key.starts_with("k:") { 2 } else { 0 });
                    let depth = trail.len();
                    let mut shown = bare.to_owned();
                    if prefix == "k:" {
                        edit_json(&mut shown, |item| self.apply(trail, item, tokeniser));
                    } else if name.is_none() {
                        shown = self.name(trail, bare, tokeniser);
                    }
                    trail.extend(name.clone().filter(|_| key == "value").into_iter().chain([bare.to_owned()]));
                    self.apply(trail, &mut content, tokeniser);
                    trail.truncate(depth);
                    fields.insert(format!("{prefix}{shown}"), content);
                }
            }
            _ => {}
        }
    }

    /// The key or item name that follows `trail`, as it may be shown.
    pub fn name(&self, trail: &[String], name: &str, tokeniser: &Tokeniser) -> String {
        let is_here = |place: &Place| place.last() == trail.last() && leads(place, trail);
        let is_keyed = self.keyed.iter().any(is_here);
        let is_derived = || self.is_fed(trail) && self.derived.iter().any(|line| line == name);
        // Defaults and controllers add fields, which must keep their names to be compared.
        let may_be_field = name.chars().all(|c| c.is_ascii_alphabetic()) && !self.freely_keyed.iter().any(is_here);
        let is_frame = name == "." || name == ADDED_GATE || name.parse::<u16>().is_ok() || may_be_field;
        if (is_keyed && !is_frame) || is_derived() { self.text(name, tokeniser) } else { name.into() }
    }

    fn is_fed(&self, trail: &[String]) -> bool {
        self.places.iter().any(|place| leads(place, trail))
    }

    fn is_public(&self, line: &str) -> bool {
        self.public.contains(line) || self.spelt_out.iter().any(|lines| lines.contains(line))
    }

    fn text(&self, text: &str, tokeniser: &Tokeniser) -> String {
        // A plain copy gets the token of its variable, so that the two still compare.
        if tokeniser.known.credentials.contains(text) {
            return tokeniser.token(text);
        }
        let line = |whole: &str| {
            let (start, line) = (whole.len() - whole.trim_start().len(), whole.trim());
            [&whole[..start], &self.line(line, tokeniser), &whole[start + line.len()..]].concat()
        };
        text.split('\n').map(line).collect::<Vec<_>>().join("\n")
    }

    fn line(&self, line: &str, tokeniser: &Tokeniser) -> String {
        if self.is_public(line) {
            return line.into();
        }
        let fits = self.patterns.iter().filter_map(|pattern| pattern.holes(line));
        let tokens: Vec<_> = tokens_in(line).collect();
        let cuts_token = |at: usize| tokens.iter().any(|token| token.start < at && at < token.end);
        let fits = fits.filter(|holes| !holes.iter().any(|hole| cuts_token(hole.start) || cuts_token(hole.end)));
        let best = fits.min_by_key(|holes| holes.iter().map(|hole| hole.len()).sum::<usize>());
        let (mut shown, mut done) = (String::new(), 0);
        for hole in best.unwrap_or_else(|| Vec::from_iter(Some(0..line.len()))) {
            shown.extend([&line[done..hole.start], &tokeniser.token(&line[hole.clone()])]);
            done = hole.end;
        }
        shown + &line[done..]
    }
}

/// Whether the trail passes the place's names in their order.
fn leads(place: &Place, trail: &[String]) -> bool {
    let mut steps = trail.iter();
    place.iter().all(|name| steps.any(|step| step == name))
}
