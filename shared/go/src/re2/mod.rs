//! Go's regular expressions, run by the regex crate.
//!
//! The two syntaxes look alike but differ in meaning, so a pattern is read by Go's grammar and written out again in a
//! form that has only one reading: every literal escaped, and every flag applied to single atoms. Untranslated,
//! `\d`, `\w` and `\s` would match beyond ASCII, and `\Q..\E` and a literal `{,2}` would be misread.

#[cfg(test)]
mod tests;

use regex::{Regex, RegexBuilder};

const MAX_PATTERN_BYTES: usize = 16 * 1024;
const MAX_COMPILED_BYTES: usize = 32 * 1024 * 1024;
const MAX_NESTING: usize = 50;
/// Go's bound on a count, and on the product of nested counts.
const MAX_REPEAT: u32 = 1000;
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";
const ANYTHING: &str = r"[\x00-\x{10FFFF}]";
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

/// Why a pattern does not compile, as a clause such as "a group is not closed".
#[derive(Clone, Debug, derive_more::Display, derive_more::From)]
pub enum Refusal {
    /// Go refuses it too.
    #[from(&str, String)]
    Invalid(String),
    /// It is past one of our limits.
    Limit(String),
}

/// Compiles `pattern` as Go's `regexp.Compile` would.
pub fn compile(pattern: &str) -> Result<Regex, Refusal> {
    crate::budget::step();
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(Refusal::Limit(format!("the pattern is longer than the limit of {MAX_PATTERN_BYTES} bytes")));
    }
    let translated = Reader { rest: pattern }.alternatives(Flags::default(), 0)?;
    RegexBuilder::new(&translated.text)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|_| Refusal::Limit("the pattern is too large or too deeply nested".into()))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
    lazy: bool,
}

/// A translated part of the pattern.
struct Piece {
    text: String,
    /// The largest product of nested counts inside it.
    copies: u32,
    is_repeated: bool,
}

struct Repeat {
    min: u32,
    max: Option<u32>,
}

struct Reader<'a> {
    rest: &'a str,
}

