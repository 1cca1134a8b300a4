//! Refused objects that are none of our business. A repository holds much beside its Clusters, and a fault there must
//! not fail their plan.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::load::Management;
use crate::account;
use crate::admit::apply::Applied;
use crate::base::kinds::{CLUSTER, CLUSTER_CLASS, CORE_GROUP, DEPLOYMENT, NAMESPACE, SECRET};
use crate::base::labels::PROVIDER;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::model::mention;
use crate::load::state::State;
use crate::ocm;
use crate::report::Severity;
use crate::report::codes::dry_run::DRY_RUN_REFUSED;

const OCM: &str = "open-cluster-management";

/// The groups of hosts that providers choose by label, and so name nowhere.
const INVENTORIES: [&str; 2] = ["metal3.io", "tinkerbell.org"];

/// A group this close to Cluster API's is a slip.
const MAX_TYPOS: usize = 2;

/// Takes their writes out of `applied`, and makes their errors warnings.
pub(super) fn excuse(applied: &mut Applied, management: &Management, files: &State) {
    let refused = applied.writes.iter().filter(|write| write.after.is_none()).map(|write| &write.manifest);
    let mut excused: Vec<_> = refused.filter(|manifest| !is_ours(manifest)).cloned().collect();
    // Whoever asks for a dry run wants the API server's word on every manifest.
    let by_server = applied.findings.iter().filter(|finding| finding.code == DRY_RUN_REFUSED.name);
    let by_server: HashSet<_> = by_server.filter_map(|finding| finding.object.as_ref()).collect();
    excused.retain(|object| !by_server.contains(&object.reference()));
    if excused.is_empty() {
        return;
    }
    let both = management.objects.with(files.all().iter().cloned());
    let has_ocm = both.all().iter().any(|object| object.group_kind().is_ocm());
    excused.retain(|object| !(has_ocm && (object.is(SECRET) || object.is(DEPLOYMENT))));
    for state in [&management.objects, &both] {
        let read = account::within_reach(BeforeAfter { before: state, ..management.with(state) }, &excused);
        let read = read.with(named_in(state, &excused).all().iter().cloned());
        excused.retain(|object| read.counterpart(object).is_none() && !is_secret_of_a_cluster(state, object));
    }

    let references: HashSet<_> = excused.iter().map(|object| object.reference()).collect();
    applied.writes.retain(|write| write.after.is_some() || !references.contains(&write.manifest.reference()));
    for finding in applied.findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        if finding.object.as_ref().is_some_and(|object| references.contains(object)) {
            finding.severity = Severity::Warning;
        }
    }
}

/// Whether it is Cluster API's, a provider's or OCM's, or may be meant to be.
fn is_ours(object: &Object) -> bool {
    let group = object.group_kind().group.to_ascii_lowercase();
    let mut tails = std::iter::once(&*group).chain(group.match_indices('.').map(|(at, _)| &group[at + 1..]));
    let is_near = |tail: &str| {
        tail.len().abs_diff(CORE_GROUP.len()) <= MAX_TYPOS && strsim::osa_distance(tail, CORE_GROUP) <= MAX_TYPOS
    };
    tails.any(|tail| is_near(tail) || INVENTORIES.contains(&tail))
        || !object.api_version().is_ascii()
        || [&*group, object.namespace()].iter().any(|text| text.contains(OCM))
        || (object.namespace().is_empty() && object.name().contains(OCM))
        || ocm::is_part(object)
        || object.defines_cluster_api_kind()
        || !object.cluster().is_empty()
        || object.metadata()["labels"].get(PROVIDER).is_some()
}

/// Those of `objects` that an object of Cluster API may read, be that only when a Machine is made.
fn named_in(state: &State, objects: &[Arc<Object>]) -> State {
    let mut by_name: HashMap<&str, Vec<&Arc<Object>>> = HashMap::new();
    objects.iter().for_each(|object| by_name.entry(object.name()).or_default().push(object));
    let namesakes = |name: &str| by_name.get(name).into_iter().flatten().copied();
    let read_by = |holder: &Arc<Object>| {
        let mut read: Vec<_> = namesakes(holder.namespace()).filter(|it| it.is(NAMESPACE)).cloned().collect();
        for mention in mention::all_in(&holder.parse_intent()) {
            read.extend(namesakes(mention.name).filter(|object| mention.may_mean(holder, object)).cloned());
        }
        // A patch may name it inside a template's text.
        if let Some(spec) = holder.spec_json().filter(|_| holder.is(CLUSTER_CLASS)) {
            read.extend(objects.iter().filter(|object| spec.contains(object.name())).cloned());
        }
        read
    };
    let holders = state.all().par_iter().filter(|holder| holder.group_kind().is_cluster_api());
    State::new(holders.flat_map_iter(read_by).collect::<Vec<_>>())
}

/// Patches and providers make a Secret's name of its Cluster's.
fn is_secret_of_a_cluster(state: &State, object: &Object) -> bool {
    let mut starts = object.name().match_indices('-').map(|(end, _)| &object.name()[..end]);
    object.is(SECRET) && starts.any(|name| state.get(CLUSTER, object.namespace(), name).is_some())
}
