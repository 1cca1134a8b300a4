//! Warnings for edits that look like a rollout and reach no running Machine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::{Value, json};

use super::kubeadm_config;
use crate::base::json::Json;
use crate::base::{kinds, labels};
use crate::load::api::convert::ApiVersion;
use crate::load::before_after::{ApiObject, BeforeAfter};
use crate::load::diff::{self, Difference};
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::load::owners::{DesiredOwner, MachineOwner, Matching, config_maps_named_in, secrets_named_in};
use crate::report::Finding;
use crate::report::codes::rollout::EDIT_REACHES_NO_MACHINE;

const MOST_OWNERS_NAMED: usize = 4;

/// For an owner none of whose Machines is outdated.
pub(super) fn owner_edit(target: &DesiredOwner) -> Option<FieldError> {
    let (before, after) = target.both()?;
    if target.is_unchanged() {
        return None;
    }
    let first_edit = |within: FieldPath, read: &dyn Fn(&MachineOwner) -> Value| {
        Some(within.join(&diff::between(&read(before), &read(after)).first()?.path))
    };
    let warn = |path, message: &str, help: &str| FieldError::new(&EDIT_REACHES_NO_MACHINE, path, message).help(help);
    let roll = match rollout_field(after) {
        Some(field) => format!("to replace the Machines, set {field}"),
        None => "to replace the Machines, refer to a copy of their infrastructure template".into(),
    };

    if after.rules.matching == Matching::MachineSet {
        let path = first_edit(after.machine_spec.path(), &|owner| owner.written(&owner.machine_spec).clone())?;
        let help = "delete the Machines, or use a MachineDeployment";
        return Some(warn(path, "a MachineSet's template shapes only future Machines", help));
    }
    let configuration = |owner: &MachineOwner| {
        let version = ApiVersion::of(owner.resource.api_version()).unwrap_or(ApiVersion::V1Beta2);
        kubeadm_config::as_edited(owner.written(&owner.configuration), version)
    };
    let unreached = match after.rules.plane() {
        Some(rules) => (rules.unreached.split_whitespace())
            .find_map(|field| first_edit(FieldPath::of(field), &|owner| owner.resource.value.at(field).clone())),
        None => first_edit(after.configuration.path(), &configuration),
    };
    if let Some(path) = unreached {
        return Some(warn(path, "no running Machine is compared on this field, or each has the value already", &roll));
    }
    // A topology's metadata is meant to be copied in place.
    after.resource.object.as_ref()?;
    let of_machines = |owner: &MachineOwner| users_annotations(owner.written(&owner.machine_annotations));
    let of_owner = |owner: &MachineOwner| users_annotations(owner.resource.annotations());
    let path = first_edit(after.machine_annotations.path(), &of_machines)
        .or_else(|| first_edit(FieldPath::of("metadata.annotations"), &of_owner))?;
    Some(warn(path, "an annotation is changed in place and replaces no Machine", &roll))
}

/// Without those that controllers and tools read.
fn users_annotations(annotations: &Value) -> Value {
    let is_users = |(key, _): &(&String, &Value)| {
        labels::own_subdomain(key).is_none() && *key != labels::LAST_APPLIED && !is_for_a_tool(key)
    };
    annotations.as_object().into_iter().flatten().filter(is_users).map(|(key, value)| (key, value.clone())).collect()
}

/// Whoever sets such an annotation means it for that tool, and expects no rollout.
fn is_for_a_tool(key: &str) -> bool {
    const DOMAINS: [&str; 6] = [
        "cluster-autoscaler.kubernetes.io",
        "cluster.k8s.io",
        "argoproj.io",
        "fluxcd.io",
        "helm.sh",
        "config.kubernetes.io",
    ];
    let Some((domain, _)) = key.split_once('/') else { return false };
    DOMAINS.iter().filter_map(|tools| domain.strip_suffix(tools)).any(|below| below.is_empty() || below.ends_with('.'))
}

fn rollout_field(owner: &MachineOwner) -> Option<&'static str> {
    let is_v1beta1 = ApiVersion::of(owner.resource.api_version()) == Some(ApiVersion::V1Beta1);
    let spellings = owner.rules.fields.rollout_after;
    if is_v1beta1 { spellings.last().copied() } else { spellings.first().copied() }
}

