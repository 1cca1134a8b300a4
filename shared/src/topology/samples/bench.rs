//! Runs a class on one generated Cluster, or only one of its templates. The work for a class is bounded here.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use capi_check_go::template::TemplateError;
use capi_check_go::template::outline::Route;
use serde_json::{Map, Value};

use super::choice::{BUILTIN, Draft};
use super::cluster::Mould;
use super::readers::{self, Reader};
use crate::admit::apply::{ApiServer, Mode};
use crate::admit::variables::INLINE;
use crate::load::before_after::BeforeAfter;
use crate::load::field_error::FieldError;
use crate::load::manifest::{Object, parse_yaml};
use crate::topology::blueprint::Blueprint;
use crate::topology::generate::{Desired, Generator};
use crate::topology::inputs::{Cluster, TopologyInputs};
use crate::topology::sync::as_controller;

/// In bytes handled. A class of 50 kB gets about 1,000 Clusters.
const MOST_WORK: usize = 64 << 20;
const WORK_OF_GROUP: usize = 2000;
const WORK_OF_STEP: usize = 8;

pub(super) struct Bench<'a> {
    pub mould: Mould<'a>,
    pub readers: Vec<Reader<'a>>,
    states: BeforeAfter<'a>,
    server: &'a ApiServer<'a>,
    blueprint: &'a Arc<Blueprint>,
    allowance: Cell<usize>,
    /// What one Cluster costs, with the heaviest run of each template so far.
    weight: Cell<usize>,
    heaviest: RefCell<HashMap<usize, usize>>,
    /// By the choices that are about no variable.
    builtins: RefCell<HashMap<Draft, Builtins>>,
    refusals: RefCell<HashMap<Value, Rc<[FieldError]>>>,
}

/// The builtins of each group, or why the Cluster is refused.
type Builtins = Result<Rc<[Value]>, String>;

/// What one template does for one group.
pub(super) struct Probe {
    pub output: Result<String, TemplateError>,
    pub route: Route,
}

impl Probe {
    /// Whether an `enabledIf` turns its patch on. `None` when it fails.
    pub fn is_on(&self) -> Option<bool> {
        Some(parse_yaml(self.output.as_ref().ok()?).ok()? == true)
    }
}

impl<'a> Bench<'a> {
    pub fn new(states: BeforeAfter<'a>, server: &'a ApiServer<'a>, blueprint: &'a Arc<Blueprint>) -> Self {
        let readers = readers::of(blueprint);
        let templates = blueprint.templates().map(|it| it.object.written_in_full().len() + WORK_OF_GROUP / 2);
        let of_reader = |it: &Reader| it.groups.len() * it.place.get(blueprint.stored.value()).map_or(0, size);
        let weight =
            blueprint.stored.written_in_full().len() + templates.chain(readers.iter().map(of_reader)).sum::<usize>();
        let (heaviest, builtins, refusals) = Default::default();
        let (mould, allowance, weight) = (Mould::new(blueprint), MOST_WORK.into(), weight.into());
        Self { mould, readers, states, server, blueprint, allowance, weight, heaviest, builtins, refusals }
    }

    pub fn is_spent(&self) -> bool {
        self.mould.work.get() > self.allowance.get()
    }

    /// Allows a quarter as much again, for narrowing down what was found.
    pub fn extend_allowance(&self) {
        self.allowance.set(self.mould.work.get() + MOST_WORK / 4);
    }

    pub fn spend(&self, work: usize) {
        capi_check_go::budget::step();
        self.mould.work.set(self.mould.work.get().saturating_add(work));
    }

    fn spend_on_variables(&self) {
        self.spend(WORK_OF_GROUP + self.blueprint.stored.written_in_full().len() / 8);
    }

    /// Runs each template once, so that a slow one counts from the first Cluster on.
    pub fn weigh_templates(&self) {
        let Some(data) = self.data(&Draft::default(), 0) else { return };
        for reader in self.readers.iter().take_while(|_| !self.is_spent()) {
            self.probe(reader, &data);
        }
    }

    /// The manifest of the first generated Cluster stands for each, so that equal choices give equal objects.
    pub fn manifest(&self, draft: &Draft) -> Result<Value, String> {
        self.spend_on_variables();
        let values = self.mould.values(draft).map_err(|name| format!("we found no valid value for `{name}`"))?;
        self.builtins(draft, &values)?;
        Ok(self.mould.manifest(draft, values))
    }

