//! Which Clusters are generated, the most telling first. Each differs in a few choices from one that reconciles.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use capi_check_go::template::outline::{Key, Use, Way};
use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::bench::Bench;
use super::choice::{Choice, Draft};
use super::dimensions::{self, Place};
use super::readers::Reader;
use super::search::{Search, Sought};
use super::trial::{Fault, FaultKey, Trial};
use super::values::Want;
use crate::load::field_error::FieldError;
use crate::load::model::{Op, Patch};

const MOST_CLUSTERS: usize = 1000;
/// Faults in a row that one Cluster is steered around.
const MOST_ESCAPES: usize = 64;

pub(super) struct Tour<'b, 'a> {
    pub search: Search<'b, 'a>,
    /// The Clusters, of which no two are alike.
    pub drafts: Vec<Draft>,
    /// The smallest Cluster that gets past the faults that one can get past.
    pub base: Draft,
    /// Clusters in which an operation reads an empty text or a zero. Few people write one, so they are not tried.
    pub zeros: Vec<Draft>,
    /// Each fault, with the first Cluster that showed it.
    pub faults: Vec<(Fault, Draft)>,
    pub reached: BTreeSet<String>,
    pub unseen_parents: BTreeMap<FieldPath, FieldError>,
    /// The conditions that hold for no valid Cluster.
    pub never_on: Vec<&'b Reader<'a>>,
    pub is_cut_short: bool,
    positions: HashMap<Value, usize>,
    known: HashSet<(FaultKey, bool)>,
    without_escape: HashSet<FaultKey>,
}

/// How to turn a patch on and off.
struct Switch {
    on: Option<Draft>,
    off: Option<Draft>,
}

impl<'b, 'a> Tour<'b, 'a> {
    pub fn of(bench: &'b Bench<'a>) -> Self {
        let (drafts, base, faults, reached, unseen_parents, never_on, is_cut_short, positions, known, without_escape) =
            Default::default();
        let search = Search::new(bench);
        let mut tour = Self {
            search,
            drafts,
            base,
            zeros: Vec::new(),
            faults,
            reached,
            unseen_parents,
            never_on,
            is_cut_short,
            positions,
            known,
            without_escape,
        };
        bench.weigh_templates();
        tour.base = tour.steer(Draft::default());
        if tour.drafts.is_empty() {
            return tour;
        }
        let mut switches = HashMap::new();
        for condition in bench.readers.iter().filter(|it| it.operation.is_none()) {
            switches.insert(condition.patch.name.as_str(), tour.switch(condition));
        }
        tour.all_on(&switches);
        tour.pairs(&switches);
        let start =
            |patch: &Patch, base: &Draft| switches.get(&*patch.name).map_or(Some(base.clone()), |it| it.on.clone());
        for reader in &bench.readers {
            let on = start(reader.patch, &tour.base).or_else(|| reader.operation.is_none().then(|| tour.base.clone()));
            if let Some(on) = on {
                tour.vary(reader, &on);
            }
        }
        tour.each_field();
        tour.is_cut_short |= bench.is_spent();
        tour
    }

    /// Adds the Cluster, unless there is one like it, and gives its position.
    pub fn add(&mut self, draft: &Draft) -> Option<(usize, Rc<Trial>)> {
        let (manifest, trial) = self.search.trial(draft)?;
        let position = *self.positions.entry(manifest).or_insert(self.drafts.len());
        if position == self.drafts.len() {
            self.drafts.push(draft.clone());
        }
        Some((position, trial))
    }

    fn visit(&mut self, draft: &Draft) -> Option<Rc<Trial>> {
        if self.drafts.len() >= MOST_CLUSTERS {
            self.is_cut_short = true;
            return None;
        }
        let (_, trial) = self.add(draft)?;
        self.reached.extend(trial.reached.iter().cloned());
        self.unseen_parents.extend(trial.unseen_parents.iter().map(|it| (it.path.clone(), it.clone())));
        let new = trial.faults.iter().filter(|fault| self.known.insert((fault.key(), fault.is_sure)));
        self.faults.extend(new.map(|fault| (fault.clone(), draft.clone())));
        Some(trial)
    }

    /// The first fault hides all that comes after it, so this adds the choices that get past each.
    fn steer(&mut self, mut draft: Draft) -> Draft {
        let fixed: Vec<Choice> = draft.beyond(&self.base).cloned().collect();
        let mut passed = Vec::new();
        for _ in 0..MOST_ESCAPES {
            let Some(trial) = self.visit(&draft) else { break };
            let Some(stop) = trial.stops().find(|stop| !self.without_escape.contains(&stop.key())) else { break };
            match self.search.escape(&draft, stop, &fixed, &passed) {
                Some(other) => {
                    passed.push(stop.key());
                    draft = other;
                }
                None => self.without_escape.extend([stop.key()]),
            }
        }
        draft
    }

