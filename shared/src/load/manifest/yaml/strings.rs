//! The text of plain, quoted and block scalars. `indent` is the column of the block collection around them.

use std::borrow::Cow;

use super::YamlError;
use super::source::Source;

pub(super) const TAB: &str = "a tab character cannot indent a line, not even an empty one: use spaces";

/// Adds the blanks and line breaks between two words: one break is a space, and each further one a break.
fn fold(text: &mut String, mut gap: Source, end: usize, is_break_escaped: bool) {
    let start = gap.offset;
    gap.skip_blanks();
    if gap.offset == end {
        return text.push_str(gap.since(start));
    }
    let first = gap.take_break().filter(|_| !is_break_escaped).unwrap_or_default();
    let length = text.len();
    if first != "\n" {
        text.push_str(first);
    }
    gap.skip_blanks();
    while let Some(line_break) = gap.take_break() {
        text.push_str(line_break);
        gap.skip_blanks();
    }
    if first == "\n" && text.len() == length {
        text.push(' ');
    }
}

/// Gives the text and where it ends. The blanks and empty lines after it are passed too.
pub(super) fn plain<'a>(
    source: &mut Source<'a>,
    indent: isize,
    in_flow: bool,
) -> Result<(Cow<'a, str>, usize), YamlError> {
    let start = source.offset;
    let mut text = Cow::Borrowed("");
    let mut gap = *source;
    loop {
        let word = source.offset;
        loop {
            match source.byte(0) {
                b':' if source.is_gap(1) => break,
                b',' | b'?' | b'[' | b']' | b'{' | b'}' if in_flow => break,
                b'!'..=b'~' => {}
                _ if source.is_gap(0) => break,
                _ => {}
            }
            source.offset += 1;
        }
        if source.offset == word {
            break;
        }
        if source.line_start <= start {
            text = Cow::Borrowed(source.since(start));
        } else {
            fold(text.to_mut(), gap, word, false);
            text.to_mut().push_str(source.since(word));
        }
        gap = *source;
        source.skip_blanks();
        while source.take_break().is_some() {
            source.take_while(|byte| byte == b' ');
            if source.byte(0) == b'\t' && source.column() <= indent {
                return Err(source.error(TAB));
            }
            source.skip_blanks();
        }
        let is_outdented = !in_flow && source.line_start > start && source.column() <= indent;
        if is_outdented || source.byte(0) == b'#' || source.is_document_marker() {
            break;
        }
    }
    Ok((text, gap.offset))
}

pub(super) fn quoted<'a>(source: &mut Source<'a>) -> Result<Cow<'a, str>, YamlError> {
    let (start, quote) = (source.offset, source.byte(0));
    let is_ordinary = |byte| byte != quote && byte != b'\\' && matches!(byte, b' '..=b'~');
    source.offset += 1;
    let mut simple = *source;
    let text = simple.take_while(is_ordinary);
    if simple.byte(0) == quote && simple.byte(1) != b'\'' {
        source.offset = simple.offset + 1;
        return Ok(text.into());
    }

    let mut text = String::new();
    loop {
        let mut is_break_escaped = false;
        if source.byte(0) == 0 || source.is_document_marker() {
            return Err(YamlError::broken(start, "this quote is never closed"));
        }
        match (quote, source.byte(0)) {
            (b'\'', b'\'') if source.byte(1) == b'\'' => {
                text.push('\'');
                source.offset += 2;
            }
            (_, byte) if byte == quote => {
                source.offset += 1;
                return Ok(text.into());
            }
            (b'"', b'\\') => {
                source.offset += 1;
                is_break_escaped = source.is_line_end();
                if !is_break_escaped {
                    text.push(escape(source)?);
                }
            }
            _ if source.is_gap(0) => pass_gap(source, &mut text, false),
            _ => {
                let word = source.offset;
                source.offset += 1;
                while !source.is_gap(0) && source.byte(0) != quote && source.byte(0) != b'\\' {
                    source.offset += 1;
                }
                text.push_str(source.since(word));
            }
        }
        if is_break_escaped {
            pass_gap(source, &mut text, true);
        }
    }
}

