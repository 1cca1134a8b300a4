//! Reads a `printf` format. Like Go, it reports a mistake in the output rather than as an error.

use super::{Directive, Printer, write_plain};
use crate::template::error::Outcome;
use crate::template::limits::{Budget, FIELD_WIDTH, within};
use crate::template::value::Value;

pub fn printf(format: &str, arguments: &[Value], budget: &Budget) -> Outcome<String> {
    let mut reader =
        Reader { rest: format, arguments, next: 0, reordered: false, bad_index: false, out: String::new() };
    while let Some((text, rest)) = reader.rest.split_once('%') {
        reader.out.push_str(text);
        reader.rest = rest;
        reader.directive(budget)?;
    }
    let Reader { rest, next, reordered, mut out, .. } = reader;
    out.push_str(rest);
    if !reordered && next < arguments.len() {
        out.push_str("%!(EXTRA ");
        for (index, extra) in arguments[next..].iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            if !extra.is_nil() {
                out.extend([extra.type_name(), "="]);
            }
            write_plain(&mut out, extra, budget)?;
        }
        out.push(')');
    }
    Ok(out)
}

struct Reader<'a> {
    rest: &'a str,
    arguments: &'a [Value],
    next: usize,
    /// Some directive had an `[n]`, so unused arguments are no mistake.
    reordered: bool,
    bad_index: bool,
    out: String,
}

impl Reader<'_> {
    fn take(&mut self, wanted: char) -> bool {
        let rest = self.rest.strip_prefix(wanted);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn directive(&mut self, budget: &Budget) -> Outcome<()> {
        budget.steps(1)?;
        self.bad_index = false;
        let mut directive = self.flags();
        self.sizes(&mut directive, budget)?;
        let Some(verb) = self.rest.chars().next() else {
            self.out.push_str("%!(NOVERB)");
            return Ok(());
        };
        self.take(verb);
        directive.verb = verb;
        if verb == 'v' {
            directive = Directive { go_syntax: directive.sharp, sharp: false, plus: false, ..directive };
        }
        match self.arguments.get(self.next) {
            _ if verb == '%' => self.out.push('%'),
            _ if self.bad_index => self.out.push_str(&format!("%!{verb}(BADINDEX)")),
            None => self.out.push_str(&format!("%!{verb}(MISSING)")),
            Some(argument) => {
                self.next += 1;
                Printer { out: &mut self.out, budget, directive }.value(argument, 0)?;
            }
        }
        Ok(())
    }

    fn flags(&mut self) -> Directive {
        let rest = self.rest.trim_start_matches(['#', '0', '+', '-', ' ']);
        let flags = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        Directive {
            sharp: flags.contains('#'),
            zero: flags.contains('0'),
            plus: flags.contains('+'),
            minus: flags.contains('-'),
            space: flags.contains(' '),
            ..Directive::default()
        }
    }

    /// The width and precision. An `[n]` may precede each `*` and the verb.
    fn sizes(&mut self, directive: &mut Directive, budget: &Budget) -> Outcome<()> {
        let mut indexed = self.index(budget)?;
        if self.take('*') {
            let width = self.size_argument().unwrap_or_else(|| {
                self.out.push_str("%!(BADWIDTH)");
                0
            });
            directive.minus |= width < 0;
            directive.width = width.unsigned_abs() as usize;
            indexed = false;
        } else if let Some(width) = self.digits() {
            directive.width = width;
            self.bad_index |= indexed;
        }
        if self.rest.len() > 1 && self.take('.') {
            self.bad_index |= indexed;
            indexed = self.index(budget)?;
            if self.take('*') {
                directive.precision = self.size_argument().and_then(|precision| precision.try_into().ok());
                self.out.push_str(if directive.precision.is_none() { "%!(BADPREC)" } else { "" });
                indexed = false;
            } else {
                directive.precision = Some(self.digits().unwrap_or(0));
            }
        }
        if !indexed {
            self.index(budget)?;
        }
        let largest = directive.width.max(directive.precision.unwrap_or(0));
        within(largest, FIELD_WIDTH, || format!("a width or precision is above {FIELD_WIDTH}"))
    }

    fn digits(&mut self) -> Option<usize> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        (length > 0).then(|| digits.parse().unwrap_or(usize::MAX))
    }

    fn size_argument(&mut self) -> Option<i64> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        match *argument {
            Value::Integer(size, _) if size.unsigned_abs() <= 1_000_000 => Some(size),
            _ => None,
        }
    }

    /// Follows an `[n]`, and says whether a well-formed one was there.
    fn index(&mut self, budget: &Budget) -> Outcome<bool> {
        if !self.take('[') {
            return Ok(false);
        }
        self.reordered = true;
        let closed = self.rest.split_once(']').filter(|_| self.rest.len() > 1);
        budget.bytes(if closed.is_none() { self.rest.len() } else { 0 })?;
        let (inside, rest) = closed.unwrap_or(("", self.rest));
        self.rest = rest;
        let number = inside.parse::<usize>().ok().filter(|_| !inside.starts_with('+'));
        match number {
            Some(number) if (1..=self.arguments.len()).contains(&number) => self.next = number - 1,
            _ => self.bad_index = true,
        }
        Ok(number.is_some())
    }
}
