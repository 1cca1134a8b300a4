//! Runs a test that is written in v1beta2 under v1.13, and again under v1.10 with its objects in v1beta1.

use serde_json::{Value, json};

use crate::base::json::Json;
use crate::report::Report;
use crate::rollout::kubeadm_config::ANNOTATION;
use crate::testing::{Objects, run};

#[derive(Clone, Copy, Debug)]
pub(super) enum Release {
    V1_10,
    V1_13,
}

pub(super) fn under_each_release(test: impl Fn(Release) + Sync) {
    for release in [Release::V1_10, Release::V1_13] {
        // A failure is printed with the name of its thread.
        let thread = std::thread::Builder::new().name(release.name().into());
        std::thread::scope(|scope| drop(thread.spawn_scoped(scope, || test(release)).unwrap()));
    }
}

impl Release {
    fn name(self) -> &'static str {
        match self {
            Self::V1_10 => "v1.10",
            Self::V1_13 => "v1.13",
        }
    }

    pub fn against(self, state: &Objects, files: &Objects) -> Report {
        run(crate::plan, &self.written(files), &self.written(state), None, self.name())
    }

    pub fn between(self, base: &Objects, files: &Objects) -> Report {
        run(crate::plan, &self.written(files), &Objects::default(), Some(&self.written(base)), self.name())
    }

    pub fn rollout(self, state: &Objects) -> Report {
        run(crate::rollout, &Objects::default(), &self.written(state), None, self.name())
    }

    pub fn written(self, objects: &Objects) -> Objects {
        match self {
            Self::V1_10 => Objects(objects.0.iter().cloned().map(in_v1beta1).collect()),
            Self::V1_13 => objects.clone(),
        }
    }
}

/// By kind, the fields of these tests that v1beta1 has elsewhere. A field that is missing here is refused as unknown.
const MOVES: [(&str, &str, &str); 5] = [
    ("KubeadmControlPlane", "spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef"),
    ("KubeadmControlPlane", "spec.rollout.strategy", "spec.rolloutStrategy"),
    ("KubeadmControlPlane", "spec.rollout.before", "spec.rolloutBefore"),
    ("KubeadmControlPlane", "spec.rollout.after", "spec.rolloutAfter"),
    ("MachineDeployment", "spec.rollout.strategy", "spec.strategy"),
];

/// Written apart from the core's conversion, so that a fault there cannot cancel itself out.
fn in_v1beta1(mut object: Value) -> Value {
    let kind = object.str_at("kind").to_owned();
    object["apiVersion"] = object.str_at("apiVersion").replace("v1beta2", "v1beta1").into();
    for (_, from, to) in MOVES.iter().filter(|(of, ..)| *of == kind) {
        if let Some(value) = object.take_at(from) {
            object.set_at(to, value);
        }
    }
    for emptied in ["spec.machineTemplate.spec", "spec.rollout"] {
        if *object.at(emptied) == json!({}) {
            object.take_at(emptied);
        }
    }
    if let Some(deletion) = object.take_at("spec.template.spec.deletion") {
        let timeout = format!("{}s", deletion["nodeDrainTimeoutSeconds"]);
        object.set_at("spec.template.spec.nodeDrainTimeout", timeout.into());
    }
    version_references(&mut object["spec"]);

    // A stored template has what the webhook of v1.10 fills in.
    if kind == "KubeadmConfigTemplate" && object.has("metadata.annotations") {
        object.set_at("spec.template.spec.format", "cloud-config".into());
    }
    // v1.10 records the cluster configuration on the Machine, and leaves it out of a joiner's KubeadmConfig.
    if kind == "KubeadmConfig" {
        object.take_at("spec.clusterConfiguration");
    }
    if kind == "Machine" && object["metadata"]["ownerReferences"][0]["kind"] == "KubeadmControlPlane" {
        object["metadata"]["annotations"][ANNOTATION] = "null".into();
    }
    let annotations = object.at_mut("metadata.annotations");
    if let Some(applied) = annotations.and_then(|it| it.get_mut(crate::base::labels::LAST_APPLIED)) {
        *applied = in_v1beta1(serde_json::from_str(applied.as_str().unwrap()).unwrap()).to_string().into();
    }
    object
}

fn version_references(value: &mut Value) {
    let Some(fields) = value.as_object_mut() else { return };
    if let Some(Value::String(group)) = fields.remove("apiGroup") {
        fields.insert("apiVersion".into(), format!("{group}/v1beta1").into());
    }
    fields.values_mut().for_each(version_references);
}
