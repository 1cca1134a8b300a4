//! The running Machines that an object can reach: up the references and owners that the state had before the change.
//!
//! What comes to refer to an object only with the change is edited itself, and is accounted for as that edit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::edit::is_named_by_contract;
use super::provider;
use crate::base::json::Json;
use crate::base::kinds::*;
use crate::load::before_after::BeforeAfter;
use crate::load::extensions::{SERVICE, config_in, may_serve, reads_config_map, service_of};
use crate::load::installation::Role;
use crate::load::manifest::Object;
use crate::load::model::{Reference, mention};
use crate::load::owners::ClusterKey;
use crate::load::state::State;

const CLUSTER_API_SECRET: &str = "cluster.x-k8s.io/secret";

/// The fields by which an object says what it acts on, as a bare-metal host or an autoscaler does.
const ATTACHMENTS: [&str; 2] = ["consumerRef", "scaleTargetRef"];

/// A set of Machines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Target {
    Everything,
    Cluster { namespace: String, name: String, extent: Extent },
    Owner { namespace: String, kind: String, name: String },
    Machine { namespace: String, name: String },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Extent {
    All,
    /// The owner that has this role in the report.
    Role(String),
}

impl Target {
    pub fn in_cluster(namespace: &str, name: &str, extent: Extent) -> Self {
        Self::Cluster { namespace: namespace.into(), name: name.into(), extent }
    }

    fn owner(namespace: &str, kind: &str, name: &str) -> Self {
        Self::Owner { namespace: namespace.into(), kind: kind.into(), name: name.into() }
    }

    /// The sets that hold all of an owner's Machines, the narrowest first.
    pub fn around_owner(key: &ClusterKey, kind: &str, name: &str, role: Option<&String>) -> Vec<Self> {
        let extents = role.cloned().map(Extent::Role).into_iter().chain([Extent::All]);
        let in_cluster = extents.map(|extent| Self::in_cluster(&key.namespace, &key.name, extent));
        [Self::owner(&key.namespace, kind, name)].into_iter().chain(in_cluster).chain([Self::Everything]).collect()
    }
}

type Id<'a> = (Kind<'a>, &'a str, &'a str);

fn id(object: &Object) -> Id<'_> {
    (object.group_kind(), object.namespace(), object.name())
}

#[derive(Default)]
struct Node<'a> {
    target: Option<Target>,
    /// The objects that depend on this one.
    dependants: Vec<&'a Arc<Object>>,
}

pub(super) struct Graph<'a>(BTreeMap<Id<'a>, Node<'a>>);

impl<'a> Graph<'a> {
    /// Each round searches the state once, for all the objects that the last one found.
    pub fn new(states: BeforeAfter<'a>, mut pending: Vec<&'a Arc<Object>>) -> Self {
        let mut nodes = BTreeMap::new();
        while !pending.is_empty() {
            let mut round: Vec<_> = pending.par_iter().map(|object| Node::of(states, object)).collect();
            let sought: Vec<_> = (0..round.len()).filter(|at| round[*at].target.is_none()).collect();
            let objects: Vec<_> = sought.iter().map(|at| pending[*at]).collect();
            for (at, holder) in references_to(states.before, &objects) {
                round[sought[at]].dependants.push(holder);
            }
            let mut next = BTreeMap::new();
            for (object, mut node) in pending.into_iter().zip(round) {
                if node.target.is_none() && node.dependants.is_empty() {
                    node.target = named_cluster(states, object);
                }
                next.extend(node.dependants.iter().map(|it| (id(it), *it)));
                nodes.insert(id(object), node);
            }
            pending = next.into_iter().filter(|(id, _)| !nodes.contains_key(id)).map(|(_, object)| object).collect();
        }
        Self(nodes)
    }

    /// `object` is one of those that the graph was made for, and `extents` narrow it if it is a Cluster.
    pub fn targets(&self, object: &'a Object, extents: &BTreeSet<Extent>) -> BTreeSet<Target> {
        if object.is(CLUSTER) {
            return extents
                .iter()
                .map(|it| Target::in_cluster(object.namespace(), object.name(), it.clone()))
                .collect();
        }
        let (mut seen, mut pending, mut targets) = (BTreeSet::new(), vec![id(object)], BTreeSet::new());
        while let Some(next) = pending.pop() {
            capi_check_go::budget::step();
            let Some(node) = self.0.get(&next).filter(|_| seen.insert(next)) else { continue };
            targets.extend(node.target.clone());
            pending.extend(node.dependants.iter().map(|it| id(it)));
        }
        targets
    }
}

impl<'a> Node<'a> {
    /// What the object shows by itself.
    fn of(states: BeforeAfter<'a>, object: &'a Arc<Object>) -> Self {
        // An edit may cut the very link by which it acts.
        let versions = || states.before.counterpart(object).into_iter().chain([object]);
        match versions().find_map(|version| own_target(states.before, version)) {
            Some(target) => Self { target: Some(target), dependants: Vec::new() },
            None => Self { target: None, dependants: versions().flat_map(|it| acted_on(states, it)).collect() },
        }
    }
}

