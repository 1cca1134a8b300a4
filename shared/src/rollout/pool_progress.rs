//! What a state shows of a rollout that a pool is part way through.

use std::collections::BTreeMap;
use std::iter;

use serde_json::Value;

use super::assessment::{Assessment, Comparison};
use super::cluster_view::ClusterView;
use super::machine::{Machine, Truth};
use super::provider_edits::ProviderView;
use crate::base::json::Json;
use crate::load::model::{Conditions, KubernetesVersion};
use crate::load::owners::MachineOwner;
use crate::load::provider_tables::Side;
use crate::load::request::providers::FieldEffect;
use crate::report::codes::pools::PROVIDER_REPLACES;
use crate::report::codes::rollout::{PROVIDER_DECIDES, VERSION_CHANGED};
use crate::report::{Code, Reason};

/// Marks the nodes that an earlier edit has yet to reach. `pool` is as it was before the change.
pub(super) fn mark(view: &ClusterView, pool: &MachineOwner, provider: Option<&ProviderView>, nodes: &mut [Assessment]) {
    let status = pool.resource.object.as_ref().map(|it| it.status()).unwrap_or_default();
    let doubt = doubt_of_all(view, pool, provider);
    let mut versions = versions_in(&status, nodes.len());
    let mut by_version = BTreeMap::new();
    let mut uncounted = not_up_to_date(&status, pool);

    for Assessment { machine, against, .. } in nodes {
        capi_check_go::budget::step();
        let version = if machine.is_assumed() { versions.next().unwrap_or_default() } else { &machine.spec.version };
        let lag = by_version.entry(version.to_owned()).or_insert_with(|| of_version(pool, provider, version));
        against.outdated.extend_from_slice(&lag.outdated);
        against.doubts.extend_from_slice(&lag.doubts);

        match provider.and_then(|provider| is_current(view, provider, machine)) {
            Some(false) => {
                against.outdated.push(earlier(&PROVIDER_REPLACES, "its provider reports that it is not up to date"))
            }
            Some(true) => {}
            None => against.doubts.extend(doubt.clone()),
        }
        let is_reported = if machine.is_assumed() {
            uncounted.next().is_some()
        } else {
            !machine.is_deleting() && machine.latest_condition("UpToDate").is_some_and(|it| it.status == Truth::False)
        };
        if is_reported {
            against.doubts.push(earlier(&PROVIDER_DECIDES, "Cluster API reports that it is not up to date"));
        }
    }
}

fn earlier(code: &Code, message: impl Into<String>) -> Reason {
    Reason { preexisting: true, ..Reason::new(code, message) }
}

/// The kubelet's version of each node, which Cluster API reports even where they have no Machines.
fn versions_in(status: &Value, most: usize) -> impl Iterator<Item = &str> {
    let count = move |entry: &Value| entry["replicas"].as_u64().unwrap_or(0).min(most as u64) as usize;
    status.items_at("versions").iter().flat_map(move |entry| iter::repeat_n(entry.str_at("version"), count(entry)))
}

/// A pool without Machines reports its `spec.replicas` as up to date, however many nodes it has.
fn not_up_to_date(status: &Value, pool: &MachineOwner) -> std::ops::Range<u64> {
    let present = status["replicas"].as_u64().unwrap_or(0).min(pool.replicas.value as u64);
    let counted = ["upToDateReplicas", "v1beta2.upToDateReplicas"].iter().find_map(|field| status.at(field).as_u64());
    counted.unwrap_or(present)..present
}

fn of_version(pool: &MachineOwner, provider: Option<&ProviderView>, had: &str) -> Comparison {
    let mut comparison = Comparison::default();
    let numbers = |version| KubernetesVersion::parse_tolerant(version).map(|it| it.numbers());
    if numbers(had).zip(numbers(pool.version())).is_none_or(|(had, wanted)| had == wanted) {
        return comparison;
    }
    let lag = format!("it runs {had}, and the pool already asks for {}", pool.version());
    match provider.and_then(|it| it.comparison.effect_of_version(had)) {
        Some(FieldEffect::Replace) => comparison.outdated.push(earlier(&VERSION_CHANGED, lag)),
        Some(FieldEffect::InPlace | FieldEffect::FutureNodes | FieldEffect::Nothing) => {}
        _ => comparison.doubts.push(earlier(&PROVIDER_DECIDES, format!("{lag}; its provider may be replacing it"))),
    }
    comparison
}

/// What the Machine's infrastructure object says, if the provider goes by that.
fn is_current(view: &ClusterView, provider: &ProviderView, machine: &Machine) -> Option<bool> {
    let rules = provider.comparison.table.rules;
    let flag = rules.progress.current_flag.as_ref()?;
    let status = view.stored_before(&machine.spec.infrastructure()?)?.status();
    if provider.comparison.holds(Side::New, &rules.replaces_only_if) == Some(false) {
        return Some(true);
    }
    // Go leaves out a flag that is false.
    (status["ready"] == true).then(|| status[flag] == true)
}

fn doubt_of_all(view: &ClusterView, pool: &MachineOwner, provider: Option<&ProviderView>) -> Option<Reason> {
    let comparison = &provider?.comparison;
    let rules = comparison.table.rules;
    if comparison.holds(Side::New, &rules.replaces_only_if) == Some(false) {
        return None;
    }
    let status = view.stored_before(pool.infrastructure.value.as_ref()?)?.status();
    let by_condition = || {
        let sign = rules.progress.updating.as_ref()?;
        let conditions = Conditions::of(&status);
        let found = conditions.get(&sign.name)?;
        let is_updating = found.status == if sign.is { Truth::True } else { Truth::False }
            && (sign.reason.is_none() || sign.reason == found.reason);
        is_updating
            .then(|| format!("its cloud is updating the pool, as the condition {} says, and may replace it", sign.name))
    };
    let by_spare_nodes = || {
        let (present, wanted) = (status["replicas"].as_u64()?, pool.replicas.value as u64);
        (rules.progress.surges && present > wanted).then(|| {
            format!("the pool has {present} nodes and asks for {wanted}, so its cloud is replacing or removing some")
        })
    };
    Some(earlier(&PROVIDER_DECIDES, by_condition().or_else(by_spare_nodes)?))
}
