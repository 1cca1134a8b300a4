//! A quick walk over JSON text that is known to be well formed.

/// The keys, strings, numbers, words and brackets of `json`, as slices of it.
pub(super) fn tokens(json: &str) -> impl Iterator<Item = &str> {
    let bytes = json.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while matches!(bytes.get(at)?, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') {
            at += 1;
        }
        let start = at;
        at += 1;
        match bytes[start] {
            b'{' | b'}' | b'[' | b']' => {}
            b'"' => {
                while *bytes.get(at)? != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
            }
            _ => {
                while matches!(bytes.get(at), Some(b'0'..=b'9' | b'a'..=b'z' | b'E' | b'+' | b'-' | b'.')) {
                    at += 1;
                }
            }
        }
        json.get(start..at)
    })
}

/// Where a slice of `json` starts in it.
pub(super) fn offset_in(json: &str, token: &str) -> usize {
    token.as_ptr().addr() - json.as_ptr().addr()
}

/// serde_json parses no more than 127 levels.
pub(super) const SAFE_DEPTH: usize = 120;
/// A number with no exponent needs over 300 digits to be too large for a float.
pub(super) const SAFE_DIGITS: usize = 300;

/// Follows the tokens of well-formed JSON, to tell whether it is sure to parse.
#[derive(Clone, Copy, Default)]
pub(super) struct Headroom {
    depth: usize,
    is_short: bool,
}

impl Headroom {
    pub fn of<'a>(tokens: impl Iterator<Item = &'a str>) -> Self {
        let mut headroom = Self::default();
        tokens.for_each(|token| headroom.see(token));
        headroom
    }

    pub fn see(&mut self, token: &str) {
        match token.as_bytes()[0] {
            b'{' | b'[' => {
                self.depth += 1;
                self.is_short |= self.depth > SAFE_DEPTH;
            }
            b'}' | b']' => self.depth -= 1,
            b'-' | b'0'..=b'9' => self.is_short |= token.len() > SAFE_DIGITS || token.contains(['e', 'E']),
            _ => {}
        }
    }

    /// Half of a surrogate pair does not parse either.
    pub fn may_run_out(self, json: &str) -> bool {
        self.is_short || json.contains("\\ud") || json.contains("\\uD")
    }
}
