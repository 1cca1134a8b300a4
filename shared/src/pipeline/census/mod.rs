//! Checking a few Clusters of a crowded namespace without reading the others.
//!
//! A [`Census`] knows which Clusters refer to each other's objects, and what a report that leaves one out counts of it.
//! A check then reads only those that it chooses or reaches, and those that have changed since. Wherever that could
//! give another report, there is no [`Excerpt`] and the caller reads everything.

mod excerpt;
mod links;
mod standing;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use capi_check_schema::withheld::is_withheld;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

pub use self::excerpt::{Excerpt, LeftOut};
use self::links::{Graph, Links};
use self::standing::Standing;
use super::selection::selector_of;
use crate::base::kinds::{CLUSTER_CLASS, MACHINE, MACHINE_HEALTH_CHECK};
use crate::load::live::{Namespaces, Purpose, Scope, Source};
use crate::load::manifest::{Manifests, Object};
use crate::load::request::{Inputs, Options};
use crate::load::state::State;

/// How far ahead each Cluster is judged too, since Machines also become outdated by the clock alone.
const LIFE: SignedDuration = SignedDuration::from_mins(10);
/// With less than this left, a census is taken anew.
const LAST_RENEWAL: SignedDuration = SignedDuration::from_mins(3);

/// What is known of one namespace's Clusters.
pub struct Census {
    namespace: String,
    /// The first and the last time for which it holds.
    times: [Timestamp; 2],
    /// All that was read and is no Cluster's: classes, templates, CRDs, the installation, and the record of the read.
    surroundings: State,
    /// Each Cluster, and then each object of the surroundings.
    parts: Vec<Arc<Part>>,
    graph: Graph,
}

struct Part {
    /// Empty for an object of the surroundings.
    cluster: String,
    links: Links,
    /// Absent for a part that is always read.
    standing: Option<Standing>,
}

impl Census {
    /// `state` is the namespace as it is read for its Machines. `None` unless it shows the release.
    pub fn take(namespace: &str, state: Manifests, now: Timestamp) -> Option<Self> {
        Self::of(namespace, [now, now.checked_add(LIFE).ok()?], Excerpt { state, left_out: Vec::new() })
    }

    /// What [`Self::renewed`] needs, given the names of the Clusters with an object that has `changed` since.
    pub async fn read_changes(
        &self,
        source: &dyn Source,
        changed: &BTreeSet<String>,
        now: Timestamp,
    ) -> Option<Excerpt> {
        if now.duration_until(self.times[1]) < LAST_RENEWAL {
            return None;
        }
        let nothing = &Manifests::default();
        self.read(source, self.scope(nothing, nothing, Purpose::Machines), changed, Links::default(), |_| false).await
    }

    /// With the Clusters of the excerpt as they are now.
    pub fn renewed(&self, excerpt: Excerpt) -> Option<Self> {
        Self::of(&self.namespace, self.times, excerpt)
    }

    /// The namespace whose census can serve this check, if one can.
    pub fn namespace_for(inputs: &Inputs, options: &Options, purpose: Purpose) -> Option<String> {
        // Otherwise the report lists every Cluster.
        let is_chosen = options.cluster.is_some() || selector_of(options).ok()?.is_some();
        let mut namespaces = BTreeSet::from_iter(options.namespace.as_deref());
        for object in inputs.sets().flat_map(Manifests::objects) {
            // Any Cluster's variable may be the one that shows what a digest stands for.
            if !reaches_only_by_name(object) || is_withheld(object.written()) {
                return None;
            }
            namespaces.insert(if object.namespace().is_empty() {
                options.manifest_namespace()
            } else {
                object.namespace()
            });
        }
        let fits = (is_chosen || purpose == Purpose::Admission) && namespaces.len() == 1 && keep_the_rules(options);
        namespaces.first().filter(|_| fits).map(|&namespace| namespace.into())
    }

    /// The state for a check whose [`Self::namespace_for`] is this one's. `changed` is as for [`Self::read_changes`].
    pub async fn read_for(
        &self,
        source: &dyn Source,
        changed: &BTreeSet<String>,
        (inputs, options): (&Inputs, &Options),
        purpose: Purpose,
    ) -> Option<Excerpt> {
        if !(self.times[0]..=self.times[1]).contains(&inputs.now) {
            return None;
        }
        let selector = selector_of(options).ok()?;
        let is_chosen = |part: &Part| match (&options.cluster, &selector, &part.standing) {
            (Some(name), ..) => *name == part.cluster,
            (None, Some(selector), Some(standing)) => selector.matches(&standing.labels),
            _ => false,
        };
        let manifests: Vec<_> = inputs.sets().flat_map(Manifests::objects).cloned().collect();
        let leaving = inputs.leaving().or_in_namespace(&self.namespace);
        let mut scope = self.scope(&inputs.files, &leaving, purpose);
        if options.namespace.is_none() {
            scope.namespaces = Namespaces::Affected;
        }
        let excerpt = self.read(source, scope, changed, Links::of(&manifests), is_chosen).await?;
        // For an object that does not exist, the report suggests the nearest of all names.
        let state = State::new(excerpt.state.objects().iter().cloned());
        leaving.objects().iter().all(|object| state.counterpart(object).is_some()).then_some(excerpt)
    }

