//! Refused objects that are none of our business. A repository holds much beside its Clusters, and a fault there must
//! not fail their plan.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::load::Management;
use crate::account;
use crate::admit::apply::Applied;
use crate::base::kinds::{CLUSTER_CLASS, CORE_GROUP, DEPLOYMENT, NAMESPACE, SECRET};
use crate::base::labels::PROVIDER;
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::model::mention;
use crate::load::state::State;
use crate::ocm::is_operator_resource;
use crate::report::Severity;

const OCM: &str = "open-cluster-management";

/// The groups of hosts that providers choose by label, and so name nowhere.
const INVENTORIES: [&str; 2] = ["metal3.io", "tinkerbell.org"];

/// A group this close to Cluster API's is a slip.
const MAX_TYPOS: usize = 2;

/// Takes their writes out of `applied`, and makes their errors warnings.
pub(super) fn excuse(applied: &mut Applied, management: &Management, files: &State) {
    let refused = applied.writes.iter().filter(|write| write.after.is_none()).map(|write| &write.manifest);
    let mut excused: Vec<_> = refused.filter(|manifest| !is_ours(manifest)).cloned().collect();
    if excused.is_empty() {
        return;
    }
    let both = management.objects.with(files.all().iter().cloned());
    let has_operator = both.all().iter().any(|object| is_operator_resource(object));
    excused.retain(|object| !(has_operator && (object.is(SECRET) || object.is(DEPLOYMENT))));
    for state in [&management.objects, &both] {
        let read = account::within_reach(BeforeAfter { before: state, ..management.with(state) }, &excused);
        excused.retain(|object| read.counterpart(object).is_none() && !is_named_in(state, object));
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
        || object.defines_cluster_api_kind()
        || !object.cluster().is_empty()
        || object.metadata()["labels"].get(PROVIDER).is_some()
}

/// Whether an object of Cluster API may read it, be that only when a Machine is made.
fn is_named_in(state: &State, object: &Object) -> bool {
    let name = object.name();
    let names_it = |holder: &Arc<Object>| {
        if object.is(NAMESPACE) {
            return holder.namespace() == name;
        }
        if !holder.spec_json().is_some_and(|spec| spec.contains(name)) {
            return false;
        }
        let is_meant = |it: &mention::Mention| it.name == name && it.may_mean(holder, object);
        // A patch may name it inside a template's text.
        holder.is(CLUSTER_CLASS) || mention::all_in(&holder.parse_intent()).iter().any(is_meant)
    };
    state.all().par_iter().filter(|holder| holder.group_kind().is_cluster_api()).any(names_it)
}
