//! The report as one page that needs nothing else, to attach to a ticket.
//!
//! All of it is in the markup: the script only searches, filters and folds. Users' text gets in through `markup` alone.

mod card;
mod findings;
mod fleet;
mod markup;
mod overview;
mod part;
mod timeline;

use std::cmp::Reverse;

use capi_check::report::Report;
use sha2::{Digest, Sha256};

use crate::layout::{Mark, Marks};
use crate::line::error_lines;
use crate::several::{Outcome, Several};
use crate::{Detail, Result};
use markup::{inline, key, listing, look, text};
use overview::{Concern, Mood, banner};
use part::Part;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// For the cards' bodies. With a tile and a heading for each of 2,000 Clusters, the page stays within 5 MB.
const ROOM: usize = 3_200_000;
const PROGRAM: &str = "capi-check";

/// A page that needs nothing else.
pub fn report(report: &Report, detail: Detail) -> Result<String> {
    let part = Part::of(report, detail, "", ROOM)?;
    let subject = report.target.as_ref().map_or(PROGRAM.into(), |target| format!("{PROGRAM} of {target}"));
    let title = format!("{subject} {} · {}", part.mood.words(), part.layout.closing.text());
    Ok(page(&title, &banner(1, &subject, part.mood, &part.overview()), &part.marks, &part.sections(2)))
}

/// The verdict and the concerns of all, then the targets, the worst first.
pub(crate) fn several(several: &Several) -> Result<String> {
    let room = ROOM / (several.outcomes.len() + 1);
    let repository = Part::of(&several.repository, several.brief(), "", room)?;
    let targets = several.outcomes.iter().enumerate().map(|(at, outcome)| Target::of(outcome, &format!("t{at}"), room));
    let mut targets = targets.collect::<Result<Vec<_>>>()?;
    targets.sort_by_key(|target| Reverse(target.mood));

    let mood = targets.iter().map(|target| target.mood).fold(repository.mood, Mood::max);
    let marks = targets.iter().flat_map(|target| &target.marks).chain(&repository.marks).copied().collect();
    let concerns = targets.iter().flat_map(|target| &target.concerns).chain(&repository.concerns);
    let total = several.closing().pop().unwrap_or_default();
    let overview = [
        format!("<p class=answer>{}</p>\n", inline(&total)),
        format!("<table class=targets>{}</table>\n", targets.iter().map(|it| it.row.as_str()).collect::<String>()),
        overview::concerns(&concerns.cloned().collect::<Vec<_>>()),
        overview::gates(&repository.layout.gates),
    ];
    let sections = repository.sections(2) + &targets.iter().map(|it| it.section.as_str()).collect::<String>();
    let title = format!("{PROGRAM} {} · {}", mood.words(), total.text());
    Ok(page(&title, &banner(1, PROGRAM, mood, &overview.concat()), &marks, &sections))
}

/// One of several. Its strings are HTML.
struct Target {
    mood: Mood,
    marks: Marks,
    concerns: Vec<Concern>,
    row: String,
    section: String,
}

impl Target {
    fn of(outcome: &Outcome, id: &str, room: usize) -> Result<Self> {
        let name = text(&outcome.name);
        let new = |mood: Mood, answer: &str, overview: &str, sections: &str| Self {
            mood,
            marks: Marks::new(),
            concerns: Vec::new(),
            row: format!("<tr><th><a href=#{id}>{name}</a><td>{}<td>{answer}</tr>\n", mood.badge()),
            section: format!("<article id={id}>{}{sections}</article>\n", banner(2, &outcome.name, mood, overview)),
        };
        let report = match &outcome.report {
            Ok(report) => report,
            Err(error) => {
                let lines = error_lines(error);
                return Ok(new(Mood::CouldNotRun, &inline(&lines[0]), &listing(&lines), ""));
            }
        };
        let part = Part::of(report, outcome.detail, id, room)?;
        let crossed = report.gates.iter().zip(&part.layout.gates).filter(|(gate, _)| gate.crossed);
        let answer = inline(&part.layout.closing) + &markup::paragraphs(crossed.map(|(_, line)| line));
        let target = new(part.mood, &answer, &part.overview(), &part.sections(3));
        let named = |it: Concern| Concern { words: format!("<b>{name}</b>: {}", it.words), ..it };
        Ok(Self { marks: part.marks, concerns: part.concerns.into_iter().map(named).collect(), ..target })
    }
}

fn page(title: &str, banner: &str, marks: &Marks, sections: &str) -> String {
    // A browser hashes what it has parsed, in which a line ends with a line feed whatever the checkout made of it.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let hash = |source: &str| data_encoding::BASE64.encode(&Sha256::digest(source));
    let filter = |mark: &Mark| {
        let (look, key, words) = (look(*mark), key(*mark), mark.words().0);
        format!("<button class=\"badge {look}\" value={key} aria-pressed=false>{words}</button>")
    };
    format!(
        include_str!("page.html"),
        title = text(title),
        style_hash = hash(&style),
        script_hash = hash(&script),
        style = style,
        script = script,
        most_named_tiles = fleet::MOST_NAMED_TILES,
        banner = banner,
        filters = marks.iter().map(filter).collect::<String>(),
        sections = sections,
        version = env!("CARGO_PKG_VERSION"),
    )
}
