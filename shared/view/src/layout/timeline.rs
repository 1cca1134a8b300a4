//! The order of a rollout, and what it needs.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use capi_check::report::{Capacity, ClusterTotals, Names, OwnerRef, Report, Seconds, Step, TemplateHosts, Totals};

use super::owners::effect_in_words;
use super::{alike, qualified};
use crate::Detail;
use crate::line::{Line, Section, Tone, count};

const MOST_TIMELINES: usize = 5;
const MOST_STEPS: usize = 16;
const MOST_TEMPLATES: usize = 5;
const MOST_POOLS: usize = 5;

/// The totals, in one line.
pub(super) fn needs(report: &Report) -> Option<Line> {
    let totals = report.totals.as_ref().filter(|it| report.summary.provision > 0 || it.spare_hosts > 0)?;
    let mut line = Line::at(0).plain("On the way: ");
    if totals.lower_bound.is_some() {
        line = line.toned(Tone::Unsure, "at least ");
    }
    let (made, hosts) = (count(report.summary.provision, "new Machine"), count(totals.spare_hosts, "spare host"));
    Some(line.plain(format_args!("{made} and {hosts} at the peak")).plain(length(totals.rounds, totals.duration)))
}

/// The steps that some Clusters have in common, as the first of them has them.
pub(crate) struct Timeline<'a> {
    /// Each Cluster, as `namespace/name`.
    pub members: Vec<String>,
    pub stages: usize,
    pub steps: &'a [Step],
    /// What the owner of each step is called.
    pub titles: Vec<String>,
    pub heading: Line,
    pub lines: Vec<Line>,
}

/// The Clusters that have more than one stage, then the hosts and the capacity.
pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    let timelines = of_at_least(2, report, detail);
    let (shown, hidden) = detail.first(MOST_TIMELINES, &timelines);
    let section = |Timeline { heading, lines, .. }: &Timeline| {
        let (shown, hidden) = detail.first(MOST_STEPS, lines);
        Section {
            heading: heading.clone(),
            lines: shown.iter().cloned().chain(detail.more(2, hidden, "steps")).collect(),
        }
    };
    let rest = detail.more(0, hidden, "timelines").map(|heading| Section { heading, lines: Vec::new() });
    shown.iter().map(section).chain(rest).chain(demands(report, detail)).collect()
}

/// The timelines that have so many stages, the longest first.
pub(crate) fn of_at_least(stages: usize, report: &Report, detail: Detail) -> Vec<Timeline<'_>> {
    let Some(totals) = &report.totals else { return Vec::new() };
    let title = titles(report);
    let steps = report.timeline.chunk_by(|a, b| (&a.namespace, &a.cluster) == (&b.namespace, &b.cluster));
    let lines_of = |steps: &[Step]| step_lines(steps, |step| title(&step.namespace, &step.owner));
    let staged = totals.clusters.iter().zip(steps).filter(|(it, _)| it.stages >= stages).map(|(cluster, steps)| {
        let key = match detail.is_full {
            false => {
                let text: String = lines_of(steps).iter().flat_map(Line::essence).collect();
                Names::of([(&*cluster.namespace, &*cluster.cluster)]).mask(&text)
            }
            true => qualified(&cluster.namespace, &cluster.cluster),
        };
        (key, (cluster, steps))
    });
    let timelines = alike::group(staged).into_iter().map(|same| {
        let clusters: Vec<_> = same.iter().map(|(cluster, ..)| *cluster).collect();
        let (first, steps) = same[0];
        Timeline {
            members: clusters.iter().map(|it| qualified(&it.namespace, &it.cluster)).collect(),
            stages: first.stages,
            steps,
            titles: steps.iter().map(|step| title(&step.namespace, &step.owner)).collect(),
            heading: heading(&clusters),
            lines: lines_of(steps),
        }
    });
    let mut timelines: Vec<_> = timelines.collect();
    timelines.sort_by_key(|it| Reverse((it.stages, it.members.len())));
    timelines
}

/// The hosts and the capacity.
pub(crate) fn demands(report: &Report, detail: Detail) -> Vec<Section> {
    let Some(totals) = &report.totals else { return Vec::new() };
    hosts(totals, detail).into_iter().chain(capacity(totals, titles(report), detail)).collect()
}

/// Calls an owner of a namespace by its role, if it has one.
fn titles(report: &Report) -> impl Fn(&str, &OwnerRef) -> String {
    let roles = LazyCell::new(move || {
        let owners = report.owners.iter();
        let roles = owners.filter_map(|it| Some(((&*it.namespace, &*it.kind, &*it.name), it.role.as_deref()?)));
        roles.collect::<HashMap<_, _>>()
    });
    move |namespace: &str, OwnerRef { kind, name, .. }: &OwnerRef| {
        roles.get(&(namespace, &**kind, &**name)).map_or_else(|| format!("{kind} {name}"), |role| (*role).into())
    }
}

fn heading(same: &[&ClusterTotals]) -> Line {
    let cluster = same[0];
    let name = qualified(&cluster.namespace, &cluster.cluster);
    let mut heading = Line::at(0).toned(Tone::Strong, format_args!("Timeline of {name}"));
    if same.len() > 1 {
        heading = heading.plain(format_args!(", and {} like it", count(same.len() - 1, "cluster")));
    }
    // Each Cluster has times of its own.
    let times: Option<Vec<_>> = same.iter().map(|cluster| cluster.duration).collect();
    let time = times.and_then(|times| times.into_iter().reduce(Seconds::or));
    heading.plain(format_args!(": {}", count(cluster.stages, "stage"))).plain(length(cluster.rounds, time))
}

