//! The requests of GeneratePatches and ValidateTopology, as each release sends them.

use std::rc::Rc;

use serde_json::{Map, Value, json};

use crate::base::json::Json;
use crate::base::kinds::{CLUSTER, CORE_GROUP, Kind};
use crate::base::labels;
use crate::base::release::{Behaviour, Release};
use crate::load::api::convert::ApiVersion;
use crate::load::before_after::BeforeAfter;
use crate::load::model::{Patch, Variable};
use crate::topology::blueprint::ClassTemplate;
use crate::topology::generate::Desired;
use crate::topology::inputs::TopologyInputs;
use crate::topology::role::{Group, Part};

/// One template of the Cluster.
pub(super) struct Item {
    pub role: String,
    /// As our patches have it.
    pub document: Value,
    /// As it is sent. The request takes it.
    object: Value,
    holder: Value,
    overrides: Vec<Variable>,
    builtins: Rc<Value>,
}

/// The controller draws these at random. Ours are fixed, so that equal requests are equal.
pub(super) fn uid(index: usize) -> String {
    format!("00000000-0000-4000-8000-{index:012}")
}

/// The items of one group, in the order of the request. `None` unless each is known exactly.
pub(super) fn items(
    states: BeforeAfter,
    inputs: &TopologyInputs,
    group: Group,
    objects: Vec<Desired>,
) -> Option<Vec<Item>> {
    let (cluster, release) = (&inputs.cluster, inputs.blueprint.release);
    let owner = &objects.iter().find(|it| it.part == Part::Owner)?.value;
    let holder_of = |part: Part| {
        let core = format!("{CORE_GROUP}/{}", ApiVersion::stored_by(states.installation.core).as_str());
        let (api_version, kind, name, field) = match (group, part) {
            (Group::InfrastructureCluster, _) => (&*core, CLUSTER.name, cluster.name(), "spec.infrastructureRef"),
            (_, Part::Owner) => (&*core, CLUSTER.name, cluster.name(), "spec.controlPlaneRef"),
            _ => {
                let field = reference_field(group, part, owner, release);
                (owner.str_at("apiVersion"), owner.str_at("kind"), owner.str_at("metadata.name"), field)
            }
        };
        let namespace = cluster.object.namespace();
        json!({"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "fieldPath": field})
    };
    let overrides = cluster.variables(group).skip(cluster.topology.variables.len());
    let overrides: Vec<_> = overrides.cloned().collect();
    let item = |(desired, template): (&Desired, &ClassTemplate)| {
        let document = desired.trace.reached.clone()?;
        Some(Item {
            role: group.role(desired.part),
            object: as_sent(template, &document, release),
            document,
            holder: holder_of(desired.part),
            overrides: overrides.clone(),
            builtins: desired.builtins.clone(),
        })
    };
    objects.iter().rev().filter_map(|desired| Some((desired, desired.template?))).map(item).collect()
}

fn reference_field(group: Group, part: Part, owner: &Value, release: Release) -> &'static str {
    if group == Group::ControlPlane && release.has(Behaviour::HolderPathIgnoresContract) {
        return "spec.machineTemplate.spec.infrastructureRef";
    }
    part.reference_fields(Kind::of_object(owner)).iter().find(|field| owner.has(field)).copied().unwrap_or_default()
}

/// The class's own template as the API server returns it, with what the patches so far have made of it.
fn as_sent(template: &ClassTemplate, document: &Value, release: Release) -> Value {
    let mut object = template.frame.get_or_init(|| frame_of(template, release)).clone();
    object["spec"] = document["spec"].clone();
    if release.has(Behaviour::PatchesReachMetadata) {
        for section in ["metadata.labels", "metadata.annotations"] {
            object.take_at(section);
            if document.has(section) {
                object.set_at(section, document.at(section).clone());
            }
        }
    }
    object
}

fn frame_of(template: &ClassTemplate, release: Release) -> Value {
    let mut object = template.object.parse();
    object["apiVersion"] = template.value["apiVersion"].clone();
    object.take_at("spec");
    if release.has(Behaviour::HookRequestsAreCleaned) {
        object.take_at("metadata.managedFields");
        if let Some(annotations) = object.at_mut("metadata.annotations") {
            *annotations = labels::without_records(annotations).into();
        }
    }
    object
}

/// The request of `patch`, with the variables that `source` defines and without UIDs.
pub(super) fn of_patch(inputs: &TopologyInputs, patch: &Patch, source: &str, items: &mut [Item]) -> Value {
    let variable = |name: &str, value: Value| Value::from_iter([("name", name.into()), ("value", value)]);
    let variables = |all: &[Variable], builtins: &Value, is_of_cluster: bool| {
        let seen = all.iter().filter(|variable| inputs.blueprint.shows(variable, source));
        let own = builtins.as_object().into_iter().flatten().filter(|(name, _)| (*name == "cluster") == is_of_cluster);
        let own: Map<_, _> = own.map(|(name, value)| (name.clone(), value.clone())).collect();
        let builtin = (!own.is_empty()).then(|| variable("builtin", own.into()));
        Vec::from_iter(seen.map(|it| variable(&it.name, it.value.clone())).chain(builtin))
    };
    let entry = |item: &mut Item| {
        let mut entry = Value::from_iter([("holderReference", item.holder.take()), ("object", item.object.take())]);
        let variables = variables(&item.overrides, &item.builtins, false);
        if !variables.is_empty() {
            entry["variables"] = variables.into();
        }
        entry
    };
    let mut request = json!({"settings": patch.external.as_ref().map(|external| &external.settings)});
    let builtins = items.first().map_or(&Value::Null, |item| &*item.builtins);
    request["variables"] = variables(&inputs.cluster.topology.variables, builtins, true).into();
    request["items"] = items.iter_mut().map(entry).collect();
    request
}
