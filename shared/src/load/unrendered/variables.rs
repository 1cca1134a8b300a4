//! Flux puts a ConfigMap's or Secret's `NAME` in the place of `${NAME}`.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::appliers::Reach;
use super::change::{Change, Namesakes, gap};
use crate::load::gitops::{relays, variables_in};
use crate::load::manifest::Object;
use crate::report::NotRendered;

pub(super) fn changed<'a>(change: &Change<'a>, reach: &Reach<'a>) -> Vec<NotRendered> {
    let left = names_left(change, reach);
    if left.is_empty() {
        return Vec::new();
    }
    let used = |holder: &Object| values_of(holder, &left);
    let holders = change.objects.iter().filter(|((kind, _), _)| ["ConfigMap", "Secret"].contains(kind));
    let in_use = holders.filter(|(_, namesakes)| namesakes.all().any(|holder| !used(holder).is_empty()));
    let changed = in_use.filter_map(|(_, namesakes)| namesakes.changed_in(used));
    changed.map(|holder| gap(holder, "changes a variable that was not substituted")).collect()
}

/// The variables in the manifests of Cluster API, in what may render such, and in what that reads.
fn names_left<'a>(change: &Change<'a>, reach: &Reach<'a>) -> HashSet<&'a str> {
    let Some(past) = change.inputs.past() else { return HashSet::new() };
    let manifests = change.inputs.files.objects().iter().chain(past.objects()).map(|object| &**object);
    let users = manifests.filter(|object| object.group_kind().is_cluster_api());
    let users = users.chain(reach.keys().flat_map(|key| change.objects[key].all()));
    let mut names: HashSet<_> = users.flat_map(|object| variables_in(object.written())).collect();
    if !names.is_empty() {
        let relays = relays(names.iter().copied().collect(), change.objects.values().flat_map(Namesakes::all));
        names.extend(relays.into_iter().flat_map(|holder| variables_in(holder.written())));
    }
    names
}

fn values_of(holder: &Object, names: &HashSet<&str>) -> BTreeMap<String, String> {
    let content = holder.parse();
    let entries = [&content["data"], &content["stringData"]].into_iter().filter_map(Value::as_object).flatten();
    let used = entries.filter(|(name, _)| names.contains(name.as_str()));
    used.map(|(name, value)| (name.clone(), value.to_string())).collect()
}
