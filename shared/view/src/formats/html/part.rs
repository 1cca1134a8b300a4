//! All that the page shows of one report.

use capi_check::report::{Command, Report};

use super::card::{self, Card};
use super::findings::Findings;
use super::fleet::Fleet;
use super::markup::{inline, paragraphs, text, wrapped};
use super::overview::{self, Concern, Mood};
use super::timeline;
use crate::formats::data::yaml;
use crate::layout::{Layout, Mark, Marks, lower_bound, other_outcomes, unknowns};
use crate::line::{Line, Tone, count};
use crate::{Detail, Hints, Result};

pub(super) struct Part<'a> {
    report: &'a Report,
    hints: &'static Hints,
    pub layout: Layout,
    pub mood: Mood,
    pub concerns: Vec<Concern>,
    /// What there is to filter by.
    pub marks: Marks,
    fleet: Fleet,
    findings: Findings,
    timeline: Vec<Card>,
    others: Vec<Card>,
}

impl<'a> Part<'a> {
    /// Every `id` starts with `scope`, and the cards' bodies take at most `room` bytes.
    pub fn of(report: &'a Report, detail: Detail, scope: &str, room: usize) -> Result<Self> {
        let layout = Layout::of(report, detail);
        let mut fleet = Fleet::of(report, detail, scope);
        let mut findings = Findings::of(report, detail, scope);
        let mut timeline = timeline::cards(report, detail, scope, &fleet);
        let uncut = other_outcomes(report, detail.in_full());
        let mut others = Card::of_sections(&format!("{scope}o"), &layout.outcomes[layout.first_other..], &uncut);
        others.extend(generated(report, scope)?);
        if !detail.is_full {
            let lists = [&mut findings.cards, &mut others, &mut timeline, &mut fleet.cards];
            card::fit(lists.into_iter().flatten().collect(), room, detail.hints);
        }
        let marks: Marks = fleet.marks().chain(report.findings.iter().flat_map(Mark::of_finding)).collect();
        let mut concerns = std::mem::take(&mut findings.concerns);
        concerns.extend(unknowns(report).iter().map(|line| Concern { mark: Mark::Unknown, words: inline(line) }));
        concerns.extend(lower_bound(report).map(|line| Concern { mark: Mark::Unknown, words: inline(&line) }));
        let mood = Mood::of(report, &layout.closing, marks.iter().copied().chain(concerns.iter().map(|it| it.mark)));
        Ok(Self { report, hints: detail.hints, layout, mood, concerns, marks, fleet, findings, timeline, others })
    }

    /// What goes under the verdict.
    pub fn overview(&self) -> String {
        let Layout { opening, gates, closing, .. } = &self.layout;
        // Without one, a plan passes whatever it replaces.
        let is_ungated = self.report.command == Command::Plan && self.report.gates.is_empty() && self.report.passed();
        let ungated = is_ungated.then(|| Line::at(0).plain("No gate was set, so only an error could fail this plan."));
        let is_lower_bound = self.marks.contains(&Mark::BlindSpot);
        let caveat =
            if is_lower_bound { "<p class=caveat>Machines may go that these totals do not count.</p>" } else { "" };
        [
            format!("<p class=answer>{}</p>{caveat}\n", inline(closing)),
            overview::concerns(&self.concerns),
            overview::gates(ungated.iter().chain(gates)),
            overview::machines(self.report),
            wrapped("<div class=facts>", paragraphs(opening), "</div>"),
        ]
        .concat()
    }

    /// The sections that the search and the filters act on, under headings of this `level`.
    pub fn sections(&self, level: usize) -> String {
        let section = |class: &str, title: &str, content| {
            wrapped(&format!("<section class={class}><h{level}>{title}</h{level}>\n"), content, "</section>")
        };
        let mut findings = card::list(&self.findings.cards);
        if self.findings.left_out > 0 {
            let more = count(self.findings.left_out, "more finding");
            findings += &card::omission(&format!(": {more}"), self.hints);
        }
        let mut lists = [
            section("timeline", "Timeline", card::list(&self.timeline)),
            section("clusters", "Clusters", card::list(&self.fleet.cards)),
            section("others", "Details", card::list(&self.others)),
            section("findings", "Findings", findings),
        ];
        if self.report.summary.errors > 0 {
            lists.rotate_right(1);
        }
        let assumed = self.layout.assumptions.as_ref();
        let assumed = assumed.map(|it| section("assumed", &text(&it.heading.text()), paragraphs(&it.lines)));
        section("fleet", "Fleet", self.fleet.tiles()) + &lists.concat() + &assumed.unwrap_or_default()
    }
}

/// What `render` made, a card for each Cluster.
fn generated(report: &Report, scope: &str) -> Result<Vec<Card>> {
    let mut cards = Vec::new();
    for objects in report.objects.chunk_by(|a, b| a.cluster == b.cluster) {
        let mut body = String::new();
        for generated in objects {
            let lines: String = yaml(&generated.object)?.lines().map(|line| text(line) + "\n").collect();
            body += &format!("<pre><span class=quiet>--- # {}</span>\n{lines}</pre>", text(&generated.role));
        }
        let heading = Line::at(0).toned(Tone::Strong, &objects[0].cluster);
        let heading = heading.plain(format_args!(": {}", count(objects.len(), "object")));
        cards.push(Card::new(format!("{scope}g{}", cards.len()), Marks::new(), &heading, body));
    }
    Ok(cards)
}
