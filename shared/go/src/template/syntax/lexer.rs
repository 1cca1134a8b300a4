//! Template text to tokens. Trim markers and comments end here.

use super::{Literal, literal};
use crate::template::error::{Fault, Outcome, TemplateError};
use crate::template::unicode::is_word;

const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    Text(&'t str),
    Open,
    Close,
    Space,
    Declare,
    /// One of `=|,()`.
    Mark(char),
    Dot,
    Field(&'t str),
    Variable(&'t str),
    /// A keyword or a function's name.
    Word(&'t str),
    Literal(Literal),
    End,
}

/// The tokens with their lines. The last is [`Token::End`].
pub(super) fn tokenize(text: &str) -> Result<Vec<(Token<'_>, usize)>, TemplateError> {
    let mut lexer = Lexer { rest: text, line: 1, tokens: Vec::new() };
    lexer.run().map_err(|fault| fault.at(lexer.line))?;
    lexer.tokens.push((Token::End, lexer.line));
    Ok(lexer.tokens)
}

struct Lexer<'t> {
    rest: &'t str,
    line: usize,
    tokens: Vec<(Token<'t>, usize)>,
}

impl<'t> Lexer<'t> {
    fn run(&mut self) -> Outcome<()> {
        while let Some((text, action)) = self.rest.split_once("{{") {
            let trims = action.strip_prefix('-').is_some_and(|after| after.starts_with(SPACES));
            self.push_text(if trims { text.trim_end_matches(SPACES) } else { text });
            self.take(text.len() + if trims { "{{- ".len() } else { "{{".len() });
            if self.rest.starts_with("/*") { self.comment()? } else { self.action()? }
        }
        self.push_text(self.rest);
        self.take(self.rest.trim_end().len());
        Ok(())
    }

    fn push_text(&mut self, text: &'t str) {
        if !text.is_empty() {
            self.tokens.push((Token::Text(text), self.line));
        }
    }

    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.len() - self.rest.trim_start_matches(wanted).len())
    }

    fn take_one_of(&mut self, wanted: &str) -> bool {
        let found = self.rest.starts_with(|next| wanted.contains(next));
        self.take(found.into());
        found
    }

    /// Takes `}}` or ` -}}`, with the space that the second trims.
    fn close(&mut self) -> bool {
        if self.rest.strip_prefix(SPACES).is_some_and(|after| after.starts_with("-}}")) {
            self.take(" -}}".len());
            self.take_while(|next| SPACES.contains(&next));
            return true;
        }
        let closes = self.rest.starts_with("}}");
        self.take(if closes { "}}".len() } else { 0 });
        closes
    }

    fn comment(&mut self) -> Outcome<()> {
        self.take("/*".len());
        let length = self.rest.find("*/").ok_or_else(|| Fault::syntax("the comment is never closed"))?;
        self.take(length + "*/".len());
        if self.close() { Ok(()) } else { Err(Fault::syntax("a comment must end with `*/}}` or `*/ -}}`")) }
    }

    fn action(&mut self) -> Outcome<()> {
        let first_line = self.line;
        self.tokens.push((Token::Open, first_line));
        loop {
            let line = self.line;
            if self.close() {
                self.tokens.push((Token::Close, line));
                return Ok(());
            }
            let Some(first) = self.rest.chars().next() else {
                self.line = first_line;
                return Err(Fault::syntax("`{{` is never closed"));
            };
            let token = self.token(first)?;
            self.tokens.push((token, line));
        }
    }

    fn token(&mut self, first: char) -> Outcome<Token<'t>> {
        let start = self.rest;
        let starts_number = start.strip_prefix('.').unwrap_or(start).starts_with(|next: char| next.is_ascii_digit());
        if starts_number || matches!(first, '+' | '-') {
            return self.number().map(Token::Literal);
        }
        if is_word(first) {
            return Ok(match self.name()? {
                "nil" => Token::Literal(Literal::Nil),
                "true" => Token::Literal(Literal::Bool(true)),
                "false" => Token::Literal(Literal::Bool(false)),
                word => Token::Word(word),
            });
        }
        self.take(first.len_utf8());
        Ok(match first {
            ' ' | '\t' | '\r' | '\n' => Token::Space,
            '=' | '|' | ',' | '(' | ')' => Token::Mark(first),
            ':' if self.take_one_of("=") => Token::Declare,
            '"' => Token::Literal(literal::string(self.quoted('"')?)?),
            '\'' => Token::Literal(literal::character(self.quoted('\'')?)?),
            '`' => Token::Literal(Literal::Text(self.raw_string()?.replace('\r', ""))),
            '$' => Token::Variable(&start[..=self.name()?.len()]),
            '.' => match self.name()? {
                "" => Token::Dot,
                name => Token::Field(name),
            },
            _ => return Err(Fault::syntax(format!("unexpected {first:?} in an action"))),
        })
    }

    fn name(&mut self) -> Outcome<&'t str> {
        let name = self.take_while(is_word);
        match self.rest.chars().next() {
            Some('-') => Err(Fault::syntax("a name cannot contain '-': reach such a key with `index`")),
            Some(next) if !SPACES.contains(&next) && !".,|:()".contains(next) && !self.rest.starts_with("}}") => {
                Err(Fault::syntax(format!("unexpected {next:?} after a name")))
            }
            _ => Ok(name),
        }
    }

    fn quoted(&mut self, quote: char) -> Outcome<&'t str> {
        let mut escaped = false;
        for (at, character) in self.rest.char_indices().take_while(|&(_, character)| character != '\n') {
            if character == quote && !escaped {
                return Ok(&self.take(at + 1)[..at]);
            }
            escaped = character == '\\' && !escaped;
        }
        Err(Fault::syntax("the quote is not closed on its line"))
    }

    fn raw_string(&mut self) -> Outcome<&'t str> {
        let length = self.rest.find('`').ok_or_else(|| Fault::syntax("the backquote is never closed"))?;
        Ok(&self.take(length + 1)[..length])
    }

    /// Takes all that could belong to a number, and leaves the judging to [`literal::number`].
    fn number(&mut self) -> Outcome<Literal> {
        let start = self.rest;
        while self.take_one_of("+-") || !self.take_while(|next| is_word(next) || next == '.').is_empty() {}
        literal::number(&start[..start.len() - self.rest.len()])
    }
}
