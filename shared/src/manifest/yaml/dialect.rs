//! Text that Go's YAML 1.1 parser and our YAML 1.2 parser read differently. It is refused, never guessed at.

use granit_parser::{Event, ScalarStyle};

const OLD_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// The offset of the first character that only YAML 1.1 takes for a line break, and what to say about it.
pub(super) fn unusual_line_break(text: &str) -> Option<(usize, String)> {
    // In UTF-8 they start with one of these bytes, and few other characters of a manifest do.
    memchr::memchr2_iter(0xC2, 0xE2, text.as_bytes()).find_map(|offset| {
        let code = u32::from(text[offset..].chars().next().filter(|found| OLD_LINE_BREAKS.contains(found))?);
        Some((offset, format!("kubectl takes U+{code:04X} for a line break: remove it, or write \"\\u{code:04X}\"")))
    })
}

/// `after` is the text that follows the event.
pub(super) fn misreading(event: &Event, after: &str) -> Option<&'static str> {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    match (event, after.as_bytes()) {
        (Event::Anchor { name, .. }, _) if !is_name(name) => {
            Some("kubectl allows only letters, digits, `-` and `_` in the name of an anchor")
        }
        (Event::Scalar { style: ScalarStyle::Plain { .. }, .. }, [b':', b',' | b'[' | b']' | b'{' | b'}', ..]) => {
            Some("kubectl takes the `:` for a part of this word: put the word in quotes, or a space after the `:`")
        }
        _ => None,
    }
}
