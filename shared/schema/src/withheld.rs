//! What stands in place of a secret: `withheld:sha256:SALT:DIGEST`.

use std::ops::Range;
use std::sync::LazyLock;

use data_encoding::HEXLOWER;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// What a report shows in place of a secret.
pub const MASK: &str = "(withheld)";
pub const CHANGED_MASK: &str = "(withheld, changed)";
/// What both start with.
pub const MASK_START: &str = "(withheld";

const PREFIX: &str = "withheld:sha256:";
const DIGEST_BYTES: usize = 16;
/// How many ends are tried for a secret in the middle of a text.
const MAX_GUESSES: usize = 64;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("{PREFIX}[0-9a-f]+:[0-9a-f]{{{}}}", 2 * DIGEST_BYTES)).expect("it is valid"));

/// Makes the digests of one snapshot or upload differ from those of every other. It is not itself secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Salt(String);

impl Salt {
    /// From a random number.
    pub fn new(random: u64) -> Self {
        Self(format!("{random:016x}"))
    }

    /// For tokens that only tell equal secrets from different ones, and are masked before the report leaves.
    pub fn for_masks() -> Self {
        Self::new(0)
    }

    pub fn of(token: &str) -> Option<Self> {
        Some(Self(token.strip_prefix(PREFIX)?.split_once(':')?.0.into()))
    }

    pub fn token(&self, plain: &str) -> String {
        capi_check_go::budget::step();
        format!("{PREFIX}{}:{}", self.0, HEXLOWER.encode(&self.digest(plain)[..DIGEST_BYTES]))
    }

    /// What stands for a number, which must stay one for its schema to judge it alike.
    pub fn number(&self, plain: &str) -> u64 {
        self.digest(plain)[..6].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
    }

    fn digest(&self, plain: &str) -> [u8; 32] {
        Sha256::new().chain_update(&self.0).chain_update(":").chain_update(plain).finalize().into()
    }
}

/// Whether the text, or a part of it, is withheld.
pub fn is_withheld(text: &str) -> bool {
    text.contains(PREFIX)
}

/// Whether a whole token is in the text, and not just its start.
pub fn has_token(text: &str) -> bool {
    tokens_in(text).next().is_some()
}

pub fn holds_withheld(value: &Value) -> bool {
    match value {
        Value::String(text) => is_withheld(text),
        Value::Array(items) => items.iter().any(holds_withheld),
        Value::Object(fields) => fields.values().any(holds_withheld),
        _ => false,
    }
}

pub fn tokens_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    is_withheld(text).then(|| TOKEN.find_iter(text)).into_iter().flatten().map(|token| token.range())
}

/// Whether two strings are equal, when either may hold tokens. Tokens of different salts count as different.
pub fn same<'a>(mut a: &'a str, mut b: &'a str) -> bool {
    while a != b {
        let rests = match (tokens_in(a).next(), tokens_in(b).next()) {
            (Some(first), Some(second)) if second.start < first.start => past_token(b, second, a),
            (Some(token), _) => past_token(a, token, b),
            (None, Some(token)) => past_token(b, token, a),
            (None, None) => None,
        };
        let Some(rests) = rests else { return false };
        (a, b) = rests;
    }
    true
}

/// What follows a token in `text`, and what follows the same token or its secret in `other`.
fn past_token<'a>(text: &'a str, token: Range<usize>, other: &'a str) -> Option<(&'a str, &'a str)> {
    let other = other.strip_prefix(&text[..token.start])?;
    let (rest, token) = (&text[token.end..], &text[token]);
    if let Some(other) = other.strip_prefix(token) {
        return Some((rest, other));
    }
    let salt = Salt::of(token)?;
    let literal = &rest[..tokens_in(rest).next().map_or(rest.len(), |next| next.start)];
    let inner_ends = other.match_indices(literal).map(|(end, _)| end).take(MAX_GUESSES);
    let mut ends = other.strip_suffix(rest).map(str::len).into_iter().chain(inner_ends);
    ends.find(|&end| salt.token(&other[..end]) == token).map(|end| (rest, &other[end..]))
}
