//! Warnings for edits that look like a rollout and reach no running Machine.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::deployment::{BOOTSTRAP, INFRASTRUCTURE};
use super::target::Target;
use crate::apply::convert::ApiVersion;
use crate::apply::kubeadm_spec;
use crate::diff::{self, Difference};
use crate::issue::Issue;
use crate::json::Json;
use crate::kinds::{self, Kind};
use crate::labels;
use crate::manifest::Object;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::report::Finding;
use crate::report::codes::rollout::EDIT_REACHES_NO_MACHINE;
use crate::world::{Resource, World};

const TEMPLATE_FIELDS: [&str; 4] = [
    BOOTSTRAP,
    INFRASTRUCTURE,
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.machineTemplate.infrastructureRef",
];

/// For an owner none of whose Machines is outdated.
pub(super) fn owner_edit(target: &Target) -> Option<Issue> {
    let (before, after) = target.before.as_ref().zip(target.after.as_ref()).filter(|_| !target.is_unchanged())?;
    let first_edit = |field: &str, read: &dyn Fn(&Resource, &mut Value)| {
        let [old, new] = [before, after].map(|owner| {
            let mut part = Some(owner.value.at(field).clone())
                .filter(Value::is_object)
                .unwrap_or(Value::Object(Default::default()));
            read(owner, &mut part);
            part
        });
        diff::between(&old, &new).first().map(|difference| FieldPath::of(field).join(&difference.path))
    };
    let warn = |path, message: &str, help: &str| Issue::new(&EDIT_REACHES_NO_MACHINE, path, message).help(help);
    let roll = format!("to replace the Machines, set {}", rollout_field(after.value.str_at("apiVersion")));

    if after.kind() == kinds::MACHINE_SET {
        let path = first_edit("spec.template.spec", &|_, _| ())?;
        return Some(warn(
            path,
            "a MachineSet's template shapes only future Machines",
            "delete the Machines, or use a MachineDeployment",
        ));
    }
    let configuration = first_edit("spec.kubeadmConfigSpec", &|owner, spec| {
        // CoreDNS is updated in the workload cluster, and a default that is spelled out is no edit.
        spec.take_at("clusterConfiguration.dns");
        spec.set_if_absent("format", "cloud-config".into());
        for half in ["initConfiguration", "joinConfiguration"] {
            spec[half].set_if_absent("nodeRegistration.imagePullPolicy", "IfNotPresent".into());
        }
        kubeadm_spec::as_go_reads(
            spec,
            ApiVersion::of(owner.value.str_at("apiVersion")).unwrap_or(ApiVersion::V1Beta2),
        );
    });
    if let Some(path) = configuration.filter(|_| after.kind() == kinds::KUBEADM_CONTROL_PLANE) {
        return Some(warn(path, "no running Machine is compared on this field, or each has the value already", &roll));
    }
    let fields =
        ["spec.template.metadata.annotations", "spec.machineTemplate.metadata.annotations", "metadata.annotations"];
    let path = fields.into_iter().find_map(|field| {
        first_edit(field, &|_, annotations| {
            let is_read_by_controllers = |key: &str| key.contains("x-k8s.io/") || key == labels::LAST_APPLIED;
            annotations.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !is_read_by_controllers(key)));
        })
    })?;
    // A topology's metadata is meant to be copied in place.
    after.object.as_ref().map(|_| warn(path, "an annotation is changed in place and replaces no Machine", &roll))
}

fn rollout_field(api_version: &str) -> &'static str {
    if api_version.ends_with("/v1beta1") { "spec.rolloutAfter" } else { "spec.rollout.after" }
}

