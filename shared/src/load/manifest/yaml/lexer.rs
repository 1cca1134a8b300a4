//! Text to tokens, one at a time. Only a scalar can be a key in JSON, so no token waits for the end of a collection.

use std::borrow::Cow;
use std::ops::Range;

use super::source::Source;
use super::{YamlError, strings};

/// How many characters before its `:` a key may start.
const MAX_KEY_LENGTH: usize = 1024;

#[derive(PartialEq)]
pub(super) enum Lexeme<'a> {
    Plain(Cow<'a, str>),
    /// A scalar in quotes.
    Quoted(Cow<'a, str>),
    /// A scalar after `|` or `>`.
    Block(String),
    Anchor(&'a str),
    Alias(&'a str),
    /// As it was written.
    Tag(&'a str),
    Dash,
    Question,
    Colon,
    Comma,
    OpenList,
    CloseList,
    OpenMapping,
    CloseMapping,
    /// A line that starts with `%`.
    Directive(&'a str),
    DocumentStart,
    DocumentEnd,
    End,
}

pub(super) struct Token<'a> {
    pub lexeme: Lexeme<'a>,
    pub span: Range<usize>,
    /// -1 for what ends every block collection.
    pub column: isize,
    /// Whether it is the first token of a key that has no `?`.
    pub starts_key: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub source: Source<'a>,
    /// The column of the innermost block collection, or -1. The parser keeps it.
    pub indent: isize,
    flow_depth: usize,
    /// Whether a key or an item may start here: at the start of a line, or after `-` and the like.
    may_start_entry: bool,
    /// Where the `:` of the last key without a `?` is.
    key_colon: Option<usize>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, indent: -1, flow_depth: 0, may_start_entry: true, key_colon: None }
    }

    pub fn next(&mut self) -> Result<Token<'a>, YamlError> {
        self.skip_to_token();
        let may_be_key = self.may_start_entry;
        let mut token = self.read()?;
        let colon = match token.lexeme {
            Lexeme::Plain(_) | Lexeme::Quoted(_) | Lexeme::Alias(_) if may_be_key => self.colon_of(token.span.start),
            Lexeme::Anchor(_) | Lexeme::Tag(_) if may_be_key => self.clone().colon_after_property(token.span.start),
            _ => None,
        };
        if colon.is_some() {
            (token.starts_key, self.key_colon) = (true, colon);
        }
        Ok(token)
    }

    fn in_flow(&self) -> bool {
        self.flow_depth > 0
    }

    fn skip_to_token(&mut self) {
        loop {
            if self.in_flow() || !self.may_start_entry {
                self.source.skip_blanks();
            } else {
                self.source.take_while(|byte| byte == b' ');
            }
            self.source.skip_comment();
            if self.source.take_break().is_none() {
                return;
            }
            self.may_start_entry |= !self.in_flow();
        }
    }

    /// The `:` that comes next, if it makes a key of what began at `start`.
    fn colon_of(&self, start: usize) -> Option<usize> {
        let mut source = self.source;
        source.skip_blanks();
        let is_colon = source.byte(0) == b':' && (self.in_flow() || source.is_gap(1));
        let is_short = |key: &str| key.len() <= MAX_KEY_LENGTH || key.chars().count() <= MAX_KEY_LENGTH;
        (is_colon && source.line_start <= start && is_short(source.since(start))).then_some(source.offset)
    }

    /// Looks past a second anchor or tag, and a scalar.
    fn colon_after_property(mut self, start: usize) -> Option<usize> {
        for _ in 0..2 {
            self.source.skip_blanks();
            if self.colon_of(start).is_some() || self.source.is_line_end() {
                break;
            }
            match self.read().ok()?.lexeme {
                Lexeme::Anchor(_) | Lexeme::Tag(_) => {}
                Lexeme::Plain(_) | Lexeme::Quoted(_) | Lexeme::Alias(_) => break,
                _ => return None,
            }
        }
        self.colon_of(start)
    }

    fn read(&mut self) -> Result<Token<'a>, YamlError> {
        let (start, mut column, in_flow) = (self.source.offset, self.source.column(), self.in_flow());
        let could_start_entry = std::mem::replace(&mut self.may_start_entry, false);
        let mut end = None;
        let lexeme = match self.source.byte(0) {
            0 => Lexeme::End,
            b'%' if column == 0 => Lexeme::Directive(self.source.take_line()),
            marker @ (b'-' | b'.') if self.source.is_document_marker() => {
                self.source.offset += 3;
                if marker == b'-' { Lexeme::DocumentStart } else { Lexeme::DocumentEnd }
            }
            b'[' | b']' | b'{' | b'}' | b',' => self.flow_indicator(),
            b'-' if self.source.is_gap(1) => self.entry_indicator(Lexeme::Dash, could_start_entry)?,
            b'?' if in_flow || self.source.is_gap(1) => self.entry_indicator(Lexeme::Question, could_start_entry)?,
            b':' if self.key_colon == Some(start) => {
                self.source.offset += 1;
                Lexeme::Colon
            }
            b':' if in_flow || self.source.is_gap(1) => self.entry_indicator(Lexeme::Colon, could_start_entry)?,
            b'&' => Lexeme::Anchor(self.name()?),
            b'*' => Lexeme::Alias(self.name()?),
            b'!' => Lexeme::Tag(self.tag()?),
            b'\'' | b'"' => Lexeme::Quoted(strings::quoted(&mut self.source)?),
            b'|' | b'>' if !in_flow => {
                self.may_start_entry = true;
                Lexeme::Block(strings::block(&mut self.source, self.indent)?)
            }
            b'\t' => return Err(self.source.error(strings::TAB)),
            b'|' | b'>' | b'%' | b'@' | b'`' | b'#' => {
                return Err(self.source.error("a value that starts with this character must be in quotes"));
            }
            _ => {
                let (text, text_end) = strings::plain(&mut self.source, self.indent, in_flow)?;
                self.may_start_entry = self.source.line_start > text_end;
                end = Some(text_end);
                Lexeme::Plain(text)
            }
        };
        if matches!(lexeme, Lexeme::End | Lexeme::Directive(_) | Lexeme::DocumentStart | Lexeme::DocumentEnd) {
            column = -1;
        }
        Ok(Token { lexeme, span: start..end.unwrap_or(self.source.offset), column, starts_key: false })
    }

    fn flow_indicator(&mut self) -> Lexeme<'a> {
        let (lexeme, deeper) = match self.source.byte(0) {
            b'[' => (Lexeme::OpenList, 1),
            b'{' => (Lexeme::OpenMapping, 1),
            b']' => (Lexeme::CloseList, -1),
            b'}' => (Lexeme::CloseMapping, -1),
            _ => (Lexeme::Comma, 0),
        };
        self.source.offset += 1;
        self.flow_depth = self.flow_depth.saturating_add_signed(deeper);
        self.may_start_entry = deeper >= 0;
        lexeme
    }

    fn entry_indicator(&mut self, lexeme: Lexeme<'a>, could_start_entry: bool) -> Result<Lexeme<'a>, YamlError> {
        if !self.in_flow() && !could_start_entry {
            return Err(self.source.error(match lexeme {
                Lexeme::Colon => "no key can end here: check the indentation, or put a value that holds `: ` in quotes",
                _ => "no item or key can start here: begin a new line, or put the value in quotes",
            }));
        }
        self.source.offset += 1;
        self.may_start_entry = !self.in_flow();
        Ok(lexeme)
    }

    fn name(&mut self) -> Result<&'a str, YamlError> {
        let start = self.source.offset;
        self.source.offset += 1;
        let name = self.source.take_while(is_name_byte);
        if name.is_empty() || !(self.source.is_gap(0) || b"?:,]}%@`".contains(&self.source.byte(0))) {
            let cause = "an anchor's name has only letters, digits, `-` and `_`: put text that starts with `*` or `&` \
                in quotes";
            return Err(YamlError::broken(start, cause));
        }
        Ok(name)
    }

    fn tag(&mut self) -> Result<&'a str, YamlError> {
        let start = self.source.offset;
        let is_verbatim = self.source.byte(1) == b'<';
        self.source.offset += if is_verbatim { 2 } else { 1 };
        let name = self.source.take_while(|byte| is_name_byte(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte));
        let is_closed = is_verbatim && !name.is_empty() && self.source.byte(0) == b'>';
        self.source.offset += usize::from(is_closed);
        if is_closed != is_verbatim || !self.source.is_gap(0) {
            return Err(YamlError::broken(start, BAD_TAG));
        }
        Ok(self.source.since(start))
    }
}

pub(super) const BAD_TAG: &str = "this is no tag: put text that starts with `!` in quotes";

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
