//! The only ways by which a report's words get into the page. Each escapes them.

use crate::escape::{replace_if, visible};
use crate::layout::{Mark, Marks};
use crate::line::{Line, Tone};

/// The style sheet has a class for each even indent up to this.
const DEEPEST_INDENT: usize = 10;

/// Safe between tags, and in a quoted attribute.
pub(super) fn text(text: &str) -> String {
    let is_markup = |character| "<>&\"".contains(character);
    replace_if(&visible(text), is_markup, |markup| format!("&#{};", u32::from(markup))).into_owned()
}

pub(super) fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Strong => "strong",
        Tone::Quiet => "quiet",
        Tone::Added => "added",
        Tone::Changed => "changed",
        Tone::Removed => "removed",
        Tone::Waiting => "waiting",
        Tone::Unsure => "unsure",
    }
}

pub(super) fn inline(line: &Line) -> String {
    let piece = |(tone, words): &(Tone, String)| match tone {
        _ if words.trim().is_empty() => text(words),
        Tone::Plain => text(words),
        Tone::Strong => format!("<b>{}</b>", text(words)),
        _ => format!("<span class={}>{}</span>", class(*tone), text(words)),
    };
    line.pieces().iter().map(piece).collect()
}

/// Lines that wrap under their own indent.
pub(super) fn paragraphs<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    let paragraph = |line: &Line| match line.indent().min(DEEPEST_INDENT) / 2 {
        0 => format!("<p>{}</p>\n", inline(line)),
        depth => format!("<p class=d{depth}>{}</p>\n", inline(line)),
    };
    lines.into_iter().map(paragraph).collect()
}

pub(super) fn listing(lines: &[Line]) -> String {
    wrapped("<div class=listing>", paragraphs(lines), "</div>")
}

/// Lines whose columns matter, and that scroll instead.
pub(super) fn preformatted(lines: &[Line]) -> String {
    wrapped("<pre>", lines.iter().map(|line| inline(line) + "\n").collect(), "</pre>")
}

/// Nothing, where there is nothing to wrap.
pub(super) fn wrapped(start: &str, content: String, end: &str) -> String {
    if content.is_empty() { content } else { format!("{start}{content}{end}\n") }
}

/// What the style sheet and the script call a mark.
pub(super) fn key(mark: Mark) -> String {
    format!("{mark:?}")
}

pub(super) fn keys(marks: &Marks) -> String {
    marks.iter().copied().map(key).collect::<Vec<_>>().join(" ")
}

/// The classes that give an element a mark's colour and symbol.
pub(super) fn look(mark: Mark) -> String {
    format!("{} {}", key(mark), class(mark.words().1))
}

pub(super) fn badge(mark: Mark, remark: &str) -> String {
    format!("<span class=\"badge {}\">{}{}</span> ", look(mark), mark.words().0, text(remark))
}