    fn scope<'a>(&'a self, files: &'a Manifests, deleted: &'a Manifests, purpose: Purpose) -> Scope<'a> {
        let namespace = self.namespace.as_str();
        Scope { namespaces: Namespaces::Only(namespace), default_namespace: namespace, files, deleted, purpose }
    }

    /// A read that fails gives nothing, so that the error is that of the whole read.
    async fn read(
        &self,
        source: &dyn Source,
        scope: Scope<'_>,
        changed: &BTreeSet<String>,
        mut touched: Links,
        is_chosen: impl Fn(&Part) -> bool,
    ) -> Option<Excerpt> {
        touched.extend(Links::named(changed));
        let mut clusters = changed.clone();
        clusters.extend(self.needed(&touched, &is_chosen));
        let mut state = excerpt::read(source, scope, &self.namespace, &clusters).await.ok()?;

        // Only now is it known what the changed Clusters have come to hold and to refer to.
        let (members, _) = split(&self.namespace, &state);
        changed.iter().filter_map(|name| members.get(&**name)).for_each(|objects| touched.extend(Links::of(objects)));
        let known = clusters.len();
        if !changed.is_empty() {
            clusters.extend(self.needed(&touched, &is_chosen));
        }
        if clusters.len() > known {
            state = excerpt::read(source, scope, &self.namespace, &clusters).await.ok()?;
        }

        // A caller who may read less than the census was given has other surroundings too.
        let (now, then) = (split(&self.namespace, &state).1, self.surroundings.all());
        let is_same = |(a, b): (&Arc<Object>, &Arc<Object>)| Arc::ptr_eq(a, b) || a.written() == b.written();
        if now.all().len() != then.len() || !now.all().iter().zip(then).all(is_same) {
            return None;
        }
        let left_out = self.parts.iter().filter(|part| part.standing.is_some() && !clusters.contains(&part.cluster));
        Some(Excerpt { state, left_out: left_out.cloned().collect() })
    }

    /// The Clusters that are chosen, reached or always read, one of each shape, and all that those refer to.
    fn needed(&self, touched: &Links, is_chosen: impl Fn(&Part) -> bool) -> impl Iterator<Item = String> {
        let reached = self.graph.reached(touched);
        let mut shapes = HashSet::new();
        let mut roots = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            // A Cluster that is reached may have lost its shape, so it stands for no other.
            let shape = part.standing.as_ref().map(|standing| standing.shape);
            if reached.contains(&at) || shape.is_none_or(|shape| shapes.insert(shape)) || is_chosen(part) {
                roots.push(at);
            }
        }
        let needed = self.graph.with_referents(roots).into_iter().map(|at| self.parts[at].cluster.clone());
        needed.filter(|cluster| !cluster.is_empty())
    }

    fn of(namespace: &str, times: [Timestamp; 2], Excerpt { state, left_out }: Excerpt) -> Option<Self> {
        let (members, surroundings) = split(namespace, &state);
        let mut standings = standing::all(namespace, &state, &members, times)?;
        let links: Vec<_> = members.par_iter().map(|(name, objects)| (*name, Links::of(objects))).collect();
        let mut parts = left_out;
        for (name, links) in links {
            parts.push(Arc::new(Part { cluster: name.into(), links, standing: standings.remove(name) }));
        }
        parts.sort_by(|a, b| a.cluster.cmp(&b.cluster));
        let around = |object| Arc::new(Part { cluster: String::new(), links: Links::around(object), standing: None });
        parts.extend(surroundings.all().iter().map(around));
        Some(Self { namespace: namespace.into(), times, surroundings, graph: Graph::of(&parts), parts })
    }
}

/// The objects of each Cluster of the namespace.
type Members<'a> = BTreeMap<&'a str, Vec<Arc<Object>>>;

/// Gives the surroundings too.
fn split<'a>(namespace: &str, state: &'a Manifests) -> (Members<'a>, State) {
    let (mut members, mut surroundings) = (Members::new(), Vec::new());
    for object in state.objects() {
        match object.part_of().filter(|_| object.namespace() == namespace) {
            Some(cluster) => members.entry(cluster).or_default().push(object.clone()),
            None => surroundings.push(object.clone()),
        }
    }
    (members, State::new(surroundings))
}

/// A Secret, a CRD or a provider can bear on a Cluster that does not name it.
fn reaches_only_by_name(object: &Object) -> bool {
    let kind = object.group_kind();
    let is_known = kind.owns_machines() || [CLUSTER_CLASS, MACHINE, MACHINE_HEALTH_CHECK].contains(&kind);
    is_known || (kind.is_cluster_api() && kind.is_template())
}

/// Whether the options say only what to report and how the manifests are applied.
fn keep_the_rules(options: &Options) -> bool {
    let others = Options {
        namespace: None,
        default_namespace: None,
        cluster: None,
        selector: None,
        applier: None,
        deliveries: Vec::new(),
        server_side: false,
        field_manager: None,
        force_conflicts: false,
        prune: None,
        whole_set: false,
        local_classes: false,
        ..options.clone()
    };
    others == Options::default()
}
