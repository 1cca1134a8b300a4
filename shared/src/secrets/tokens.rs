//! The token that stands for one secret.

use capi_check_schema::withheld::{MASK_START, Salt, is_withheld, tokens_in};
use data_encoding::BASE64;
use serde_json::Value;

use super::known::{Known, text_of};
use crate::sensitive::{Holds, decoded};

pub(super) struct Tokeniser<'a> {
    pub known: &'a Known,
    pub salt: Salt,
}

impl Tokeniser<'_> {
    pub fn withhold_field(&self, value: &mut Value, holds: Holds) {
        let plain = text_of(value, holds);
        let is_encoded = holds == Holds::EncodedData && value.as_str().and_then(decoded).is_some();
        *value = match value {
            _ if plain.is_empty() || is_withheld(&plain) || plain.starts_with(MASK_START) => return,
            _ if !self.known.hides(value, holds) => return,
            Value::Number(_) => self.salt.number(&plain).into(),
            _ if is_encoded => BASE64.encode(self.salt.token(&plain).as_bytes()).into(),
            _ => self.salt.token(&plain).into(),
        };
    }

    /// The token of a text. Tokens that it has already stay as they are.
    pub fn token(&self, text: &str) -> String {
        let of_plain = |plain: &str| if plain.is_empty() { String::new() } else { self.salt.token(plain) };
        let (mut withheld, mut done) = (String::new(), 0);
        for token in tokens_in(text) {
            withheld.extend([&of_plain(&text[done..token.start]), &text[token.clone()]]);
            done = token.end;
        }
        withheld + &of_plain(&text[done..])
    }
}