fn pass_gap(source: &mut Source, text: &mut String, is_break_escaped: bool) {
    let gap = *source;
    source.skip_blanks();
    while source.take_break().is_some() {
        source.skip_blanks();
    }
    fold(text, gap, source.offset, is_break_escaped);
}

/// Reads what follows a backslash.
fn escape(source: &mut Source) -> Result<char, YamlError> {
    let backslash = source.offset - 1;
    let letter = source.byte(0);
    source.offset += 1;
    let mut code = |length: usize| {
        let digits = source.rest().get(..length).filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        source.offset += length;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    };
    let character = match letter {
        b' ' | b'\t' | b'"' | b'\'' | b'\\' => Some(letter.into()),
        b'0' => Some('\0'),
        b'a' => Some('\x07'),
        b'b' => Some('\x08'),
        b't' => Some('\t'),
        b'n' => Some('\n'),
        b'v' => Some('\x0B'),
        b'f' => Some('\x0C'),
        b'r' => Some('\r'),
        b'e' => Some('\x1B'),
        b'N' => Some('\u{85}'),
        b'_' => Some('\u{A0}'),
        b'L' => Some('\u{2028}'),
        b'P' => Some('\u{2029}'),
        b'x' => code(2),
        b'u' => code(4),
        b'U' => code(8),
        _ => None,
    };
    let cause = "kubectl knows no such escape: drop or double the backslash, or use single quotes";
    character.ok_or_else(|| YamlError::broken(backslash, cause))
}

/// Reads from `|` or `>` on.
pub(super) fn block(source: &mut Source, indent: isize) -> Result<String, YamlError> {
    let (start, is_folded) = (source.offset, source.byte(0) == b'>');
    source.offset += 1;
    let (chomping, depth) = match *source.take_while(|byte| matches!(byte, b'+' | b'-' | b'0'..=b'9')).as_bytes() {
        [] => (None, None),
        [sign @ (b'+' | b'-')] => (Some(sign), None),
        [digit @ b'1'..=b'9'] => (None, Some(digit)),
        [sign @ (b'+' | b'-'), digit @ b'1'..=b'9'] | [digit @ b'1'..=b'9', sign @ (b'+' | b'-')] => {
            (Some(sign), Some(digit))
        }
        _ => return Err(YamlError::broken(start, "`|` and `>` take one `+` or `-`, and one digit from 1 to 9")),
    };
    source.skip_blanks();
    source.skip_comment();
    if !source.is_line_end() {
        return Err(YamlError::broken(start, "text after `|` or `>` starts on the next line: or put it in quotes"));
    }
    source.take_break();

    let stated = depth.map(|digit| indent.max(0) + isize::from(digit - b'0'));
    let mut empty_lines = String::new();
    let widest = pass_margin(source, stated.unwrap_or(isize::MAX), &mut empty_lines)?;
    let margin = stated.unwrap_or(widest.max(indent + 1).max(1));

    let mut text = String::new();
    let (mut line_break, mut was_indented) = ("", false);
    while source.column() == margin && source.byte(0) != 0 {
        let is_indented = source.is_blank();
        if !is_folded || is_indented || was_indented || line_break != "\n" {
            text.push_str(line_break);
        } else if empty_lines.is_empty() {
            text.push(' ');
        }
        text.push_str(&empty_lines);
        empty_lines.clear();
        text.push_str(source.take_line());
        (line_break, was_indented) = (source.take_break().unwrap_or_default(), is_indented);
        pass_margin(source, margin, &mut empty_lines)?;
    }
    match chomping {
        None => text.push_str(line_break),
        Some(b'+') => text.extend([line_break, &empty_lines]),
        Some(_) => {}
    }
    Ok(text)
}

/// Passes empty lines and the next line's margin, and gives the furthest column that was reached.
fn pass_margin(source: &mut Source, margin: isize, empty_lines: &mut String) -> Result<isize, YamlError> {
    let mut widest = 0;
    loop {
        while source.byte(0) == b' ' && source.column() < margin {
            source.offset += 1;
        }
        if source.byte(0) == b'\t' && source.column() < margin {
            return Err(source.error(TAB));
        }
        widest = widest.max(source.column());
        let Some(line_break) = source.take_break() else { return Ok(widest) };
        empty_lines.push_str(line_break);
    }
}
