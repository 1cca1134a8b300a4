//! The labels and annotations by which health checks pick Machines, once the owners have copied theirs.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::base::json::strings;
use crate::base::labels::{
    self, DEPLOYMENT_NAME, PAUSED, POOL_NAME, REMEDIATE_MACHINE, SET_NAME, SKIP_REMEDIATION, TEMPLATE_HASH,
};
use crate::load::model::Requirement;
use crate::load::owners::{MachineOwner, Matching};
use crate::rollout::machine::Machine;

const CONTROL_PLANE_NAME: &str = "cluster.x-k8s.io/control-plane-name";

/// A longer name is hashed for a label.
const MAX_LABEL_LENGTH: usize = 63;

#[derive(PartialEq)]
pub(super) struct Tags {
    labels: Value,
    /// Labels that it has, with values that only a real Machine shows.
    unseen: Vec<&'static str>,
    pub is_marked: bool,
    /// No check looks at it, or counts it.
    pub is_exempt: bool,
}

/// A controller copies the metadata of a template in place, and takes back what only the former one had.
#[derive(Clone, Copy)]
pub(super) struct Copying<'a> {
    pub former: Option<&'a MachineOwner>,
    pub template: &'a MachineOwner,
}

impl Tags {
    /// Those of the Machine that the owner would make next.
    pub fn of_next(cluster: &str, owner: &MachineOwner) -> Self {
        Self::of(&Machine::default(), cluster, Some(owner), &[Copying { former: None, template: owner }])
    }

    /// The last of `copyings` wins.
    pub fn of(machine: &Machine, cluster: &str, owner: Option<&MachineOwner>, copyings: &[Copying]) -> Self {
        let mut labels = machine.metadata.labels.as_object().cloned().unwrap_or_default();
        for Copying { former, template } in copyings {
            for (key, _) in former.iter().flat_map(|it| strings(it.written(&it.machine_labels))) {
                labels.remove(key);
            }
            let copied = strings(template.written(&template.machine_labels));
            labels.extend(copied.map(|(key, value)| (key.into(), value.into())));
        }
        labels.insert(labels::CLUSTER_NAME.into(), cluster.into());

        let mut unseen = Vec::new();
        for (key, value) in owner.map(controllers_labels).unwrap_or_default() {
            if !labels.contains_key(key) {
                unseen.extend(value.is_none().then_some(key));
                labels.insert(key.into(), value.unwrap_or_default().into());
            }
        }
        let has = |key: &str| {
            let after =
                |had: bool, it: &Copying| annotates(Some(it.template), key) || (had && !annotates(it.former, key));
            copyings.iter().fold(machine.annotation(key).is_some(), after)
        };
        let (is_marked, is_exempt) = (has(REMEDIATE_MACHINE), has(SKIP_REMEDIATION) || has(PAUSED));
        Self { labels: labels.into(), unseen, is_marked, is_exempt }
    }

    /// Whether the owner asks for the remediation of each Machine that it has or makes.
    pub fn marks_all(owner: &MachineOwner) -> bool {
        annotates(Some(owner), REMEDIATE_MACHINE)
    }

    pub fn is_control_plane(&self) -> bool {
        self.labels.get(labels::CONTROL_PLANE).is_some()
    }

    /// `None` when the selector does not pick it, and otherwise whether that is certain.
    fn picked_by(&self, selector: &[Requirement]) -> Option<bool> {
        let is_open = |it: &Requirement| it.values.is_some() && self.unseen.contains(&&*it.key);
        let fits = selector.iter().all(|it| is_open(it) || it.is_met_by(&self.labels));
        fits.then(|| !selector.iter().any(is_open))
    }
}

fn annotates(owner: Option<&MachineOwner>, key: &str) -> bool {
    owner.is_some_and(|it| it.written(&it.machine_annotations).get(key).is_some())
}

/// The labels that the owner's controller gives each Machine, with their values where the owner tells them.
fn controllers_labels(owner: &MachineOwner) -> Vec<(&'static str, Option<&str>)> {
    let is_generated = owner.resource.value["metadata"]["labels"].get(labels::TOPOLOGY_OWNED).is_some();
    let name = Some(owner.name()).filter(|name| !is_generated && name.len() <= MAX_LABEL_LENGTH);
    match owner.rules.matching {
        Matching::MachineDeployment => vec![(DEPLOYMENT_NAME, name), (SET_NAME, None), (TEMPLATE_HASH, None)],
        Matching::MachineSet => vec![(SET_NAME, name)],
        _ if owner.kind().owns_workers() => vec![(POOL_NAME, name)],
        _ => vec![(labels::CONTROL_PLANE, Some("")), (CONTROL_PLANE_NAME, name)],
    }
}

/// One of a list of Machines or owners that a selector picks.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub index: usize,
    pub is_certain: bool,
}

/// Lets each of many selectors look only at what has one of its labels.
pub(super) struct LabelIndex<'t> {
    all: Vec<&'t Tags>,
    by_label: HashMap<(&'t str, &'t str), Vec<usize>>,
    unseen: BTreeSet<&'static str>,
}

impl<'t> LabelIndex<'t> {
    pub fn new(all: Vec<&'t Tags>) -> Self {
        let mut by_label: HashMap<_, Vec<_>> = HashMap::new();
        for (index, tags) in all.iter().enumerate() {
            strings(&tags.labels).for_each(|label| by_label.entry(label).or_default().push(index));
        }
        let unseen = all.iter().flat_map(|tags| tags.unseen.iter().copied()).collect();
        Self { all, by_label, unseen }
    }

    pub fn select(&self, selector: &[Requirement]) -> Vec<Pick> {
        let pick = |index: usize| {
            capi_check_go::budget::step();
            Some(Pick { index, is_certain: self.all[index].picked_by(selector)? })
        };
        match selector.iter().filter_map(|it| self.meeting(it)).min_by_key(|found| found.len()) {
            Some(fewest) => fewest.iter().copied().filter_map(pick).collect(),
            None => (0..self.all.len()).filter_map(pick).collect(),
        }
    }

    /// `None` for a requirement that the index cannot answer.
    fn meeting<'s>(&'s self, requirement: &'s Requirement) -> Option<&'s [usize]> {
        let [value] = requirement.values.as_deref()? else { return None };
        if requirement.is_negated || self.unseen.contains(&*requirement.key) {
            return None;
        }
        let by_label: &HashMap<(&str, &str), _> = &self.by_label;
        Some(by_label.get(&(&*requirement.key, &**value)).map_or(&[][..], Vec::as_slice))
    }
}
