//! One pass that reads the header of an object as API servers write it, and shows that nothing is wrong with its text.
//!
//! It gives up at anything else, and says nothing of the cause. The general reader then has the word.

use super::header::{Header, Metadata};
use super::tokens::{SAFE_DEPTH, SAFE_DIGITS};

/// Each key is compared with all before it, so a larger mapping is left to the general reader.
const MAX_KEYS: usize = 64;

/// The header of the object that `text` starts with, and its length. It is sure to parse, and has no float and no
/// repeated key.
pub(super) fn first_object(text: &str) -> Option<(Header<'_>, usize)> {
    let mut scan = Scan { text, at: 0, depth: 0, keys: Vec::with_capacity(MAX_KEYS), minds_repeats: true };
    let mut header = Header { is_plain: true, ..Header::default() };
    scan.mapping(|scan, token| {
        let key = &token[1..token.len() - 1];
        match key {
            "items" => return None,
            "metadata" => header.metadata = Some(scan.metadata()?),
            _ => header.note(key, scan.text_of_value()?),
        }
        header.keys.push((key.into(), token));
        Some(())
    })?;
    Some((header, scan.at))
}

struct Scan<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// Those of the open mappings.
    keys: Vec<&'a str>,
    /// Nobody writes `managedFields` by hand, and they are half of a state.
    minds_repeats: bool,
}

impl<'a> Scan<'a> {
    fn metadata(&mut self) -> Option<Metadata<'a>> {
        let mut metadata = Metadata::default();
        self.mapping(|scan, token| {
            let key = &token[1..token.len() - 1];
            scan.minds_repeats = key != "managedFields";
            metadata.note(key, scan.text_of_value()?);
            scan.minds_repeats = true;
            Some(())
        })?;
        Some(metadata)
    }

    /// The inner `None` stands for null.
    fn text_of_value(&mut self) -> Option<Option<&'a str>> {
        self.peek()?;
        let start = self.at;
        self.value()?;
        Some(Some(&self.text[start..self.at]).filter(|text| *text != "null"))
    }

    fn value(&mut self) -> Option<()> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'{' => self.mapping(|scan, _| scan.value()),
            b'[' => self.collection(b'[', b']', Self::value),
            b'0'..=b'9' => self.whole_number(),
            _ => {
                let rest = &self.text[self.at..];
                self.at += ["true", "false", "null"].into_iter().find(|word| rest.starts_with(word))?.len();
                Some(())
            }
        }
    }

    /// `value` gets each key with its quotes, and reads what belongs to it.
    fn mapping(&mut self, mut value: impl FnMut(&mut Self, &'a str) -> Option<()>) -> Option<()> {
        let first_key = self.keys.len();
        self.collection(b'{', b'}', |scan| {
            let (token, has_escape) = scan.string()?;
            if scan.minds_repeats {
                let earlier = &scan.keys[first_key..];
                if has_escape || earlier.len() == MAX_KEYS || earlier.contains(&token) {
                    return None;
                }
                scan.keys.push(token);
            }
            scan.take(b':')?;
            value(scan, token)
        })?;
        self.keys.truncate(first_key);
        Some(())
    }

    fn collection(&mut self, open: u8, close: u8, mut part: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.take(open)?;
        if self.depth == SAFE_DEPTH {
            return None;
        }
        if self.peek()? != close {
            capi_check_go::budget::step();
            self.depth += 1;
            part(self)?;
            while self.take(b',').is_some() {
                part(self)?;
            }
            self.depth -= 1;
        }
        self.take(close)
    }

    /// With its quotes, and whether it has an escape.
    #[inline]
    fn string(&mut self) -> Option<(&'a str, bool)> {
        self.take(b'"')?;
        let (start, mut has_escape) = (self.at - 1, false);
        loop {
            self.at += ordinary_bytes(self.rest());
            self.at += match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                // Half of a surrogate pair does not parse.
                [b'\\', b'u', b'd' | b'D', ..] => return None,
                [b'\\', b'u', digits @ ..] if digits.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return None,
            };
            has_escape = true;
        }
        self.at += 1;
        Some((&self.text[start..self.at], has_escape))
    }

    /// Its caller gives up at a fraction or an exponent, as at anything else that is no comma or bracket.
    fn whole_number(&mut self) -> Option<()> {
        let rest = self.rest();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += digits;
        (digits <= SAFE_DIGITS && (digits == 1 || rest[0] != b'0')).then_some(())
    }

    #[inline]
    fn take(&mut self, sign: u8) -> Option<()> {
        (self.peek()? == sign).then(|| self.at += 1)
    }

    /// Passes over white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }
}

/// How many bytes come before a quote, a backslash or a control character. It looks at eight at a time.
#[inline]
fn ordinary_bytes(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // The lowest bit that is set marks the first byte that is below the limit.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, sign: u8| below(word ^ (ONES * u64::from(sign)), 1);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let marks = equal(word, b'"') | equal(word, b'\\') | below(word, b' ');
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::*;

    fn object() -> Value {
        let managers = json!([{"fieldsV1": {"k:{\"a\":1}": {}}}]);
        let metadata = json!({"name": "é", "namespace": null, "labels": {"a": "b"}, "managedFields": managers});
        let spec = json!({"list": [0, 120, true, false, null, [], {}], "text": "more than a word: \"\\\n\u{1}é"});
        json!({"apiVersion": "v1", "kind": "A", "metadata": metadata, "spec": spec, "status": null})
    }

    #[test]
    fn it_gives_what_the_general_reader_gives_or_nothing() {
        let mut strays =
            vec!["", ",", ":", "]", "[", "{", "}", "\"", " ", "\n", "\u{c}", "\u{1f}", "0", "-", ".", "e1"];
        strays.extend(["\\", "\\u", "\\u12", "\\ud800", "\\x", "true", "nul", "é", "\"a\":1,", "1,"]);
        let mut random = Rng::with_seed(1);
        let mut read = 0;
        for _ in 0..20_000 {
            let mut text = if random.bool() { format!("{:#}", object()) } else { object().to_string() };
            let at = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.ceil_char_boundary(at + random.usize(..3));
            text.replace_range(at..end, random.choice(&strays).unwrap());
            let Some((header, length)) = first_object(&text) else { continue };
            let json = &text[..length];
            assert!(serde_json::from_str::<Value>(json).is_ok(), "{json}");
            assert_eq!(header, Header { is_plain: true, ..serde_json::from_str(json).unwrap() }, "{json}");
            read += 1;
        }
        assert!(read > 2000, "{read}");
    }

    #[test]
    fn it_gives_up_at_what_needs_a_warning_or_another_spelling() {
        let (deep, long) = ("[".repeat(128) + &"]".repeat(128), "9".repeat(310));
        let repeats = [r#"{"a":1,"b":{"c":1},"a":2}"#, r#"{"a":1,"\u0061":2}"#, r#"1,"spec":2"#];
        for odd in [&deep, &long, "1.0", "1e1", "-0", r#""\udc00""#].into_iter().chain(repeats) {
            assert!(first_object(&format!(r#"{{"spec":{odd}}}"#)).is_none(), "{odd}");
        }
        assert!(first_object(r#"{"metadata":{"managedFields":[],"name":"a","name":"b"}}"#).is_none());
        assert!(first_object(r#"{"spec":[{"a":{"a":1}},{"a":1}],"a":1}"#).is_some());
    }
}
