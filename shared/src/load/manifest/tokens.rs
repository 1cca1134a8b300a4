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