/// Templates and Secrets that are edited under their old name while an owner that does not roll goes on using them.
pub(crate) fn edits_in_place(
    world: World,
    edited: &[Arc<Object>],
    is_rolled: impl Fn(&Object) -> bool,
) -> Vec<Finding> {
    let edits: Vec<_> = edited.iter().filter_map(|object| Some((object, content_edit(world, object)?))).collect();
    let namespaces: BTreeSet<_> = edits.iter().map(|(object, _)| object.namespace()).collect();
    let owners = [kinds::KUBEADM_CONTROL_PLANE, kinds::MACHINE_DEPLOYMENT, kinds::MACHINE_SET]
        .into_iter()
        .flat_map(|kind| world.after.of_kind(kind))
        .filter(|owner| namespaces.contains(owner.namespace()) && world.before.counterpart(owner).is_some())
        .filter(|owner| !owner.is(kinds::MACHINE_SET) || owner.controller().is_none())
        .filter(|owner| !is_rolled(owner));

    let mut unreported: Vec<_> = edits.into_iter().collect();
    let mut findings = Vec::new();
    for owner in owners {
        let used = used_by(world, owner);
        let is_used = |(object, _): &mut (&Arc<Object>, FieldPath)| {
            object.namespace() == owner.namespace() && used.contains(&(object.kind().into(), object.name().into()))
        };
        for (object, path) in unreported.extract_if(.., is_used) {
            let message = format!("the running Machines of {} {} keep the old content", owner.kind(), owner.name());
            let thing = if object.is(kinds::SECRET) { "Secret" } else { "template" };
            let mut help = format!("give the {thing} a new name, or set {}", rollout_field(owner.api_version()));
            if !object.is(kinds::SECRET) && !object.is(kinds::KUBEADM_CONFIG_TEMPLATE) {
                help += "; most providers refuse to edit a Machine template at all";
            }
            findings.push(Issue::new(&EDIT_REACHES_NO_MACHINE, path, message).help(help).on(object));
        }
    }
    findings
}

/// The first field that differs in a template's or a Secret's content.
fn content_edit(world: World, object: &Arc<Object>) -> Option<FieldPath> {
    let old = world.before.counterpart(object)?;
    if object.is(kinds::SECRET) {
        let is_same = diff::equal(&secret_content(old.value()), &secret_content(object.value()));
        return (!is_same).then(|| FieldPath::of("metadata.name"));
    }
    let within = FieldPath::of("spec.template.spec");
    let [old, new] = Some([old, object]).filter(|_| object.kind().ends_with("Template"))?.map(|it| world.read(it));
    let Difference { path, .. } = diff::between(within.get(&old.value)?, within.get(&new.value)?).into_iter().next()?;
    Some(within.join(&path))
}

/// `stringData` is stored as `data`, and wins over it.
fn secret_content(secret: &Value) -> Value {
    let entries = |field: &str| secret[field].as_object().into_iter().flatten();
    let decoded = entries("data").map(|(key, value)| {
        let bytes = value.as_str().and_then(|text| data_encoding::BASE64.decode(text.as_bytes()).ok());
        (key.clone(), bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map_or(value.clone(), Value::from))
    });
    decoded.chain(entries("stringData").map(|(key, value)| (key.clone(), value.clone()))).collect()
}

/// The kinds and names of the templates and Secrets that an owner's Machines are made from.
fn used_by(world: World, owner: &Object) -> BTreeSet<(String, String)> {
    let value = owner.parse_intent();
    let templates: Vec<_> = TEMPLATE_FIELDS.iter().filter_map(|field| Reference::read(value.at(field))).collect();
    let bootstrap = (templates.iter().filter(|template| template.kind() == kinds::KUBEADM_CONFIG_TEMPLATE))
        .find_map(|template| world.after.get(template.kind(), owner.namespace(), &template.name))
        .map(|template| template.spec());
    let kubeadm = bootstrap.as_ref().map_or(value.at("spec.kubeadmConfigSpec"), |spec| spec.at("template.spec"));
    let secrets = (kubeadm.items_at("files").iter().map(|file| file.str_at("contentFrom.secret.name")))
        .chain(kubeadm.items_at("users").iter().map(|user| user.str_at("passwdFrom.secret.name")))
        .chain([value.str_at("spec.template.spec.bootstrap.dataSecretName")]);
    let entry = |kind: Kind, name: &str| (kind.name.to_owned(), name.to_owned());
    templates
        .iter()
        .map(|it| entry(it.kind(), &it.name))
        .chain(secrets.map(|name| entry(kinds::SECRET, name)))
        .collect()
}
