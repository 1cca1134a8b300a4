//! The grammar of one document, by recursive descent. The writer's limit on nesting bounds the recursion.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use super::lexer::{BAD_TAG, Lexeme, Lexer, Token};
use super::scalar::Scalar;
use super::source::Source;
use super::syntax::{Node, Recorder};
use super::tags::{Directives, Tag};
use super::writer::{AnchorId, Shape, Writer};
use super::{AliasBudget, Converted, Reader, YamlError};

const BAD_DIRECTIVE: &str = "a line can start with `%` only as `%YAML 1.1` or `%TAG`";

type Parsed = Result<(), YamlError>;

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    /// Where the token before it ended, which is where a missing value is placed.
    previous_end: usize,
    directives: Directives<'a>,
    anchors: HashMap<&'a str, AnchorId>,
    writer: Writer<'a>,
    /// Only for a text that is to be edited.
    recorder: Option<Recorder<'a>>,
}

#[derive(Clone, Copy, Default)]
struct Properties {
    anchor: Option<AnchorId>,
    tag: Option<Tag>,
}

/// Offsets in the result and in the error count from the start of `text`.
pub(super) fn parse(text: &str, reader: Reader, budget: &AliasBudget) -> Result<Converted, YamlError> {
    Ok(run(text, reader, budget, None)?.writer.finish())
}

/// The nodes of one document with their places, unless it is broken.
pub(crate) fn syntax_of(text: &str) -> Option<Node> {
    let budget = AliasBudget::for_text(text);
    run(text, Reader::Kubectl, &budget, Some(Recorder::new(text))).ok()?.recorder?.finish()
}

