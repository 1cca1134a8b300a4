//! Lines of toned text. Whatever is put in one is escaped, so no format can forget to.

use std::fmt::Display;

use anstream::adapter::{WinconBytes, strip_str};
use anstyle::{AnsiColor, Color, Style};
use textwrap::{Options, WordSplitter};

use super::escape::visible;

/// What a piece of text means, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Most text.
    Plain,
    /// A heading or a name.
    Strong,
    /// A remark.
    Quiet,
    /// What is new, or has passed.
    Added,
    /// What changes, or a warning.
    Changed,
    /// What goes, or has failed.
    Removed,
    /// What is held or due.
    Waiting,
    /// What is unknown.
    Unsure,
}

/// One line of a report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    indent: usize,
    spans: Vec<Span>,
    /// True for a line whose colours and columns were set elsewhere.
    verbatim: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Span {
    tone: Tone,
    text: String,
    /// True for names and file positions, in which results that are otherwise the same may differ.
    incidental: bool,
}

/// A heading and its lines: a paragraph on a terminal, a fold in Markdown.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub heading: Line,
    pub lines: Vec<Line>,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Added => AnsiColor::Green.on_default(),
            Self::Changed => AnsiColor::Yellow.on_default(),
            Self::Removed => AnsiColor::Red.on_default(),
            Self::Waiting => AnsiColor::Cyan.on_default(),
            Self::Unsure => AnsiColor::Magenta.on_default(),
        }
    }

    /// The nearest to a style of a finding's snippet.
    fn of(style: Style) -> Self {
        match style.get_fg_color() {
            Some(Color::Ansi(colour)) => match colour.bright(false) {
                AnsiColor::Red => Self::Removed,
                AnsiColor::Yellow => Self::Changed,
                _ => Self::Quiet,
            },
            _ => Self::Plain,
        }
    }
}

impl Line {
    /// An empty line that starts `indent` columns in.
    pub fn at(indent: usize) -> Self {
        // The server stops here a report that grows past its memory.
        capi_check::budget::step();
        Self { indent, ..Self::default() }
    }

    /// A line that is coloured already. The caller has escaped the users' text in it.
    pub(crate) fn verbatim(coloured: &str) -> Self {
        Self {
            indent: 0,
            spans: vec![Span { tone: Tone::Plain, text: coloured.into(), incidental: false }],
            verbatim: true,
        }
    }

    /// Adds text in no colour.
    pub fn plain(self, text: impl Display) -> Self {
        self.toned(Tone::Plain, text)
    }

    /// Adds text.
    pub fn toned(self, tone: Tone, text: impl Display) -> Self {
        self.with(tone, text, false)
    }

    /// Adds text that is left out of [`Self::essence`].
    pub(crate) fn incidental(self, tone: Tone, text: impl Display) -> Self {
        self.with(tone, text, true)
    }

    fn with(mut self, tone: Tone, text: impl Display, incidental: bool) -> Self {
        self.spans.push(Span { tone, text: visible(&text.to_string()).into_owned(), incidental });
        self
    }

    /// The text by which results are compared.
    pub(crate) fn essence(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().filter(|span| !span.incidental).map(|span| span.text.as_str())
    }

    /// The text with colour codes, broken at spaces to fit `width` where it can be.
    pub(crate) fn coloured(&self, width: usize) -> String {
        let painted = |Span { tone, text, .. }: &Span| format!("{0}{text}{0:#}", tone.style());
        let text = " ".repeat(self.indent) + &self.spans.iter().map(painted).collect::<String>();
        if self.verbatim || text.len() <= width {
            return text;
        }
        let (indent, text) = text.split_at(self.indent);
        let hanging = if indent.is_empty() { String::new() } else { format!("{indent}  ") };
        let whole_words = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        textwrap::fill(text, whole_words.initial_indent(indent).subsequent_indent(&hanging))
    }

    pub(crate) fn indent(&self) -> usize {
        self.indent
    }

    /// The text after the indent, for a format that has colours of its own.
    pub(crate) fn pieces(&self) -> Vec<(Tone, String)> {
        if !self.verbatim {
            return self.spans.iter().map(|span| (span.tone, span.text.clone())).collect();
        }
        let (mut parser, coloured) = (WinconBytes::new(), self.coloured(usize::MAX));
        parser.extract_next(coloured.as_bytes()).map(|(style, text)| (Tone::of(style), text)).collect()
    }

    /// The text alone, on one line.
    pub(crate) fn text(&self) -> String {
        strip_str(&self.coloured(usize::MAX)).to_string()
    }
}

impl Section {
    /// The lines under the heading, without colour.
    pub(crate) fn body(&self) -> String {
        self.lines.iter().map(Line::text).collect::<Vec<_>>().join("\n")
    }
}

/// Why a command could not run.
pub fn error_lines(message: &str) -> Vec<Line> {
    let mut lines = message.lines();
    let first = Line::at(0).toned(Tone::Removed, "error: ").plain(lines.next().unwrap_or_default());
    [first].into_iter().chain(lines.map(|line| Line::at(2).plain(line))).collect()
}

/// `1 cluster`, `2 clusters`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