/// Templates and content that are edited under their old name while an owner that does not roll goes on using them.
pub(crate) fn edits_in_place(
    states: BeforeAfter,
    edited: &[Arc<Object>],
    is_rolled: impl Fn(&Object) -> bool,
) -> Vec<Finding> {
    let edits: Vec<_> = edited.iter().filter_map(|object| Some((object, content_edit(states, object)?))).collect();
    let namespaces: BTreeSet<_> = edits.iter().map(|(object, _)| object.namespace()).collect();
    let all = states.after.all().iter();
    let control_planes =
        all.filter(|it| it.group_kind().group == kinds::CONTROL_PLANE_GROUP && it.group_kind().owns_machines());
    let owners = control_planes
        .chain([kinds::MACHINE_DEPLOYMENT, kinds::MACHINE_SET].into_iter().flat_map(|kind| states.after.of_kind(kind)))
        .filter(|owner| namespaces.contains(owner.namespace()) && states.before.counterpart(owner).is_some())
        .filter(|owner| !owner.is(kinds::MACHINE_SET) || owner.controller().is_none())
        .filter(|owner| !is_rolled(owner));

    let mut users: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for owner in owners {
        let read = MachineOwner::new(ApiObject::new(owner.parse_intent()));
        for (kind, name) in used_by(states, owner.namespace(), &read) {
            users.entry((owner.namespace(), kind, name)).or_default().push((owner, rollout_field(&read)));
        }
    }
    let finding = |(object, path): (&Arc<Object>, FieldPath)| {
        let users = users.get(&(object.namespace(), object.kind().into(), object.name().into()))?;
        let mut names: Vec<_> = users
            .iter()
            .take(MOST_OWNERS_NAMED)
            .map(|(owner, _)| format!("{} {}", owner.kind(), owner.name()))
            .collect();
        names.extend((users.len() > names.len()).then(|| format!("{} more", users.len() - names.len())));
        let message = format!("the running Machines of {} keep the old content", names.join(" and "));
        let is_template = object.group_kind().is_template();
        let mut help = format!("give the {} a new name", if is_template { "template" } else { object.kind() });
        help.extend(users[0].1.map(|field| format!(", or set {field}")));
        if is_template && object.group_kind().group != kinds::BOOTSTRAP_GROUP {
            help += "; most providers refuse to edit a Machine template at all";
        }
        Some(FieldError::new(&EDIT_REACHES_NO_MACHINE, path, message).help(help).on(object))
    };
    edits.into_iter().filter_map(finding).collect()
}

/// The first field that differs in the content of a template, a Secret or a ConfigMap.
fn content_edit(states: BeforeAfter, object: &Arc<Object>) -> Option<FieldPath> {
    let old = states.before.counterpart(object)?;
    if object.is(kinds::SECRET) {
        let is_same = diff::equal(&secret_content(old.value()), &secret_content(object.value()));
        return (!is_same).then(|| FieldPath::of("metadata.name"));
    }
    if object.is(kinds::CONFIG_MAP) {
        let is_edited = |field: &&str| !diff::equal(&old.value()[*field], &object.value()[*field]);
        return ["data", "binaryData"].into_iter().find(is_edited).map(FieldPath::of);
    }
    let within = FieldPath::of("spec.template.spec");
    let [old, new] = Some([old, object]).filter(|_| object.group_kind().is_template())?.map(|it| states.read(it));
    let nothing = json!({});
    let [old, new] = [&old, &new].map(|it| within.get(&it.value).unwrap_or(&nothing));
    let Difference { path, .. } = diff::between(old, new).into_iter().next()?;
    Some(within.join(&path))
}

/// `stringData` is stored as `data`, and wins over it.
pub(crate) fn secret_content(secret: &Value) -> Value {
    let entries = |field: &str| secret[field].as_object().into_iter().flatten();
    let decoded = entries("data").map(|(key, value)| {
        let bytes = value.as_str().and_then(|text| data_encoding::BASE64.decode(text.as_bytes()).ok());
        (key.clone(), bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map_or(value.clone(), Value::from))
    });
    decoded.chain(entries("stringData").map(|(key, value)| (key.clone(), value.clone()))).collect()
}

/// The kinds and names of the templates, Secrets and ConfigMaps that an owner's Machines are made from.
fn used_by(states: BeforeAfter, namespace: &str, owner: &MachineOwner) -> BTreeSet<(String, String)> {
    let bootstrap = owner.bootstrap.value.as_ref().and_then(|it| states.after.get(it.kind(), namespace, &it.name));
    let of_template = bootstrap.map(|template| template.spec()).unwrap_or_default();
    let configurations = [owner.written(&owner.configuration), &of_template];
    let mut secrets: Vec<_> = configurations.into_iter().flat_map(secrets_named_in).collect();
    let maps = configurations.into_iter().flat_map(config_maps_named_in);
    let maps = maps.map(|name| (kinds::CONFIG_MAP.name.into(), name));
    secrets.extend(owner.data_secret.value.clone());
    let templates = owner.templates().into_iter().filter_map(|field| field.value.as_ref());
    let templates = templates.map(|it| (it.kind().name.into(), it.name.clone()));
    templates.chain(maps).chain(secrets.into_iter().map(|name| (kinds::SECRET.name.into(), name))).collect()
}