fn run<'a>(
    text: &'a str,
    reader: Reader,
    budget: &'a AliasBudget,
    recorder: Option<Recorder<'a>>,
) -> Result<Parser<'a>, YamlError> {
    let mut lexer = Lexer::new(Source::new(text, reader)?);
    let token = lexer.next()?;
    let (directives, anchors, writer) = (Directives::default(), HashMap::new(), Writer::new(budget));
    let mut parser = Parser { lexer, token, previous_end: 0, directives, anchors, writer, recorder };
    parser.document(reader)?;
    Ok(parser)
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Result<Token<'a>, YamlError> {
        self.previous_end = self.token.span.end;
        if let Some(recorder) = &mut self.recorder {
            recorder.token(&self.token);
        }
        Ok(mem::replace(&mut self.token, self.lexer.next()?))
    }

    fn is_at(&self, lexeme: &Lexeme) -> bool {
        mem::discriminant(&self.token.lexeme) == mem::discriminant(lexeme)
    }

    fn accept(&mut self, lexeme: &Lexeme) -> Result<bool, YamlError> {
        let is_there = self.is_at(lexeme);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn is_at_key(&self) -> bool {
        self.token.starts_key || self.is_at(&Lexeme::Question)
    }

    fn error(&self, cause: &str) -> YamlError {
        YamlError::broken(self.token.span.start, cause)
    }

    fn document(&mut self, reader: Reader) -> Parsed {
        let first = self.token.span.start;
        let needs_start = matches!(self.token.lexeme, Lexeme::Directive(_) | Lexeme::DocumentEnd);
        self.read_directives()?;
        if !self.accept(&Lexeme::DocumentStart)? && needs_start {
            return Err(YamlError::broken(first, "kubectl cannot read a document that has only `%` lines or `...`"));
        }
        let start = self.token.span.start;
        self.block_node(false)?;
        let is_second_property =
            matches!(self.token.lexeme, Lexeme::Anchor(_) | Lexeme::Tag(_) | Lexeme::Alias(_)) && self.writer.is_null();
        if is_second_property || (self.token.column >= 0 && self.token.span.start == start) {
            return Err(self.error("a value cannot start with this character: put it in quotes"));
        }
        match (&self.token.lexeme, reader) {
            (Lexeme::Directive(line), _) if !line.starts_with("%YAML ") && !line.starts_with("%TAG ") => {
                Err(self.error(BAD_DIRECTIVE))
            }
            (_, Reader::Controller) => self.pass_first_line(start),
            (_, Reader::Kubectl) => self.refuse_rest(),
        }
    }

    /// A controller drops what follows the value, but not a fault on a line where the value might still become a key.
    fn pass_first_line(&mut self, start: usize) -> Parsed {
        while self.token.column >= 0
            && self.lexer.source.line_start <= start
            && !matches!(self.token.lexeme, Lexeme::Comma | Lexeme::CloseList | Lexeme::CloseMapping)
        {
            self.advance()?;
        }
        Ok(())
    }

    fn read_directives(&mut self) -> Parsed {
        while let Lexeme::Directive(line) = self.token.lexeme {
            if !self.directives.add(line) {
                return Err(self.error(BAD_DIRECTIVE));
            }
            self.advance()?;
        }
        Ok(())
    }

    /// kubectl reads one value from a document and drops the rest in silence, edits and whole objects included.
    fn refuse_rest(&mut self) -> Parsed {
        if self.token.column >= 0 {
            return Err(self.error("the document ends before this, and kubectl drops the rest: check the indentation"));
        }
        while self.token.column < 0 && !self.is_at(&Lexeme::End) {
            self.advance()?;
        }
        match self.token.lexeme {
            Lexeme::End => Ok(()),
            _ => Err(self.error("kubectl drops what follows the end of a document: put a `---` line before it")),
        }
    }

    /// The list under a key may stand in the key's own column.
    fn block_node(&mut self, is_under_key: bool) -> Parsed {
        let indent = self.lexer.indent;
        let mut properties = Properties::default();
        while self.token.column > indent && !self.token.starts_key && self.property(&mut properties)? {}
        let column = self.token.column;
        match self.token.lexeme {
            Lexeme::Dash if column > indent || (column == indent && is_under_key) => self.block_list(properties),
            Lexeme::Block(_) if column >= indent => self.content(properties),
            _ if column <= indent => self.empty(properties),
            _ if self.is_at_key() => self.block_mapping(properties),
            Lexeme::Colon => Err(self.error("this `:` has no key before it")),
            _ => self.content(properties),
        }
    }

    fn block_list(&mut self, properties: Properties) -> Parsed {
        let column = self.token.column;
        let outer = mem::replace(&mut self.lexer.indent, column);
        self.open(Shape::List, properties)?;
        while self.token.column == column && self.accept(&Lexeme::Dash)? {
            self.block_node(false)?;
        }
        if self.token.column >= column && column > outer {
            return Err(self.error("the next `- ` of the list was expected: check the indentation and the quotes"));
        }
        self.lexer.indent = outer;
        self.close(self.previous_end)
    }

    fn block_mapping(&mut self, properties: Properties) -> Parsed {
        let column = self.token.column;
        let outer = mem::replace(&mut self.lexer.indent, column);
        self.open(Shape::Mapping, properties)?;
        while self.token.column == column && self.is_at_key() {
            let has_value = if self.accept(&Lexeme::Question)? {
                self.block_node(true)?;
                self.token.column == column
            } else {
                self.inline_node()?;
                true
            };
            if has_value && self.accept(&Lexeme::Colon)? {
                self.block_node(true)?;
            } else {
                self.empty(Properties::default())?;
            }
        }
        if self.token.column >= column {
            return Err(self.error(match self.token.lexeme {
                Lexeme::OpenMapping => "a key was expected; is this an unrendered {{ template }}?",
                _ if self.token.column == column => "a key, a `:` and a space were expected",
                _ => "this belongs to no key: check the indentation and the quotes",
            }));
        }
        self.lexer.indent = outer;
        self.close(self.previous_end)
    }

    /// A node that is no block collection.
    fn inline_node(&mut self) -> Parsed {
        let mut properties = Properties::default();
        while self.property(&mut properties)? {}
        self.content(properties)
    }

    /// Reads an anchor or a tag, unless the node has one already.
    fn property(&mut self, properties: &mut Properties) -> Result<bool, YamlError> {
        match self.token.lexeme {
            Lexeme::Anchor(name) if properties.anchor.is_none() => {
                let anchor = self.writer.new_anchor();
                self.anchors.insert(name, anchor);
                properties.anchor = Some(anchor);
            }
            Lexeme::Tag(written) if properties.tag.is_none() => {
                properties.tag = Some(self.directives.resolve(written).ok_or_else(|| self.error(BAD_TAG))?);
            }
            _ => return Ok(false),
        }
        self.advance()?;
        Ok(true)
    }

    fn content(&mut self, properties: Properties) -> Parsed {
        let span = self.token.span.clone();
        let as_text = Properties { tag: properties.tag.or(Some(Tag::Text)), ..properties };
        match &mut self.token.lexeme {
            Lexeme::OpenList => return self.flow_collection(Shape::List, properties),
            Lexeme::OpenMapping => return self.flow_collection(Shape::Mapping, properties),
            Lexeme::Plain(text) => {
                let text = mem::take(text);
                self.scalar(text, properties, span)?;
            }
            Lexeme::Quoted(text) => {
                let text = mem::take(text);
                self.scalar(text, as_text, span)?;
            }
            Lexeme::Block(text) => {
                let text = mem::take(text);
                self.scalar(text.into(), as_text, span)?;
            }
            &mut Lexeme::Alias(name) if properties.anchor.is_none() && properties.tag.is_none() => {
                let unknown = "no anchor of this name comes before: put text that starts with `*` in quotes";
                let anchor = *self.anchors.get(name).ok_or_else(|| self.error(unknown))?;
                self.writer.alias(anchor, span)?;
            }
            _ => return self.empty(properties),
        }
        self.advance().map(drop)
    }

    fn flow_collection(&mut self, shape: Shape, properties: Properties) -> Parsed {
        let start = self.token.span.start;
        let close = if shape == Shape::List { Lexeme::CloseList } else { Lexeme::CloseMapping };
        self.open(shape, properties)?;
        self.advance()?;
        while !self.is_at(&close) {
            let is_nothing = matches!(
                self.token.lexeme,
                Lexeme::Colon | Lexeme::Comma | Lexeme::Dash | Lexeme::CloseList | Lexeme::CloseMapping
            );
            if is_nothing || self.token.column < 0 {
                return Err(self.flow_error(start));
            }
            self.flow_entry(shape)?;
            if !self.accept(&Lexeme::Comma)? && !self.is_at(&close) {
                return Err(self.flow_error(start));
            }
        }
        self.close(self.token.span.end)?;
        self.advance().map(drop)
    }

    fn flow_entry(&mut self, within: Shape) -> Parsed {
        let is_pair = self.is_at_key();
        if within == Shape::List && !is_pair {
            return self.inline_node();
        }
        if within == Shape::List {
            self.open(Shape::Mapping, Properties::default())?;
        }
        self.accept(&Lexeme::Question)?;
        self.inline_node()?;
        if is_pair && self.accept(&Lexeme::Colon)? {
            self.inline_node()?;
        } else {
            self.empty(Properties::default())?;
        }
        if within == Shape::List { self.close(self.previous_end) } else { Ok(()) }
    }

    fn flow_error(&self, start: usize) -> YamlError {
        match self.token.lexeme {
            _ if self.token.column < 0 => YamlError::broken(start, "this bracket is never closed"),
            Lexeme::Question => self.error("kubectl cannot read a `?` in a word inside [ ] or { }: put it in quotes"),
            Lexeme::Colon => self.error("kubectl cannot read this `:` inside [ ] or { }: put the word in quotes"),
            _ => self.error("a comma, a value or a closing bracket is missing, or a value needs quotes"),
        }
    }

    fn open(&mut self, shape: Shape, properties: Properties) -> Parsed {
        if let Some(recorder) = &mut self.recorder {
            recorder.open(shape, &self.token);
        }
        self.writer.open(shape, properties.anchor, self.token.span.start)
    }

    fn close(&mut self, end: usize) -> Parsed {
        if let Some(recorder) = &mut self.recorder {
            recorder.close(end);
        }
        self.writer.close(end)
    }

    fn empty(&mut self, properties: Properties) -> Parsed {
        self.scalar("".into(), properties, self.previous_end..self.previous_end)
    }

    fn scalar(&mut self, text: Cow<'a, str>, properties: Properties, span: Range<usize>) -> Parsed {
        let scalar = Scalar::resolve(text, properties.tag).map_err(|cause| YamlError::broken(span.start, cause))?;
        if let Some(recorder) = &mut self.recorder {
            recorder.scalar(&scalar, span.clone());
        }
        self.writer.scalar(scalar, properties.anchor, span)
    }
}
