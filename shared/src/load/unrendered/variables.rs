//! Flux puts a ConfigMap's or Secret's `NAME` in the place of `${NAME}`.

use std::collections::{BTreeMap, HashSet};

use regex::regex;
use serde_json::Value;

use super::change::{Change, gap};
use crate::load::gitops::ApplierKind;
use crate::load::manifest::Object;
use crate::load::request::Inputs;
use crate::report::NotRendered;

pub(super) fn changed(change: &Change) -> Vec<NotRendered> {
    let left = names_left(change.inputs);
    if left.is_empty() {
        return Vec::new();
    }
    let used = |holder: &Object| values_of(holder, &left);
    let holders = change.objects.iter().filter(|((kind, _), _)| ["ConfigMap", "Secret"].contains(kind));
    let in_use = holders.filter(|(_, namesakes)| namesakes.all().any(|holder| !used(holder).is_empty()));
    let changed = in_use.filter_map(|(_, namesakes)| namesakes.changed_in(used));
    changed.map(|holder| gap(holder, "changes a variable that was not substituted")).collect()
}

/// The variables in the manifests of Cluster API, and in what may render such.
fn names_left(inputs: &Inputs) -> HashSet<&str> {
    let Some(past) = inputs.past() else { return HashSet::new() };
    let manifests = inputs.files.objects().iter().chain(past.objects());
    let users = manifests.filter(|object| object.group_kind().is_cluster_api() || ApplierKind::of(object).is_some());
    let variable = regex!(r"\$\{([[:word:]]+)");
    users.flat_map(|object| variable.captures_iter(object.written())).map(|found| found.extract::<1>().1[0]).collect()
}

fn values_of(holder: &Object, names: &HashSet<&str>) -> BTreeMap<String, String> {
    let content = holder.parse();
    let entries = [&content["data"], &content["stringData"]].into_iter().filter_map(Value::as_object).flatten();
    let used = entries.filter(|(name, _)| names.contains(name.as_str()));
    used.map(|(name, value)| (name.clone(), value.to_string())).collect()
}
