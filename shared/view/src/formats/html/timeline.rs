//! The rollout as charts: a row for each owner, a column for each stage, and in each bar a piece for each round.

use std::collections::BTreeMap;

use capi_check::report::{Report, Step};

use super::card::{Card, omission};
use super::fleet::Fleet;
use super::markup::{class, inline, listing, text};
use crate::Detail;
use crate::layout::Marks;
use crate::layout::timeline::{self, Timeline};
use crate::line::{Line, Tone, count};

const MOST_CHARTS: usize = 100;
const MOST_UNFOLDED: usize = 3;
/// More stages than this cannot be read side by side, and are listed.
const MOST_STAGES: usize = 24;
/// Smaller pieces would blur.
const MOST_PIECES: usize = 40;

/// A card for all Clusters with the same steps, then the hosts and the capacity. Every `id` starts with `scope`.
pub(super) fn cards(report: &Report, detail: Detail, scope: &str, fleet: &Fleet) -> Vec<Card> {
    let timelines = timeline::of_at_least(1, report, detail);
    let shown = if detail.is_full { timelines.len() } else { timelines.len().min(MOST_CHARTS) };
    let card = |(position, timeline): (usize, &Timeline)| {
        let body = if timeline.stages > MOST_STAGES { listing(&timeline.lines) } else { chart(timeline) };
        let id = format!("{scope}s{position}");
        let card = Card::new(id, fleet.marks_of(&timeline.members), &timeline.heading, body);
        Card { badges: String::new(), starts_folded: position >= MOST_UNFOLDED, ..card.standing_for(&timeline.members) }
    };
    let mut cards: Vec<_> = timelines[..shown].iter().enumerate().map(card).collect();
    if shown < timelines.len() {
        let heading = Line::at(0).plain(count(timelines.len() - shown, "more timeline"));
        cards.push(Card::new(format!("{scope}s{shown}"), Marks::new(), &heading, omission("", detail.hints)));
    }
    let (demands, uncut) = (timeline::demands(report, detail), timeline::demands(report, detail.in_full()));
    cards.extend(Card::of_sections(&format!("{scope}d"), &demands, &uncut));
    cards
}

fn chart(timeline: &Timeline) -> String {
    let longest = |stage| timeline.steps.iter().filter(|step| step.stage == stage).map(length).max().unwrap_or(1);
    let lengths: Vec<_> = (1..=timeline.stages).map(longest).collect();
    let whole: usize = lengths.iter().sum();
    // The owners' column takes the rest.
    let columns: String =
        lengths.iter().map(|length| format!("<col width={}%>", (80 * length / whole).max(1))).collect();
    let stages: String = (1..=timeline.stages).map(|stage| format!("<th scope=col>Stage {stage}")).collect();

    let is_alone = timeline.members.len() == 1;
    let mut rows = String::new();
    let mut undrawn: BTreeMap<_, Vec<&Step>> = BTreeMap::new();
    for step in timeline.steps {
        undrawn.entry(&step.owner).or_default().push(step);
    }
    for (step, title) in timeline.steps.iter().zip(&timeline.titles) {
        let Some(own) = undrawn.remove(&step.owner) else { continue };
        rows += &format!("<tr><th scope=row>{}", text(title).replace('/', "/<wbr>"));
        for (stage, longest) in (1..).zip(&lengths) {
            rows += "<td>";
            rows.extend(own.iter().filter(|step| step.stage == stage).map(|step| bar(step, *longest, is_alone)));
        }
        rows += "\n";
    }
    format!("<div class=chart><table><col>{columns}<tr><th scope=col>Owner{stages}\n{rows}</table></div>")
}

/// In rounds. A step that has none, or whose provider sets the pace, is drawn as one.
fn length(step: &Step) -> usize {
    step.rounds.unwrap_or(1).max(1)
}

/// Each Cluster has times of its own, so a step has its time only where its Cluster `is_alone` in the chart.
fn bar(step: &Step, longest: usize, is_alone: bool) -> String {
    let work = timeline::work(Line::at(0), step);
    let tones: Vec<_> = work.pieces().into_iter().map(|(tone, _)| tone).collect();
    let gravest = [Tone::Unsure, Tone::Waiting, Tone::Removed, Tone::Changed, Tone::Added];
    let tone = gravest.into_iter().find(|tone| tones.contains(tone)).unwrap_or(Tone::Quiet);
    let shape = match step.rounds {
        _ if step.hold.is_some() || step.unknown > 0 => "class=open".into(),
        Some(rounds @ 2..=MOST_PIECES) => format!("class=rounds pathLength={rounds}"),
        Some(1..) => String::new(),
        Some(0) | None => "class=open".into(),
    };
    let width = (100 * length(step) / longest).max(2);
    let version = step.version.as_ref().map_or(String::new(), |version| format!("<b>{}</b> ", text(version)));
    let time =
        step.duration.filter(|_| is_alone).map_or(String::new(), |time| format!(", {}", timeline::duration(time)));
    format!(
        "<svg class={} aria-hidden=true><line x2={width}% y1=50% y2=50% {shape} /></svg><p>{version}{}{time}</p>",
        class(tone),
        inline(&work)
    )
}
