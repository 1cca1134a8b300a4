//! A place in YAML text, and what counts as a blank, a line break or a character there.

use super::{Reader, YamlError};

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    text: &'a str,
    reader: Reader,
    pub offset: usize,
    pub line_start: usize,
}

impl<'a> Source<'a> {
    /// Refuses text with a character that YAML does not allow anywhere.
    pub fn new(text: &'a str, reader: Reader) -> Result<Self, YamlError> {
        let start = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        let is_suspect = |byte: u8| !matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t' | 0x80..0xC2);
        for (offset, _) in text.bytes().enumerate().skip(start).filter(|&(_, byte)| is_suspect(byte)) {
            if let Some(found @ (..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')) =
                text[offset..].chars().next()
            {
                let code = u32::from(found);
                return Err(YamlError::broken(offset, format!("remove the invisible character U+{code:04X}")));
            }
        }
        Ok(Self { text, reader, offset: start, line_start: start })
    }

    /// Zero past the end.
    pub fn byte(&self, ahead: usize) -> u8 {
        let (bytes, at) = (self.text.as_bytes(), self.offset + ahead);
        if at < bytes.len() { bytes[at] } else { 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.offset]
    }

    /// Only ASCII can precede a token whose column matters, so bytes will do.
    pub fn column(&self) -> isize {
        (self.offset - self.line_start) as isize
    }

    /// The length of the line break that is `ahead`, or zero. YAML 1.1 has three beyond ASCII.
    fn break_length(&self, ahead: usize) -> usize {
        let next = |further| self.byte(ahead + further);
        match self.byte(ahead) {
            b'\n' => 1,
            b'\r' if next(1) == b'\n' => 2,
            // kubectl takes one CR off each line before it parses.
            b'\r' if self.reader == Reader::Kubectl && (next(1), next(2)) == (b'\r', b'\n') => 3,
            b'\r' => 1,
            0xC2 if next(1) == 0x85 => 2,
            0xE2 if next(1) == 0x80 && matches!(next(2), 0xA8 | 0xA9) => 3,
            _ => 0,
        }
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.byte(0), b' ' | b'\t')
    }

    pub fn is_line_end(&self) -> bool {
        self.byte(0) == 0 || self.break_length(0) > 0
    }

    /// Whether a blank, a line break or the end is `ahead`.
    pub fn is_gap(&self, ahead: usize) -> bool {
        match self.byte(ahead) {
            b'!'..=b'~' => false,
            0 | b' ' | b'\t' => true,
            _ => self.break_length(ahead) > 0,
        }
    }

    /// Whether `---` or `...` starts the line here.
    pub fn is_document_marker(&self) -> bool {
        self.column() == 0 && (self.rest().starts_with("---") || self.rest().starts_with("...")) && self.is_gap(3)
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.offset;
        while is_wanted(self.byte(0)) {
            self.offset += 1;
        }
        self.since(start)
    }

    pub fn skip_blanks(&mut self) {
        while self.is_blank() {
            self.offset += 1;
        }
    }

    pub fn take_line(&mut self) -> &'a str {
        let start = self.offset;
        while matches!(self.byte(0), b' '..=b'~') || !self.is_line_end() {
            self.offset += 1;
        }
        self.since(start)
    }

    pub fn skip_comment(&mut self) {
        if self.byte(0) == b'#' {
            self.take_line();
        }
    }

    /// Passes a line break, and gives what it stands for in a value.
    pub fn take_break(&mut self) -> Option<&'a str> {
        let (start, length) = (self.offset, self.break_length(0));
        if length == 0 {
            return None;
        }
        let is_kept = self.byte(0) == 0xE2;
        self.offset += length;
        self.line_start = self.offset;
        Some(if is_kept { self.since(start) } else { "\n" })
    }

    pub fn error(&self, cause: &str) -> YamlError {
        YamlError::broken(self.offset, cause)
    }
}
