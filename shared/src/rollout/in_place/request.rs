//! The requests of CanUpdateMachine and CanUpdateMachineSet, and whether an answer covers the whole change.

use serde_json::{Map, Value, json};

use crate::admit::apply::{ApiServer, Mode, Takeover};
use crate::admit::webhooks::Context;
use crate::base::json::Json;
use crate::base::kinds::{MACHINE, MACHINE_SET};
use crate::base::labels;
use crate::load::ask::Answers;
use crate::load::diff;
use crate::load::extensions::patch::Patcher;
use crate::load::extensions::{Fault, Handler};
use crate::load::model::{KubernetesVersion, Reference};
use crate::load::owners::MachineOwner;
use crate::report::ObjectRef;
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::kubeadm_config::DesiredConfig;
use crate::rollout::machine::Machine;
use crate::rollout::machine_parts::MachineParts;

/// The most minor releases that one step of an upgrade can take a control plane.
const PLANE_STEP: u64 = 1;

const REVISION: &str = "machinedeployment.clusters.x-k8s.io/revision";
const NEW_HASH: &str = "new";

/// The objects of one request, as they are and as they are to be.
pub(in crate::rollout) struct Sides {
    /// Each with its key in the request. The first is the Machine or the MachineSet.
    objects: Vec<(&'static str, [Value; 2])>,
    /// The field that patches may change.
    content: &'static str,
}

impl Sides {
    /// For a Machine of a KubeadmControlPlane.
    pub fn of_machine(
        view: &ClusterView,
        owner: &MachineOwner,
        machine: &Machine,
        parts: &MachineParts,
    ) -> Option<Self> {
        let stored = view.states.after.get(MACHINE, &view.key.namespace, machine.name())?;
        let mut current = trimmed(&view.states.read(stored).value);
        // The controller hands these down before it asks.
        add_entries(&mut current, "metadata.labels", owner.written(&owner.machine_labels));
        add_entries(&mut current, "metadata.annotations", owner.written(&owner.machine_annotations));
        let mut desired = current.clone();
        desired.set_at("spec.version", owner.version().into());

        let configuration = &parts.configuration.as_ref()?.value;
        let release = view.states.installation.kubeadm;
        let specs = DesiredConfig::new(owner.written(&owner.configuration), owner.version(), release)
            .as_compared_in_place(&configuration["spec"]);
        let configurations = specs.map(|spec| made_by(owner, configuration, spec));
        let hosts = hosts(view, owner, machine, parts)?;
        let objects = vec![
            ("machine", [current, desired]),
            ("infrastructureMachine", hosts),
            ("bootstrapConfig", configurations),
        ];
        is_one_step(&machine.spec.version, owner.version(), PLANE_STEP).then_some(Self { objects, content: "spec" })
    }

    /// `set` is an old MachineSet of `owner`, or stands for one.
    pub fn of_set(view: &ClusterView, owner: &MachineOwner, set: &MachineOwner) -> Option<Self> {
        let mut current = trimmed(&set.resource.value);
        current["kind"] = MACHINE_SET.name.into();
        let mut desired = current.clone();
        make_successor(&mut desired, owner);
        desired.set_at("spec.template.spec", owner.written(&owner.machine_spec).clone());
        for side in [&mut current, &mut desired] {
            add_entries(side, "spec.template.metadata.labels", owner.written(&owner.machine_labels));
            add_entries(side, "spec.template.metadata.annotations", owner.written(&owner.machine_annotations));
        }
        let mut objects = vec![("machineSet", [current, desired])];
        let keys = ["bootstrapConfigTemplate", "infrastructureMachineTemplate"];
        for ((old, new), key) in set.templates().into_iter().zip(owner.templates()).zip(keys) {
            if let Some((old, new)) = old.value.as_ref().zip(new.value.as_ref()) {
                objects.push((key, [trimmed(&view.settled(old)?.value), trimmed(&view.settled(new)?.value)]));
            }
        }
        is_one_step(set.version(), owner.version(), KubernetesVersion::MAX_SKEW)
            .then_some(Self { objects, content: "spec.template.spec" })
    }