fn step_lines(steps: &[Step], title: impl Fn(&Step) -> String) -> Vec<Line> {
    let titles: Vec<_> = steps.iter().map(title).collect();
    let width = titles.iter().map(|title| title.chars().count()).max().unwrap_or_default();
    let digits = steps.last().map_or(1, |step| step.stage.to_string().len());
    let line = |(step, title): (&Step, &String)| {
        let line = Line::at(2).plain(format_args!("{:digits$}  {title}", step.stage));
        let line = line.incidental(Tone::Plain, " ".repeat(width - title.chars().count() + 2));
        work(line.plain(step.version.as_ref().map_or(String::new(), |version| format!("{version}  "))), step)
    };
    steps.iter().zip(&titles).map(line).collect()
}

pub(crate) fn work(mut line: Line, step: &Step) -> Line {
    let replace = step.create.min(step.delete);
    let counted = [
        (if step.may_be_cut_short { "replace up to" } else { "replace" }, replace, Tone::Changed),
        ("create", step.create - replace, Tone::Added),
        ("delete", step.delete - replace, Tone::Removed),
        ("update in place", step.update_in_place, Tone::Changed),
        ("unknown", step.unknown, Tone::Unsure),
    ];
    let mut parts: Vec<_> = (counted.into_iter().filter(|(_, number, _)| *number > 0))
        .map(|(word, number, tone)| (format!("{word} {number}"), tone))
        .collect();
    parts.extend(
        step.hosted.filter(|_| step.hold.is_none()).map(effect_in_words).map(|(word, tone)| (word.into(), tone)),
    );
    parts.extend(step.scheduled_for.map(|time| (format!("replace {} from {time}", step.scheduled), Tone::Waiting)));
    parts.extend(step.rounds.filter(|rounds| *rounds > 1).map(|rounds| (count(rounds, "round"), Tone::Plain)));
    parts.extend((step.extra_hosts > 0).then(|| (count(step.extra_hosts, "spare host"), Tone::Plain)));
    parts.extend(step.hold.as_ref().map(|hold| (format!("stops: {}", hold.message), Tone::Waiting)));
    for (position, (words, tone)) in parts.into_iter().enumerate() {
        line = line.plain(if position == 0 { "" } else { ", " }).toned(tone, words);
    }
    line
}

/// One template's hosts are the total, which the opening has.
fn hosts(totals: &Totals, detail: Detail) -> Option<Section> {
    let is_asked_for = detail.is_full && !totals.templates.is_empty();
    let why = totals.lower_bound.as_ref().filter(|_| totals.spare_hosts > 0);
    if totals.templates.len() < 2 && !is_asked_for && why.is_none() {
        return None;
    }
    let (shown, hidden) = detail.first(MOST_TEMPLATES, &totals.templates);
    let line = |TemplateHosts { namespace, kind, name, spare_hosts, .. }: &TemplateHosts| {
        Line::at(2).plain(format_args!("{kind} {}: {spare_hosts}", qualified(namespace, name)))
    };
    let why = why.map(|why| Line::at(2).toned(Tone::Unsure, format_args!("perhaps more: {why}")));
    let lines = shown.iter().map(line).chain(detail.more(2, hidden, "templates")).chain(why).collect();
    Some(Section { heading: Line::at(0).toned(Tone::Strong, "Spare hosts at the peak"), lines })
}

/// The pools that fall below what they have today, those that lose the greatest share first.
fn capacity(totals: &Totals, title: impl Fn(&str, &OwnerRef) -> String, detail: Detail) -> Option<Section> {
    let all = totals.clusters.iter().flat_map(|cluster| cluster.pools.iter().map(move |pool| (cluster, pool)));
    let mut falling: Vec<_> = all
        .filter_map(|(cluster, pool)| Some((cluster, pool, pool.lowest_available.filter(|it| *it < pool.machines)?)))
        .collect();
    falling.sort_by_key(|(_, pool, lowest)| lowest * 1000 / pool.machines);
    let (shown, hidden) = detail.first(MOST_POOLS, &falling);
    let line = |(cluster, pool, lowest): &(&ClusterTotals, &Capacity, usize)| {
        let (name, owner) = (qualified(&cluster.namespace, &cluster.cluster), title(&cluster.namespace, &pool.owner));
        let tone = if *lowest == 0 { Tone::Removed } else { Tone::Changed };
        Line::at(2).plain(format_args!("{name}, {owner}: ")).toned(tone, format_args!("{lowest} of {}", pool.machines))
    };
    let lines: Vec<_> = shown.iter().map(line).chain(detail.more(2, hidden, "pools")).collect();
    (!lines.is_empty())
        .then(|| Section { heading: Line::at(0).toned(Tone::Strong, "Lowest available capacity"), lines })
}

/// `, 6 rounds, 4 to 9 min and the drains`, as far as it is known.
fn length(rounds: Option<usize>, time: Option<Seconds>) -> String {
    let rounds = rounds.filter(|rounds| *rounds > 0).map(|rounds| format!(", {}", count(rounds, "round")));
    rounds.into_iter().chain(time.map(|time| format!(", {} plus draining", duration(time)))).collect()
}

/// `4 to 9 min`, rounded outwards.
pub(crate) fn duration(Seconds { min_seconds, max_seconds, .. }: Seconds) -> String {
    let (unit, word) = match min_seconds {
        0..60 if max_seconds < 600 => (1, "s"),
        0..10_800 => (60, "min"),
        _ => (3600, "h"),
    };
    match (min_seconds / unit, max_seconds.div_ceil(unit)) {
        (min, max) if min == max => format!("{min} {word}"),
        (min, max) => format!("{min} to {max} {word}"),
    }
}
