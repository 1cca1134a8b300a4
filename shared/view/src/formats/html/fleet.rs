//! The Clusters: a tile for each, and a card for all those that have the same result.

use std::collections::{BTreeMap, HashMap};

use capi_check::report::{Command, Report};

use super::card::Card;
use super::markup::{badge, keys, listing, look, text};
use crate::Detail;
use crate::layout::{ClusterGroup, Mark, Marks, cluster_marks, clusters_in_full, shown_clusters};
use crate::line::{Line, Tone, count};

/// Of more Clusters than this, the tiles are too small for names.
pub(super) const MOST_NAMED_TILES: usize = 60;
const MOST_IN_FULL: usize = 50;

#[derive(Default)]
pub(super) struct Fleet {
    marks: BTreeMap<String, Marks>,
    /// The `id` of each Cluster's card.
    places: HashMap<String, String>,
    pub cards: Vec<Card>,
}

impl Fleet {
    /// Every `id` starts with `scope`.
    pub fn of(report: &Report, detail: Detail, scope: &str) -> Self {
        let groups = shown_clusters(report, detail);
        if groups.is_empty() && !matches!(report.command, Command::Plan | Command::Rollout) {
            return Self::default();
        }
        let mut fleet = Self { marks: cluster_marks(report), ..Self::default() };
        fleet.add_affected(report, &groups, detail, scope);
        fleet.add_others(scope);
        fleet.cards.sort_by_key(|card| card.marks.first().copied());
        fleet
    }

    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.marks.values().flatten().copied()
    }

    pub fn marks_of(&self, clusters: &[String]) -> Marks {
        clusters.iter().filter_map(|name| self.marks.get(name)).flatten().copied().collect()
    }

    fn add_affected(&mut self, report: &Report, groups: &[ClusterGroup], detail: Detail, scope: &str) {
        let most = if detail.is_full { 0 } else { MOST_IN_FULL };
        let firsts: Vec<_> = groups.iter().take(most).map(|group| group.members[0].as_str()).collect();
        let uncut = clusters_in_full(report, &firsts, detail);
        for group in groups {
            // The text has something to say of these, even if no mark has.
            for member in &group.members {
                let marks = self.marks.entry(member.clone()).or_default();
                marks.remove(&Mark::Unchanged);
                marks.extend(marks.is_empty().then_some(Mark::Update));
            }
            let mut card = self.card(scope, &group.members, &group.section.heading, listing(&group.section.lines));
            if let Some(lines) = uncut.get(&group.members[0]).filter(|lines| **lines != group.section.lines) {
                card.in_full = listing(lines);
            }
            self.cards.push(card);
        }
    }

    /// The Clusters in which nothing moves now. That is not always good news.
    fn add_others(&mut self, scope: &str) {
        let mut others: BTreeMap<Mark, Vec<String>> = BTreeMap::new();
        for (name, marks) in self.marks.iter().filter(|(name, _)| !self.places.contains_key(*name)) {
            others.entry(gravest(marks)).or_default().push(name.clone());
        }
        for (mark, members) in others {
            let heading = Line::at(0).toned(Tone::Strong, &members[0]);
            let heading = match members.len() - 1 {
                0 => heading,
                more => heading.plain(format_args!(", and {}", count(more, "other cluster"))),
            };
            let words = match mark {
                Mark::Error | Mark::BlindSpot => "Machines may go here that the totals do not count. See the findings.",
                Mark::NotCleared => {
                    "An error or a blind spot that names no Cluster may hide a change. See the findings."
                }
                Mark::Later => "No Machine goes now, but some are due at a set time, or once the errors are mended.",
                Mark::Held => "No Machine goes, since a hold stops it. See its timeline.",
                Mark::Warning => "No Machine was found to come or go. See the findings.",
                _ => "No Machine was found to come or go.",
            };
            let card = self.card(scope, &members, &heading, format!("<p class=remark>{words}</p>"));
            self.cards.push(Card { starts_folded: mark == Mark::Unchanged, ..card });
        }
    }

    fn card(&mut self, scope: &str, members: &[String], heading: &Line, body: String) -> Card {
        let id = format!("{scope}c{}", self.cards.len());
        self.places.extend(members.iter().map(|name| (name.clone(), id.clone())));
        let mut marked: BTreeMap<Mark, usize> = BTreeMap::new();
        for mark in members.iter().flat_map(|name| &self.marks[name]) {
            *marked.entry(*mark).or_default() += 1;
        }
        let badges = marked.iter().map(|(mark, number)| {
            let share = if *number < members.len() { format!(" in {number}") } else { String::new() };
            badge(*mark, &share)
        });
        let card = Card::new(id, marked.keys().copied().collect(), heading, body);
        Card { badges: badges.collect(), ..card.standing_for(members) }
    }

    /// A row for each mark, with the Clusters of which it is the gravest.
    pub fn tiles(&self) -> String {
        let is_dense = self.marks.len() > MOST_NAMED_TILES;
        let mut rows: BTreeMap<Mark, Vec<String>> = BTreeMap::new();
        for (name, marks) in &self.marks {
            let tile = format!("<a href=#{} data-marks=\"{}\">{}</a>\n", self.places[name], keys(marks), text(name));
            rows.entry(gravest(marks)).or_default().push(tile);
        }
        let row = |(mark, tiles): (Mark, Vec<String>)| {
            format!(
                "<div class=\"row {}\"><p><b>{}</b> <span>{}</span></p><div class=\"tiles{}\">{}</div></div>\n",
                look(mark),
                mark.words().0,
                count(tiles.len(), "cluster"),
                if is_dense { " dense" } else { "" },
                tiles.concat()
            )
        };
        rows.into_iter().map(row).collect()
    }
}

fn gravest(marks: &Marks) -> Mark {
    marks.first().copied().unwrap_or(Mark::Unchanged)
}
