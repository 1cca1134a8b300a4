//! The top of the page: the verdict, the totals, and all that qualifies them. No filter hides any of it.

use capi_check::report::Report;

use super::markup::{badge, class, paragraphs, text, wrapped};
use crate::layout::{Mark, shares};
use crate::line::{Line, Tone};
use crate::several::Verdict;

const MOST_CONCERNS_OF_A_KIND: usize = 4;

/// How the verdict looks, from the calmest to the gravest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mood {
    Calm,
    /// It passed, and something is replaced, deleted or held.
    Disruptive,
    Warned,
    Doubtful,
    Failed,
    CouldNotRun,
}

/// Something that makes the totals less than the whole answer.
#[derive(Clone)]
pub(super) struct Concern {
    pub mark: Mark,
    /// HTML.
    pub words: String,
}

impl Mood {
    /// It goes by the colours of the text's last line too, so that it is never calmer than that.
    pub fn of(report: &Report, closing: &Line, marks: impl Iterator<Item = Mark>) -> Self {
        let of_tone = |tone| match tone {
            Tone::Unsure => Self::Doubtful,
            Tone::Changed | Tone::Removed | Tone::Waiting => Self::Disruptive,
            Tone::Plain | Tone::Strong | Tone::Quiet | Tone::Added => Self::Calm,
        };
        let of_mark = |mark: Mark| match mark {
            Mark::Warning => Self::Warned,
            Mark::Update => Self::Calm,
            _ => of_tone(mark.words().1),
        };
        let verdict = if report.passed() { Self::Calm } else { Self::Failed };
        closing.pieces().into_iter().map(|(tone, _)| of_tone(tone)).chain(marks.map(of_mark)).fold(verdict, Self::max)
    }

    pub fn words(self) -> String {
        let (verdict, remark) = match self {
            Self::Calm | Self::Disruptive => (Verdict::Passed, ""),
            Self::Warned => (Verdict::Passed, ", with warnings"),
            Self::Doubtful => (Verdict::Passed, ", but not all is known"),
            Self::Failed => (Verdict::Failed, ""),
            Self::CouldNotRun => (Verdict::CouldNotRun, ""),
        };
        format!("{}{remark}", verdict.words())
    }

    pub fn badge(self) -> String {
        format!("<span class=\"badge mood {}\">{}</span>", class(self.tone()), self.words())
    }

    fn tone(self) -> Tone {
        match self {
            Self::Calm => Tone::Added,
            Self::Disruptive | Self::Warned => Tone::Changed,
            Self::Doubtful => Tone::Unsure,
            Self::Failed | Self::CouldNotRun => Tone::Removed,
        }
    }
}

/// `content` is HTML, under a heading of this `level`.
pub(super) fn banner(level: usize, subject: &str, mood: Mood, content: &str) -> String {
    let (tone, subject, words) = (class(mood.tone()), text(subject), mood.words());
    format!(
        "<header class=\"banner mood {tone}\"><h{level}>{subject} <strong>{words}</strong></h{level}>\n{content}</header>\n"
    )
}

pub(super) fn gates<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    wrapped("<div class=gates>", paragraphs(lines), "</div>")
}

/// The first few of each kind, so that no kind crowds out another.
pub(super) fn concerns(concerns: &[Concern]) -> String {
    let mut sorted: Vec<_> = concerns.iter().collect();
    sorted.sort_by_key(|concern| concern.mark);
    let mut items = String::new();
    for kind in sorted.chunk_by(|a, b| a.mark == b.mark) {
        let item = |words: &str| format!("<li>{}<span>{words}</span></li>\n", badge(kind[0].mark, ""));
        items.extend(kind.iter().take(MOST_CONCERNS_OF_A_KIND).map(|concern| item(&concern.words)));
        if kind.len() > MOST_CONCERNS_OF_A_KIND {
            items += &item(&format!("… and {} more", kind.len() - MOST_CONCERNS_OF_A_KIND));
        }
    }
    wrapped("<ul class=concerns>", items, "</ul>")
}

/// The Machines as figures, over a bar that has a stretch for each.
pub(super) fn machines(report: &Report) -> String {
    let shares = shares(report);
    let all: usize = shares.iter().map(|(number, ..)| number).sum();
    let (mut figures, mut stretches, mut before) = (String::new(), String::new(), 0);
    for (number, words, tone) in shares {
        let tone = class(tone);
        figures += &format!("<li class={tone}><b>{number}</b> {words}</li>");
        stretches += &format!("<rect class={tone} x={before} width={number} height=1 />");
        before += number;
    }
    let bar = format!("</ul><svg class=bar aria-hidden=true viewBox=\"0 0 {all} 1\" preserveAspectRatio=none>");
    wrapped("<ul class=figures aria-label=Machines>", figures, &format!("{bar}{stretches}</svg>"))
}