fn own_target(state: &State, object: &Object) -> Option<Target> {
    let (kind, namespace, name) = id(object);
    let machine = |name: &str| Target::Machine { namespace: namespace.into(), name: name.into() };
    match (kind, object.controller()) {
        (CLUSTER, _) => Some(Target::in_cluster(namespace, name, Extent::All)),
        (MACHINE, _) => Some(machine(name)),
        (MACHINE_SET, Some((kind, name))) => Some(Target::owner(namespace, kind, name)),
        _ if kind.owns_workers() || PLANES_WITH_MACHINES.contains(&kind) => {
            Some(Target::owner(namespace, kind.name, name))
        }
        (SECRET, _) => {
            let cluster = mention::cluster_of_secret(name).filter(|it| has_cluster(state, namespace, it))?;
            Some(Target::in_cluster(namespace, cluster, Extent::All))
        }
        (_, Some((owner, name))) if owner == MACHINE.name && kind.is_cluster_api() => Some(machine(name)),
        _ => {
            let is_provider = matches!(provider::role_of(object), Some(Role::Own | Role::Other))
                && provider::only_kind_of(object).is_none();
            (is_provider || provider::rewrites_cluster_api(object)).then_some(Target::Everything)
        }
    }
}

fn has_cluster(state: &State, namespace: &str, name: &str) -> bool {
    state.get(CLUSTER, namespace, name).is_some() || !state.of_cluster(namespace, name).is_empty()
}

/// The objects that this one acts on, although they do not refer to it.
fn acted_on<'a>(states: BeforeAfter<'a>, object: &Object) -> Vec<&'a Arc<Object>> {
    let state = states.before;
    if let Some(kind) = provider::only_kind_of(object) {
        return state.of_kind(kind).iter().collect();
    }
    let extensions = state.of_kind(EXTENSION_CONFIG).iter();
    if provider::role_of(object) == Some(Role::Extension) {
        // The input may lack the ExtensionConfig that leads from it to a class.
        let lacks_config = |class: &&Arc<Object>| {
            let configs = mention::all_in(class.value());
            configs.iter().any(|it| it.is_of(EXTENSION_CONFIG.name) && config_in(state, it.name).is_none())
        };
        return extensions.chain(state.of_kind(CLUSTER_CLASS).iter().filter(lacks_config)).collect();
    }
    if object.is(DEPLOYMENT) {
        let services = if state.counterpart(object).is_some() { state } else { states.after };
        return extensions.filter(|extension| may_serve(services, object, extension)).collect();
    }
    if object.is(SERVICE) {
        return extensions.filter(|it| service_of(it) == Some((object.namespace(), object.name()))).collect();
    }
    if object.is(CONFIG_MAP) {
        let is_configured = |extension: &&Arc<Object>| {
            let serves = |it: &&Arc<Object>| may_serve(state, it, extension);
            state.of_kind(DEPLOYMENT).iter().filter(serves).any(|it| reads_config_map(it, object))
        };
        return extensions.filter(is_configured).collect();
    }
    let spec = object.spec();
    if object.is(CRD) {
        return state.of_kind(Kind::new(spec.str_at("group"), spec.str_at("names.kind"))).iter().collect();
    }
    let owners = object.metadata();
    let owners = owners.items_at("ownerReferences").iter().filter(|_| object.group_kind().is_cluster_api());
    let references = ATTACHMENTS.iter().map(|field| &spec[field]).chain(owners).filter_map(Reference::read);
    let found = |reference: Reference| {
        let namespace = if reference.namespace.is_empty() { object.namespace() } else { &reference.namespace };
        state.get(reference.kind(), namespace, &reference.name).filter(|it| it.group_kind().is_cluster_api())
    };
    references.filter_map(found).collect()
}

/// The Cluster that an object says it is part of. Other projects' objects borrow the label, and nothing reads it there.
fn named_cluster(states: BeforeAfter, object: &Object) -> Option<Target> {
    let kind = object.group_kind();
    let is_read = match kind {
        SECRET => object.parse()["type"] == CLUSTER_API_SECRET,
        _ => kind.is_cluster_api() && (states.before.counterpart(object).is_some() || !is_named_by_contract(kind)),
    };
    if !is_read {
        return None;
    }
    let spec = object.spec();
    let names = [object.cluster(), spec.str_at("clusterName"), spec.str_at("clusterRef.name")];
    let name = names.into_iter().find(|name| has_cluster(states.before, object.namespace(), name))?;
    Some(Target::in_cluster(object.namespace(), name, Extent::All))
}

/// Each object of Cluster API that refers to one of `objects`, with the index of that one.
fn references_to<'a>(state: &'a State, objects: &[&Arc<Object>]) -> Vec<(usize, &'a Arc<Object>)> {
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, object) in objects.iter().enumerate().filter(|(_, object)| !object.name().is_empty()) {
        by_name.entry(object.name()).or_default().push(at);
    }
    if by_name.is_empty() {
        return Vec::new();
    }
    // Only a spec that has one of the names in its text is parsed.
    let search = AhoCorasick::new(by_name.keys().map(|name| format!("{name}\""))).ok();
    let may_refer = |holder: &&Arc<Object>| {
        let kind = holder.group_kind();
        let has_a_name = |spec: &str| search.as_ref().is_none_or(|search| search.is_match(spec));
        kind.is_cluster_api() && kind.group != ADDONS_GROUP && holder.spec_json().is_some_and(has_a_name)
    };
    let references_of = |holder: &'a Arc<Object>| {
        let value = holder.parse_intent();
        let mut found = BTreeSet::new();
        for mention in mention::all_in(&value) {
            let namesakes = by_name.get(mention.name).into_iter().flatten();
            found.extend(namesakes.copied().filter(|at| mention.means(holder, objects[*at])));
        }
        found.into_iter().map(move |at| (at, holder))
    };
    state.all().par_iter().filter(may_refer).flat_map_iter(references_of).collect()
}
