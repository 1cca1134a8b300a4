//! What stands in place of a secret: `withheld:sha256:SALT:DIGEST`.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

const PREFIX: &str = "withheld:sha256:";
const DIGEST_BYTES: usize = 16;

pub(crate) fn is_withheld(text: &str) -> bool {
    text.starts_with(PREFIX)
}

/// Whether two strings are equal, when either may be withheld. Tokens of different salts count as different.
pub(crate) fn same(a: &str, b: &str) -> bool {
    a == b || stands_for(a, b) || stands_for(b, a)
}

fn stands_for(token: &str, plain: &str) -> bool {
    parts(token).is_some_and(|(salt, expected)| digest(salt, plain) == expected)
}

fn parts(token: &str) -> Option<(&str, &str)> {
    token.strip_prefix(PREFIX)?.split_once(':')
}

fn digest(salt: &str, plain: &str) -> String {
    HEXLOWER.encode(&Sha256::new().chain_update(salt).chain_update(":").chain_update(plain).finalize()[..DIGEST_BYTES])
}
