//! The findings as cards, and those of them that a reader must not miss.

use capi_check::report::{Finding, Report, Severity};

use super::card::Card;
use super::markup::{inline, preformatted};
use super::overview::Concern;
use crate::Detail;
use crate::layout::{Mark, finding_groups, finding_section};
use crate::line::{Line, Tone};

const MOST_CARDS: usize = 500;

pub(super) struct Findings {
    pub cards: Vec<Card>,
    pub concerns: Vec<Concern>,
    /// The findings that have no card.
    pub left_out: usize,
}

impl Findings {
    /// Every `id` starts with `scope`.
    pub fn of(report: &Report, detail: Detail, scope: &str) -> Self {
        let mut groups = finding_groups(report, detail);
        // So that none of these is left out for a flood of warnings.
        groups.sort_by_key(|same| !same.iter().copied().any(is_grave));
        let shown = if detail.is_full { groups.len() } else { groups.len().min(MOST_CARDS) };
        let left_out = groups[shown..].iter().map(Vec::len).sum();
        let mut findings = Self { cards: Vec::new(), concerns: Vec::new(), left_out };
        for (position, same) in groups.iter().enumerate() {
            let id = format!("{scope}f{}", position.min(shown - 1));
            if let Some(grave) = same.iter().copied().find(|finding| is_grave(finding)) {
                let mark = Mark::of_finding(grave).first().copied().unwrap_or(Mark::Error);
                let words = format!("<a href=#{id}>{}</a>", inline(&heading(grave, same.len())));
                findings.concerns.push(Concern { mark, words });
            }
            if position < shown {
                findings.cards.push(card(id, same));
            }
        }
        findings
    }
}

fn is_grave(finding: &Finding) -> bool {
    finding.severity == Severity::Error || finding.blind_spot || !finding.effects.is_empty()
}

fn heading(finding: &Finding, times: usize) -> Line {
    let line = Line::at(0).plain(&finding.message).toned(Tone::Quiet, format_args!(" [{}]", finding.code));
    let line = finding.effects.iter().fold(line, |line, effect| line.plain(" · ").toned(Tone::Removed, effect.name()));
    if times > 1 { line.toned(Tone::Strong, format_args!(" ×{times}")) } else { line }
}

fn card(id: String, same: &[&Finding]) -> Card {
    let marks = same.iter().copied().flat_map(Mark::of_finding).collect();
    let body = preformatted(&finding_section(same[0], &same[1..]).lines);
    let card = Card::new(id, marks, &heading(same[0], same.len()), body);
    Card { starts_folded: same[0].severity == Severity::Note, ..card }
}