    /// Whether the extension's patches turn each current object into the desired one.
    pub(super) fn are_reconciled_by(
        self,
        handler: &Handler,
        answers: &Answers,
        about: &ObjectRef,
    ) -> Result<bool, Fault> {
        let side =
            |index: usize| Map::from_iter(self.objects.iter().map(|(key, it)| ((*key).into(), it[index].clone())));
        let mut request = json!({"current": side(0), "desired": side(1)});
        let answer = handler.ask(answers, about, &mut request)?;
        let (mut patcher, mut is_covered) = (Patcher::new(handler, answers, about, &request), true);
        for (index, (key, [mut current, desired])) in self.objects.into_iter().enumerate() {
            patcher.apply(&answer[format!("{key}Patch")], &mut current, &[self.content])?;
            let [had, wanted] = [&current, &desired].map(|object| object.at(self.content));
            is_covered &= match index {
                0 => ["version", "failureDomain"].iter().all(|field| had.str_at(field) == wanted.str_at(field)),
                _ => diff::equal(had, wanted),
            };
        }
        Ok(is_covered)
    }
}

/// Turns a copy of an old MachineSet into the one that the controller is yet to make, with a random name and hash.
fn make_successor(set: &mut Value, owner: &MachineOwner) {
    set.set_at("metadata.name", format!("{}-{NEW_HASH}", owner.name()).into());
    set.set_at("spec.replicas", 0.into());
    for field in ["metadata.labels", "spec.selector.matchLabels", "spec.template.metadata.labels"] {
        add_entries(set, field, &json!({labels::TEMPLATE_HASH: NEW_HASH}));
    }
    if let Some(revision) = owner.resource.annotation(REVISION).and_then(|it| it.parse::<u64>().ok()) {
        labels::set_annotation(set, REVISION, revision.saturating_add(1).to_string());
    }
}

/// The Machine's host, and what a server-side apply of a clone of the new template makes of it.
fn hosts(view: &ClusterView, owner: &MachineOwner, machine: &Machine, parts: &MachineParts) -> Option<[Value; 2]> {
    let stored = view.stored_after(&machine.spec.infrastructure()?)?;
    let host = view.states.read(stored).value;
    let (old, new) = (Reference::read(parts.template.as_ref()?)?, owner.infrastructure.value.as_ref()?);
    let mut spec = host["spec"].clone();
    if old.identity() != new.identity() {
        let clone_of = |template: &Value| {
            let metadata = json!({"name": stored.name(), "namespace": stored.namespace()});
            let spec = template.at("spec.template.spec");
            json!({"apiVersion": host["apiVersion"], "kind": host["kind"], "metadata": metadata, "spec": spec})
        };
        let template =
            view.settled(new).filter(|it| it.api_version() == stored.api_version() && old.kind() == new.kind())?;
        let previous = view.stored_before(&old).map(|it| clone_of(&view.states.read(it).value));
        if previous.is_none() && stored.managed_fields_json().is_none() {
            return None;
        }
        let (installation, crds, state) = (view.states.installation, view.states.crds, view.states.after);
        let server = ApiServer { installation, crds, admission: Context::new(installation, state, state) };
        let (manager, previous) = ("capi-kubeadmcontrolplane", previous.as_ref());
        let mode = Mode::ServerSide { manager, force: true, previous, takeover: Takeover::Nothing };
        spec = server.dry_merge(&clone_of(&template.value), Some(stored), &mode)["spec"].take();
    }
    let group_kind = format!("{}.{}", new.kind().name, new.kind().group);
    Some([host["spec"].clone(), spec].map(|spec| {
        let mut object = made_by(owner, &host, spec);
        labels::set_annotation(&mut object, labels::CLONED_FROM_NAME, new.name.clone());
        labels::set_annotation(&mut object, labels::CLONED_FROM_GROUP_KIND, group_kind.clone());
        object
    }))
}

/// A Machine's object with this spec, and with the annotations that the control plane gives it in place of its own.
fn made_by(owner: &MachineOwner, stored: &Value, spec: Value) -> Value {
    let mut object = trimmed(stored);
    object.take_at("metadata.annotations");
    add_entries(&mut object, "metadata.labels", owner.written(&owner.machine_labels));
    add_entries(&mut object, "metadata.annotations", owner.written(&owner.machine_annotations));
    object["spec"] = spec;
    object
}

/// All that a request has of an object.
fn trimmed(object: &Value) -> Value {
    let mut trimmed = json!({});
    let metadata = ["metadata.name", "metadata.namespace", "metadata.labels", "metadata.annotations"];
    for field in ["apiVersion", "kind", "spec"].into_iter().chain(metadata).filter(|field| object.has(field)) {
        trimmed.set_at(field, object.at(field).clone());
    }
    trimmed
}

fn add_entries(object: &mut Value, field: &str, entries: &Value) {
    if let Some(entries) = entries.as_object().filter(|entries| !entries.is_empty()) {
        let mut all = object.at(field).as_object().cloned().unwrap_or_default();
        all.extend(entries.clone());
        object.set_at(field, all.into());
    }
}

/// A longer upgrade is asked about step by step, each time with Machines that do not exist yet.
fn is_one_step(from: &str, to: &str, most: u64) -> bool {
    let [from, to] = [from, to].map(KubernetesVersion::parse_tolerant);
    from.zip(to).is_none_or(|(from, to)| to.minor().saturating_sub(from.minor()) <= most)
}