    /// `None` when the class refuses its variables.
    pub fn inputs(&self, manifest: &Value) -> Option<TopologyInputs> {
        self.spend(self.weight.get());
        let cluster = Arc::new(Cluster::read(self.states, &Object::derive(manifest, None)).ok()??);
        let (cluster, faults) = cluster.defaulted(self.blueprint);
        (!faults.iter().any(FieldError::is_error))
            .then(|| TopologyInputs { blueprint: self.blueprint.clone(), cluster })
    }

    pub fn generators<'i>(&'i self, inputs: &'i TopologyInputs) -> impl Iterator<Item = Generator<'i, 'i>> {
        let (states, version) = (self.states, inputs.cluster.topology.version.as_str());
        inputs.cluster.groups().map(move |group| Generator { states, inputs, group, existing: None, version })
    }

    pub fn server(&self) -> &ApiServer<'a> {
        self.server
    }

    pub fn refusals(&self, object: &Desired) -> Rc<[FieldError]> {
        if let Some(known) = self.refusals.borrow().get(&object.value) {
            return known.clone();
        }
        self.spend(size(&object.value));
        let issues = self.server.write(&object.value, None, &as_controller(None)).issues;
        let errors: Rc<[_]> = issues.into_iter().filter(FieldError::is_error).collect();
        self.refusals.borrow_mut().insert(object.value.clone(), errors.clone());
        errors
    }

    /// What inline patches see in this group.
    pub fn data(&self, draft: &Draft, group: usize) -> Option<Map<String, Value>> {
        self.spend_on_variables();
        let mut values = self.mould.values(draft).ok()?;
        let mut data = Map::from_iter([(BUILTIN.to_owned(), self.builtins(draft, &values).ok()?.get(group)?.clone())]);
        for (name, variable) in &self.mould.variables {
            let value = variable.defaulted(values.remove(*name).unwrap_or_default());
            let is_seen = self.blueprint.entry.definitions.is_defined_by(name, INLINE);
            data.extend(value.filter(|_| is_seen).map(|value| (name.to_string(), value)));
        }
        Some(data)
    }

    pub fn probe(&self, reader: &Reader, data: &Map<String, Value>) -> Option<Probe> {
        let (output, route) = reader.template?.follow(data);
        let work = route.cost.saturating_mul(WORK_OF_STEP);
        self.spend(work);
        let mut heaviest = self.heaviest.borrow_mut();
        let known = heaviest.entry(std::ptr::from_ref(reader).addr()).or_default();
        self.weight.set(self.weight.get().saturating_add(work.saturating_sub(*known) * reader.groups.len()));
        *known = work.max(*known);
        Some(Probe { output: output.map(|it| it.text), route })
    }

    /// The groups for which the reader may act differently.
    pub fn groups_of<'r>(&self, reader: &'r Reader) -> &'r [usize] {
        let reads_builtins = |it: &Reader| it.outline.is_partial || it.variables().contains(BUILTIN);
        let differs = reads_builtins(reader) || self.condition_of(reader).is_some_and(reads_builtins);
        &reader.groups[..if differs { reader.groups.len() } else { reader.groups.len().min(1) }]
    }

    /// The `enabledIf` of the reader's patch.
    pub fn condition_of(&self, reader: &Reader) -> Option<&Reader<'a>> {
        self.readers.iter().find(|it| it.is_condition_of(reader.patch))
    }

    fn builtins(&self, draft: &Draft, values: &Map<String, Value>) -> Result<Rc<[Value]>, String> {
        let settings = draft.settings();
        if let Some(known) = self.builtins.borrow().get(&settings) {
            return known.clone();
        }
        let manifest = self.mould.manifest(draft, values.clone());
        let issues = self.server.write(&manifest, None, &Mode::ClientSide).issues;
        let found = match (issues.into_iter().find(FieldError::is_error), self.inputs(&manifest)) {
            (Some(refusal), _) => Err(format!("its smallest Cluster is refused: {}", refusal.message)),
            (None, None) => Err("its smallest Cluster is refused".into()),
            (None, Some(inputs)) => Ok(self.generators(&inputs).map(Generator::builtins_alone).collect()),
        };
        self.builtins.borrow_mut().insert(settings, found.clone());
        found
    }
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}