    fn switch(&mut self, condition: &'b Reader<'a>) -> Switch {
        let uses: Vec<_> = condition.outline.uses.iter().collect();
        let [on, off] = [true, false]
            .map(|wanted| self.search.solve(&self.base, condition, &uses, |probe| Some(probe.is_on()? == wanted)));
        if matches!(on, Sought::Impossible) {
            self.never_on.push(condition);
        }
        let [on, off] = [on, off].map(|sought| Some(self.steer(sought.found()?)));
        Switch { on, off }
    }

    fn all_on(&mut self, switches: &HashMap<&str, Switch>) {
        let (bench, base) = (self.search.bench, self.base.clone());
        let in_order = bench.mould.blueprint.class().patches.iter().filter_map(|patch| switches.get(&*patch.name));
        let of_patches: Vec<Vec<_>> =
            in_order.filter_map(|it| Some(it.on.as_ref()?.beyond(&base).cloned().collect())).collect();
        let variables = bench.mould.variables.keys().filter_map(|name| self.place_of(name));
        let in_full: Vec<_> = variables.map(|place| vec![place.choice(Want::Full)]).collect();
        for additions in [of_patches.clone(), [in_full, of_patches].concat()] {
            let mut draft = base.clone();
            for choices in additions.iter().take_while(|_| !bench.is_spent()) {
                draft = Some(draft.with(choices)).filter(|it| bench.manifest(it).is_ok()).unwrap_or(draft);
            }
            self.visit(&draft);
        }
    }

    /// Each patch with each earlier one that makes, replaces or removes a parent of what it writes, on and off.
    fn pairs(&mut self, switches: &HashMap<&str, Switch>) {
        let (bench, base) = (self.search.bench, self.base.clone());
        let mut seen = HashSet::new();
        for (at, later) in bench.readers.iter().enumerate().take_while(|_| !bench.is_spent()) {
            bench.spend(at);
            let (Some((_, operation)), Some(Switch { on: Some(on), .. })) =
                (later.operation, switches.get(&*later.patch.name))
            else {
                continue;
            };
            let needs = |earlier: &&Reader| {
                let is_same = earlier.operation.is_some_and(|(_, it)| it.pointer == operation.pointer);
                earlier.writes_above(later) && !(is_same && operation.op == Op::Add)
            };
            for earlier in bench.readers[..at].iter().filter(needs) {
                let switch = switches.get(&*earlier.patch.name);
                let Some(switch) = switch.filter(|_| seen.insert((&earlier.patch.name, &later.patch.name))) else {
                    continue;
                };
                for other in switch.on.iter().chain(&switch.off) {
                    self.visit(&other.with(on.beyond(&base)));
                }
            }
        }
    }

    /// Takes each branch of the reader's template both ways, and tries each choice for what it reads there.
    fn vary(&mut self, reader: &Reader, on: &Draft) {
        let (bench, outline) = (self.search.bench, &reader.outline);
        let mut witnesses: HashMap<Way, Draft> = HashMap::new();
        for branch in outline.branches.iter().take_while(|_| !bench.is_spent()) {
            let Some(start) = branch.inside.map_or(Some(on), |way| witnesses.get(&way)).cloned() else { continue };
            let uses: Vec<&Use> = branch.uses.iter().map(|at| &outline.uses[*at]).collect();
            for way in [(branch.site, true), (branch.site, false)] {
                let sought = self.search.solve(&start, reader, &uses, |probe| Some(probe.route.ways.contains(&way)));
                if let Some(draft) = sought.found() {
                    self.visit(&draft);
                    witnesses.insert(way, draft);
                }
            }
        }
        let mut seen = HashSet::new();
        let ways = outline.uses.iter().map(|used| used.inside).filter(|way| seen.insert(*way));
        for way in ways.take_while(|_| !bench.is_spent()) {
            let Some(start) = way.map_or(Some(on), |way| witnesses.get(&way)) else { continue };
            bench.spend(outline.uses.len());
            for dimension in dimensions::of(&bench.mould, outline.uses.iter().filter(|used| used.inside == way)) {
                for choice in &dimension.choices {
                    self.visit(&start.with([choice]));
                }
                let zero = dimension.zero.filter(|_| reader.operation.is_some() && self.zeros.len() < MOST_CLUSTERS);
                self.zeros.extend(zero.map(|zero| start.with([&zero])));
            }
        }
    }

    /// Each enum value and each switch, and each optional variable and field both set and left out.
    fn each_field(&mut self) {
        let bench = self.search.bench;
        let mut level: Vec<_> = bench.mould.variables.keys().filter_map(|name| self.place_of(name)).collect();
        while !level.is_empty() && !self.is_cut_short && !bench.is_spent() {
            for choice in level.iter().flat_map(Place::choices) {
                self.visit(&self.base.with([&choice]));
            }
            level = level.iter().flat_map(Place::parts).collect();
        }
    }

    fn place_of(&self, variable: &str) -> Option<Place<'b>> {
        Place::of(&self.search.bench.mould, &[Key::Field(variable.into())]).ok()
    }
}