impl Piece {
    fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), copies: 1, is_repeated: false }
    }

    fn class(class: &str, flags: Flags) -> Self {
        if flags.ignore_case { Self::atom(format!("(?i:{class})")) } else { Self::atom(class) }
    }

    fn literal(code: u32, flags: Flags) -> Self {
        Self::class(&class_range(code, code), flags)
    }

    fn repeat(&mut self, Repeat { min, max }: Repeat, lazy: bool) -> Result<(), Refusal> {
        self.copies = if max == Some(0) { 1 } else { self.copies.saturating_mul(max.unwrap_or(min).max(1)) };
        if self.copies > MAX_REPEAT {
            return Err(format!("something is repeated more than {MAX_REPEAT} times").into());
        }
        if max.is_some_and(|max| max < min) {
            return Err("a repeat count runs backwards".into());
        }
        if self.is_repeated {
            self.text = format!("(?:{})", self.text);
        }
        let max = max.map(|max| max.to_string()).unwrap_or_default();
        self.text += &format!("{{{min},{max}}}{}", if lazy { "?" } else { "" });
        self.is_repeated = true;
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Reads to the end of the group, or of the pattern at depth 0.
    fn alternatives(&mut self, mut flags: Flags, depth: usize) -> Result<Piece, Refusal> {
        if depth > MAX_NESTING {
            return Err(Refusal::Limit(format!("groups are nested deeper than the limit of {MAX_NESTING}")));
        }
        let mut pieces: Vec<Piece> = Vec::new();
        let mut branch_start = 0;
        let mut follows_repeat = false;
        loop {
            if let Some(repeat) = self.repeat() {
                if follows_repeat {
                    return Err("one repeat operator follows another".into());
                }
                let piece = pieces[branch_start..].last_mut().ok_or("a repeat operator has nothing to repeat")?;
                piece.repeat(repeat, self.eat("?") != flags.lazy)?;
                follows_repeat = true;
                continue;
            }
            follows_repeat = false;
            match self.next() {
                None if depth > 0 => return Err("a group is not closed".into()),
                Some(')') if depth == 0 => return Err("a closing parenthesis has no group".into()),
                None | Some(')') => break,
                Some('|') => {
                    pieces.push(Piece::atom("|"));
                    branch_start = pieces.len();
                }
                Some('(') => pieces.extend(self.group(&mut flags, depth)?),
                Some('\\') if self.eat("Q") => {
                    let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                    pieces.extend(quoted.chars().map(|literal| Piece::literal(literal.into(), flags)));
                }
                Some(first) => pieces.push(self.atom(first, flags)?),
            }
        }
        let copies = pieces.iter().map(|piece| piece.copies).max().unwrap_or(1);
        Ok(Piece { text: pieces.into_iter().map(|piece| piece.text).collect(), copies, is_repeated: false })
    }

    fn repeat(&mut self) -> Option<Repeat> {
        for (operator, min, max) in [("*", 0, None), ("+", 1, None), ("?", 0, Some(1))] {
            if self.eat(operator) {
                return Some(Repeat { min, max });
            }
        }
        // A brace that starts no well-formed count is a literal.
        let mut ahead = Reader { rest: self.rest.strip_prefix('{')? };
        let min = ahead.count()?;
        let max = if ahead.eat(",") { ahead.count() } else { Some(min) };
        self.rest = ahead.rest.strip_prefix('}')?;
        Some(Repeat { min, max })
    }

    fn count(&mut self) -> Option<u32> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        if digits.is_empty() || (digits.len() > 1 && digits.starts_with('0')) {
            return None;
        }
        self.rest = rest;
        Some(digits.parse().unwrap_or(u32::MAX))
    }

    /// Reads what follows `(`. A bare `(?i)` changes `flags` and is no piece.
    fn group(&mut self, flags: &mut Flags, depth: usize) -> Result<Option<Piece>, Refusal> {
        let mut inner = *flags;
        let opening = if ["?=", "?!", "?<=", "?<!"].iter().any(|look| self.rest.starts_with(look)) {
            return Err("Go has no look-ahead or look-behind".into());
        } else if self.eat("?P<") || self.eat("?<") {
            self.named_opening()?
        } else if self.eat("?") {
            self.flags(&mut inner)?;
            if self.next() == Some(')') {
                *flags = inner;
                return Ok(None);
            }
            "(?:".to_owned()
        } else {
            "(".to_owned()
        };
        let body = self.alternatives(inner, depth + 1)?;
        Ok(Some(Piece { text: format!("{opening}{})", body.text), ..body }))
    }

    fn named_opening(&mut self) -> Result<String, Refusal> {
        let is_word = |name: &&str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let name = self.until(">").filter(is_word).ok_or("a group's name must be letters, digits or underscores")?;
        // Go allows a leading digit and a repeated name. The regex crate does not, so such a group keeps only its number.
        let is_usable = !name.starts_with(|c: char| c.is_ascii_digit()) && !self.rest.contains(&format!("<{name}>"));
        Ok(if is_usable { format!("(?P<{name}>") } else { "(".to_owned() })
    }

    /// Reads up to, and not including, the `:` or `)`.
    fn flags(&mut self, flags: &mut Flags) -> Result<(), Refusal> {
        let unsupported = || Refusal::from("Go knows only the flags i, m, s and U after `(?`");
        let (letters, rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or_else(unsupported)?);
        if letters.ends_with('-') {
            return Err(unsupported());
        }
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        for (letter, setting) in
            on.chars().map(|letter| (letter, true)).chain(off.chars().map(|letter| (letter, false)))
        {
            match letter {
                'i' => flags.ignore_case = setting,
                'm' => flags.multi_line = setting,
                's' => flags.dot_matches_newline = setting,
                'U' => flags.lazy = setting,
                _ => return Err(unsupported()),
            }
        }
        self.rest = rest;
        Ok(())
    }

    fn atom(&mut self, first: char, flags: Flags) -> Result<Piece, Refusal> {
        Ok(match first {
            '^' => Piece::atom(if flags.multi_line { "(?m:^)" } else { r"\A" }),
            '$' => Piece::atom(if flags.multi_line { "(?m:$)" } else { r"\z" }),
            '.' => Piece::atom(if flags.dot_matches_newline { ANYTHING } else { "." }),
            '[' => Piece::class(&self.bracketed_class()?, flags),
            '\\' if self.eat("A") => Piece::atom(r"\A"),
            '\\' if self.eat("z") => Piece::atom(r"\z"),
            '\\' if self.eat("b") => Piece::atom(r"(?-u:\b)"),
            '\\' if self.eat("B") => Piece::atom(r"(?-u:\B)"),
            '\\' => match self.escaped_class()? {
                Some(class) => Piece::class(&class, flags),
                None => Piece::literal(self.escaped_character()?, flags),
            },
            literal => Piece::literal(literal.into(), flags),
        })
    }

    /// Reads what follows `[`.
    fn bracketed_class(&mut self) -> Result<String, Refusal> {
        let negation = if self.eat("^") { "^" } else { "" };
        let mut members = self.class_member()?;
        while !self.eat("]") {
            members += &self.class_member()?;
        }
        Ok(format!("[{negation}{members}]"))
    }

    fn class_member(&mut self) -> Result<String, Refusal> {
        let start = self.rest;
        if self.eat("[:")
            && let Some(name) = self.until(":]")
        {
            let is_known = POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name));
            return if is_known { Ok(format!("[[:{name}:]]")) } else { Err("a `[:name:]` class is unknown".into()) };
        }
        self.rest = start;
        if self.eat("\\")
            && let Some(class) = self.escaped_class()?
        {
            return Ok(class);
        }
        self.rest = start;
        let low = self.class_character()?;
        let high = if !self.rest.starts_with("-]") && self.eat("-") { self.class_character()? } else { low };
        if high < low {
            return Err("a range in a character class runs backwards".into());
        }
        Ok(class_range(low, high))
    }

    fn class_character(&mut self) -> Result<u32, Refusal> {
        match self.next().ok_or("a character class is not closed")? {
            '\\' => self.escaped_character(),
            literal => Ok(literal.into()),
        }
    }

    /// Reads what follows a backslash, if that stands for a class.
    fn escaped_class(&mut self) -> Result<Option<String>, Refusal> {
        let Some(letter) = self.rest.chars().next().filter(|letter| "dDsSwWpP".contains(*letter)) else {
            return Ok(None);
        };
        self.next();
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\x0C\r\x20".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name =
                    if self.eat("{") { self.until("}").map(String::from) } else { self.next().map(String::from) };
                let name = name.unwrap_or_default();
                is_negated ^= name.starts_with('^');
                unicode_class(name.strip_prefix('^').unwrap_or(&name)).ok_or("a Unicode class is unknown")?
            }
        };
        Ok(Some(format!("[{}{members}]", if is_negated { "^" } else { "" })))
    }

    /// Reads what follows a backslash as one code point.
    fn escaped_character(&mut self) -> Result<u32, Refusal> {
        let octal_digits = self.rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        if octal_digits > 1 || self.rest.starts_with('0') {
            return self.number(octal_digits, 8).ok_or_else(|| "an octal escape is malformed".into());
        }
        match self.next().ok_or("the pattern ends in a backslash")? {
            letter
                if letter != 'b'
                    && let Some(control) = crate::control_character(letter) =>
            {
                Ok(control.into())
            }
            'x' => self.hexadecimal().ok_or_else(|| r"a `\x` escape is malformed".into()),
            '1'..='9' => Err("Go has no back-references".into()),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => Ok(other.into()),
            other => Err(format!(r"Go has no escape `\{}` here", other.escape_debug()).into()),
        }
    }

    fn hexadecimal(&mut self) -> Option<u32> {
        if !self.eat("{") {
            return self.number(2, 16);
        }
        let code = self.number(self.rest.find('}')?, 16)?;
        (self.eat("}") && code <= u32::from(char::MAX)).then_some(code)
    }

    fn number(&mut self, length: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length).filter(|(digits, _)| !digits.starts_with('+'))?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }
}

/// Go lets a pattern name surrogates, which no text contains.
fn class_range(low: u32, high: u32) -> String {
    let low = char::from_u32(low).map_or(0xE000, u32::from);
    let high = char::from_u32(high).map_or(0xD7FF, u32::from);
    match low.cmp(&high) {
        std::cmp::Ordering::Less => format!(r"[\x{{{low:X}}}-\x{{{high:X}}}]"),
        std::cmp::Ordering::Equal => format!(r"\x{{{low:X}}}"),
        std::cmp::Ordering::Greater => NOTHING.to_owned(),
    }
}

/// Go knows general categories and scripts, and none of the other Unicode properties.
fn unicode_class(name: &str) -> Option<String> {
    if !name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(&byte)) {
        return None;
    }
    let candidates = ["gc", "sc"].map(|property| format!(r"\p{{{property}={name}}}"));
    // Repeating the class zero times looks its name up without compiling it.
    candidates.into_iter().find(|class| Regex::new(&format!("{class}{{0}}")).is_ok())
}
