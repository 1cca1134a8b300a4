//! Whole numbers that JSON spells as `8.0` or `1e1`. kubectl sends them as integers, so no rule may see a float.

use std::ops::Range;

use super::tokens::{offset_in, tokens};

/// An object of a JSON file with those numbers spelt as integers, and the way back to the file.
#[derive(Debug)]
pub(super) struct Respelt {
    pub json: String,
    /// Offsets in `json` and in the file, from which on the two run in step.
    in_step: Vec<(usize, usize)>,
}

impl Respelt {
    /// `json` starts at `base` in its file.
    pub fn new(json: &str, base: usize) -> Self {
        let mut respelt = Self { json: String::new(), in_step: vec![(0, base)] };
        let mut copied = 0;
        for (token, integer) in tokens(json).filter_map(|token| Some((token, as_integer(token)?))) {
            capi_check_go::budget::step();
            let start = offset_in(json, token);
            respelt.json.extend([&json[copied..start], &integer.to_string()]);
            copied = start + token.len();
            respelt.in_step.push((respelt.json.len(), base + copied));
        }
        Self { json: respelt.json + &json[copied..], ..respelt }
    }

    /// The bytes of the file behind a token or a value.
    pub fn span_of(&self, range: Range<usize>) -> Range<usize> {
        let in_file = |offset: usize| {
            let (here, there) = self.in_step[self.in_step.partition_point(|&(here, _)| here <= offset) - 1];
            there + offset - here
        };
        in_file(range.start)..in_file(range.end)
    }
}

/// The value of a token that spells a whole number as a float.
pub(super) fn as_integer(token: &str) -> Option<i64> {
    let is_number = matches!(token.as_bytes()[0], b'-' | b'0'..=b'9');
    if !is_number || !(token.contains(['.', 'e', 'E']) || token == "-0") {
        return None;
    }
    // Go writes the shortest digits that give the float back, as Rust does.
    token.parse::<f64>().ok()?.to_string().parse().ok()
}
