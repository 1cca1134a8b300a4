//! A heading that unfolds, and how much of all cards a page has room for.

use super::markup::{badge, inline, keys, listing, text, wrapped};
use crate::Hints;
use crate::layout::Marks;
use crate::line::{Line, Section};

/// So many of a list start unfolded. A browser lays out nothing of the others until they are opened.
const MOST_UNFOLDED: usize = 10;

/// Its strings are HTML.
pub(super) struct Card {
    pub id: String,
    pub marks: Marks,
    pub heading: String,
    pub badges: String,
    pub body: String,
    /// The body with nothing cut, where that says more.
    pub in_full: String,
    /// The Clusters that it stands for, where they are several.
    pub members: String,
    pub starts_folded: bool,
}

impl Card {
    pub fn new(id: String, marks: Marks, heading: &Line, body: String) -> Self {
        let badges = marks.iter().map(|mark| badge(*mark, "")).collect();
        let (in_full, members) = Default::default();
        Self { id, marks, heading: inline(heading), badges, body, in_full, members, starts_folded: false }
    }

    /// A card for each of `sections`, with its namesake in `uncut`. Every `id` starts with `scope`.
    pub fn of_sections(scope: &str, sections: &[Section], uncut: &[Section]) -> Vec<Self> {
        let card = |(position, Section { heading, lines }): (usize, &Section)| {
            let mut namesakes = uncut.iter().filter(|whole| whole.heading == *heading);
            let in_full = match (namesakes.next(), namesakes.next()) {
                (Some(whole), None) if whole.lines != *lines => listing(&whole.lines),
                _ => String::new(),
            };
            Self { in_full, ..Self::new(format!("{scope}{position}"), Marks::new(), heading, listing(lines)) }
        };
        sections.iter().enumerate().map(card).collect()
    }

    /// Lists the Clusters, unless the heading and the body have named them all.
    pub fn standing_for(mut self, members: &[String]) -> Self {
        if members.iter().skip(1).any(|name| !self.body.contains(&text(name))) {
            let (number, names) = (members.len(), text(&members.join(", ")));
            self.members = format!("<details class=members><summary>All {number} clusters</summary>{names}</details>");
        }
        self
    }

    fn html(&self, position: usize) -> String {
        let Self { id, heading, badges, body, members, .. } = self;
        let open = if position < MOST_UNFOLDED && !self.starts_folded { " open" } else { "" };
        let in_full = wrapped("<details class=uncut><summary>In full</summary>", self.in_full.clone(), "</details>");
        format!(
            "<details class=card id={id} data-marks=\"{}\"{open}>\
             <summary><span class=title>{heading}</span> {badges}</summary>\n{body}{in_full}{members}</details>\n",
            keys(&self.marks)
        )
    }
}

/// Drops what does not fit in `room` bytes: first the uncut copies, then the last bodies. Every heading stays.
pub(super) fn fit(mut cards: Vec<&mut Card>, mut room: usize, hints: &Hints) {
    let mut fits = |html: &str| room.checked_sub(html.len()).inspect(|left| room = *left).is_some();
    for card in &mut cards {
        if !fits(&card.body) {
            (card.body, card.in_full) = (omission("", hints), String::new());
        }
    }
    for card in &mut cards {
        if !fits(&card.in_full) {
            card.in_full.clear();
        }
    }
}

/// `what` is empty, or follows a colon.
pub(super) fn omission(what: &str, hints: &Hints) -> String {
    format!("<p class=omission>Left out for size{what}. <code>{}</code> shows everything.</p>", text(hints.verbose))
}

pub(super) fn list(cards: &[Card]) -> String {
    cards.iter().enumerate().map(|(position, card)| card.html(position)).collect()
}
