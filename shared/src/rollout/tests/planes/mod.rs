//! Control planes other than kubeadm's. Each provider's file has the cases of its own tests too.

mod ck8s;
mod classes;
mod common;
mod health;
mod k0s;
mod k3s;
mod rke2;
mod talos;

use serde_json::{Value, json};

use super::KCP;
use crate::base::json::Json;
use crate::report::Report;
use crate::testing::*;

const TEMPLATE: &str = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: small}";
const ALL: &str = "controlPlane replace 3";
const OPEN: &str = "controlPlane unknown 3";
const HELD: &str = "controlPlane held 3";

struct Provider {
    kind: &'static str,
    api_version: &'static str,
    /// With `TEMPLATE` for its reference, which is at `reference`.
    spec: &'static str,
    reference: &'static str,
    config_kind: &'static str,
    /// What a Machine's bootstrap object and annotations get from the control plane's spec.
    records: fn(&Value) -> (Value, Value),
}

const PROVIDERS: [&Provider; 5] = [&rke2::RKE2, &k3s::K3S, &ck8s::CK8S, &talos::TALOS, &k0s::K0S];

impl Provider {
    /// The plain Cluster, with this control plane and no workers.
    fn manifests(&self) -> Objects {
        let mut spec = yaml(&self.spec.replace("TEMPLATE", TEMPLATE));
        spec["replicas"] = 3.into();
        (plain().without("MachineDeployment/").without("KubeadmConfigTemplate/"))
            .set("Cluster/", "spec.controlPlaneRef.kind", self.kind.into())
            .set(KCP, "spec", spec)
            .set(KCP, "apiVersion", format!("controlplane.cluster.x-k8s.io/{}", self.api_version).into())
            .set(KCP, "kind", self.kind.into())
    }

    /// `edits` is YAML that maps paths in the spec to their values.
    fn with(&self, edits: &str) -> Objects {
        self.edited(&self.manifests(), edits)
    }

    fn edited(&self, objects: &Objects, edits: &str) -> Objects {
        let edits = yaml(&format!("{{{edits}}}"));
        let set = |objects: Objects, (path, value): (&String, &Value)| {
            objects.set(&format!("{}/", self.kind), &format!("spec.{path}"), value.clone())
        };
        edits.as_object().unwrap().iter().fold(objects.clone(), set)
    }

    /// The state once `manifests` are rolled out. `plane-0` is the oldest Machine.
    fn running(&self, manifests: &Objects) -> Objects {
        let state = manifests.running();
        let plane = state.only(&format!("{}/", self.kind)).0.remove(0);
        let (config, annotations) = (self.records)(&plane["spec"]);
        let template = plane["spec"].at(self.reference);
        let made = (0..plane["spec"]["replicas"].as_u64().unwrap()).map(|index| {
            let members = r"
                apiVersion: cluster.x-k8s.io/v1beta2
                kind: Machine
                metadata:
                  name: NAME
                  namespace: retail
                  labels: {cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/control-plane: ''}
                spec:
                  clusterName: shop
                  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: CONFIG, name: NAME}}
                  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: NAME}
                status: {nodeRef: {name: NAME}, conditions: [{type: Ready, status: 'True'}]}";
            let name = format!("plane-{index}");
            let mut machine = yaml(&members.replace("NAME", &name).replace("CONFIG", self.config_kind));
            machine["spec"]["version"] = plane["spec"]["version"].clone();
            machine["metadata"]["annotations"] = annotations.clone();
            machine["metadata"]["creationTimestamp"] = format!("2030-01-0{}T00:00:00Z", index + 1).into();
            machine["metadata"]["ownerReferences"] =
                json!([{"kind": self.kind, "name": plane["metadata"]["name"], "controller": true}]);
            let part = |group: &str, kind: &str, annotations: Value, spec: &Value| {
                let labels = json!({"cluster.x-k8s.io/cluster-name": "shop"});
                json!({"apiVersion": format!("{group}.cluster.x-k8s.io/v1beta2"), "kind": kind, "spec": spec,
                    "metadata": {"name": name, "namespace": "retail", "labels": labels, "annotations": annotations}})
            };
            let origin = json!({"cluster.x-k8s.io/cloned-from-name": template["name"],
                "cluster.x-k8s.io/cloned-from-groupkind": "AWSMachineTemplate.infrastructure.cluster.x-k8s.io"});
            let host = part("infrastructure", "AWSMachine", origin, &json!({}));
            [machine, part("bootstrap", self.config_kind, json!({}), &config), host]
        });
        state.and(&Objects(made.flatten().collect()))
    }

    fn state(&self) -> Objects {
        self.running(&self.manifests())
    }

    /// Against a state and between manifests.
    fn plans(&self, old: &str, new: &str) -> [Report; 2] {
        let (old, new) = (self.with(old), self.with(new));
        [against(&self.running(&old), &new), between(&old, &new)]
    }

    /// Each case is the old edits, the new ones, and the moves that both kinds of plan must give.
    fn check(&self, cases: &[(&str, &str, &str)]) {
        for (old, new, expected) in cases {
            for report in self.plans(old, new) {
                assert!(report.admitted, "{} {new}: {:?}", self.kind, report.findings);
                assert_eq!(moves(&report), *expected, "{}: {old} to {new}", self.kind);
            }
        }
    }

    /// Each case is the old edits, the new ones, and the one error or warning.
    fn check_complaints(&self, cases: &[(&str, &str, &str)]) {
        for (old, new, code) in cases {
            for report in self.plans(old, new) {
                assert_eq!((complaints(&report), &*moves(&report)), (vec![*code], ""), "{}: {new}", self.kind);
            }
        }
    }
}

fn now(state: &Objects) -> Report {
    run(crate::rollout, &Objects::default(), state, None, "v1.13")
}

fn annotated(state: &Objects, which: &str, key: &str, value: &str) -> Objects {
    state.edit(which, |object| object["metadata"]["annotations"][key] = value.into())
}

fn installed(name: &str, version: &str) -> Objects {
    Objects(vec![json!({"apiVersion": "operator.cluster.x-k8s.io/v1alpha2", "kind": "ControlPlaneProvider",
        "metadata": {"name": name, "namespace": "providers"}, "spec": {"version": version}})])
}

fn deleted(report: &Report) -> Vec<&str> {
    report.machines.iter().filter(|it| it.action == crate::report::Action::Delete).map(|it| &*it.name).collect()
}

fn spare_hosts(report: &Report) -> usize {
    report.owners[0].pace.expect("it rolls").spare_hosts
}
