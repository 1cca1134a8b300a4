//! When a control-plane Machine matches its owner under the rules of v1.7.

use serde_json::{Value, json};

use crate::base::json::Json;
use crate::base::labels::{CLONED_FROM_GROUP_KIND, CLONED_FROM_NAME};
use crate::report::{Action, Machine};
use crate::rollout::kubeadm_config::{ANNOTATION, DesiredConfig, MachineConfig, for_role_of, ignore_unrelated};
use crate::testing::{Objects, run};

const V1_7: &str = "v1.7.2";

/// The paths at which a Machine differs from the `kubeadmConfigSpec` of its owner.
fn differing(wanted: Value, had: MachineConfig) -> Vec<String> {
    let wanted = DesiredConfig::new(&wanted, "", V1_7.parse().unwrap());
    wanted.differences(&had).iter().map(|it| it.path.to_string()).collect()
}

fn every_half() -> Value {
    json!({"clusterConfiguration": {}, "initConfiguration": {}, "joinConfiguration": {}})
}

fn with(mut spec: Value, field: &str, value: Value) -> Value {
    spec.set_at(field, value);
    spec
}

/// An owner with one Machine, its KubeadmConfig and its host.
fn state(wanted: Value, had: Value) -> Objects {
    Objects::parse(
        "{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: plane}, spec: {
          version: v1.29.1, machineTemplate: {metadata: {labels: {team: a}, annotations: {note: b}},
            infrastructureRef: {apiVersion: hosts.example/v1, kind: HostTemplate, name: rack}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine,
 metadata: {name: one, ownerReferences: [{kind: KubeadmControlPlane, name: plane, controller: true}]},
 spec: {clusterName: shop, version: v1.29.1, infrastructureRef: {apiVersion: hosts.example/v1, kind: Host, name: one},
   bootstrap: {configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, name: one}}}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfig, metadata: {name: one}}
---
{apiVersion: hosts.example/v1, kind: Host, metadata: {name: one}}",
    )
    .set("KubeadmControlPlane/", "spec.kubeadmConfigSpec", wanted)
    .set("KubeadmConfig/", "spec", had)
}

fn judged(state: &Objects) -> Machine {
    run(crate::rollout, &Objects::default(), state, None, V1_7).machines.remove(0)
}

fn changed_paths(machine: &Machine) -> Vec<&str> {
    machine.reasons.iter().flat_map(|reason| &reason.changes).map(|change| &*change.path).collect()
}

/// The owner's spec, the Machine's, and where they differ.
fn halves() -> [(Value, Value, &'static [&'static str]); 5] {
    let (first, joiner) = (json!({"initConfiguration": {}}), json!({"joinConfiguration": {}}));
    let named = |half| with(every_half(), &format!("{half}.nodeRegistration.name"), json!("other"));
    [
        (every_half(), first.clone(), &[]),
        (named("initConfiguration"), first.clone(), &["initConfiguration.nodeRegistration.name"]),
        (every_half(), joiner.clone(), &[]),
        (named("joinConfiguration"), joiner, &["joinConfiguration.nodeRegistration.name"]),
        (with(every_half(), "files", json!([])), first, &["files"]),
    ]
}

#[test]
fn the_cluster_configuration_is_compared_with_the_annotation() {
    let named = json!({"clusterConfiguration": {"clusterName": "shop"}});
    let dns = json!({"clusterConfiguration": {"dns": {"imageRepository": "mirror.example", "imageTag": "v1.11.1"}}});
    let cases: [(_, _, &[&str]); 6] = [
        (json!({}), None, &[]),
        (json!({}), Some("%%not json"), &["clusterConfiguration"]),
        (named.clone(), Some("{\n  \"clusterName\": \"shop\"\n}"), &[]),
        (named, Some(r#"{"clusterName": "other"}"#), &["clusterConfiguration.clusterName"]),
        (json!({}), Some("null"), &[]),
        (dns, Some(r#"{"dns": {"imageRepository": "mirror.example", "imageTag": "v1.9.3"}}"#), &[]),
    ];
    for (wanted, annotation, expected) in cases {
        assert_eq!(
            differing(wanted, MachineConfig { spec: None, annotation: annotation.map(String::from) }),
            expected,
            "{annotation:?}"
        );
    }
}

#[test]
fn a_machine_is_compared_on_its_own_half() {
    for half in ["initConfiguration", "joinConfiguration"] {
        let both = json!({"initConfiguration": {}, "joinConfiguration": {}});
        assert_eq!(for_role_of(&json!({half: {}}), both, V1_7.parse().unwrap()), json!({half: {}}));
    }
}

#[test]
fn what_the_bootstrap_controller_adds_is_left_out() {
    let join = |content: Value| json!({"joinConfiguration": content});
    let init = |content: Value| json!({"initConfiguration": content});
    let typed = json!({"apiVersion": "kubeadm.k8s.io/v1beta3", "kind": "JoinConfiguration"});
    let discovery = join(json!({"discovery": {"tlsBootstrapToken": "abc"}}));
    // The owner's spec, the Machine's, and what is left of both.
    let cases = [
        (json!({"clusterConfiguration": {}}), json!({"clusterConfiguration": {}}), json!({})),
        (json!({}), join(json!({})), json!({})),
        (discovery.clone(), discovery, join(json!({}))),
        (join(json!({})), join(json!({"controlPlane": {}})), join(json!({}))),
        (join(json!({})), join(json!({"nodeRegistration": {"name": "node"}})), join(json!({}))),
        (init(json!({})), init(typed.clone()), init(json!({}))),
        (join(json!({})), join(typed), join(json!({}))),
    ];
    for (mut wanted, mut had, left) in cases {
        ignore_unrelated(&mut had, &mut wanted);
        assert_eq!([had, wanted], [left.clone(), left]);
    }
}

#[test]
fn the_init_or_join_configuration_is_compared_with_the_kubeadm_config() {
    let had = |spec| MachineConfig { spec: Some(spec), annotation: None };
    for (wanted, spec, expected) in halves() {
        assert_eq!(differing(wanted, had(spec)), expected);
    }
    assert!(differing(json!({"format": "cloud-config"}), had(json!({"format": ""}))).is_empty());
}

#[test]
fn a_machine_without_a_readable_kubeadm_config_is_not_outdated() {
    let wanted = json!({"preKubeadmCommands": ["new"]});
    let without_reference = state(wanted.clone(), json!({})).set("Machine/", "spec.bootstrap", json!({}));
    assert_eq!(judged(&without_reference).action, Action::Keep);
    // The controller keeps it. We cannot tell an absent object from one that the input leaves out.
    assert!(differing(wanted.clone(), MachineConfig::default()).is_empty());
    assert_eq!(judged(&state(wanted, json!({})).without("KubeadmConfig/")).action, Action::Unknown);
}

#[test]
fn the_verdict_names_the_part_of_the_configuration_that_differs() {
    for (recorded, expected) in [("shop", &[][..]), ("other", &["clusterConfiguration.clusterName"])] {
        let annotations = json!({ANNOTATION: json!({"clusterName": recorded}).to_string()});
        let state = state(json!({"clusterConfiguration": {"clusterName": "shop"}}), json!({}));
        assert_eq!(changed_paths(&judged(&state.set("Machine/", "metadata.annotations", annotations))), expected);
    }
    for (wanted, had, expected) in halves() {
        let machine = judged(&state(wanted, had));
        assert_eq!((machine.action == Action::Keep, changed_paths(&machine)), (expected.is_empty(), expected.to_vec()));
    }
}

#[test]
fn labels_and_annotations_never_make_a_machine_outdated() {
    let origin = json!({CLONED_FROM_NAME: "rack", CLONED_FROM_GROUP_KIND: "HostTemplate.hosts.example"});
    let state = state(every_half(), json!({"joinConfiguration": {}})).set("Host/", "metadata.annotations", origin);
    for which in ["KubeadmConfig/", "Host/"] {
        for (label, annotation) in [(None, None), (None, Some("b")), (Some("a"), None), (Some("a"), Some("b"))] {
            let state = state.set(which, "metadata.labels.team", json!(label));
            assert_eq!(judged(&state.set(which, "metadata.annotations.note", json!(annotation))).action, Action::Keep);
        }
    }
}

#[test]
fn the_host_must_be_cloned_from_the_owners_template() {
    let cases = [
        (json!({}), None),
        (json!({CLONED_FROM_NAME: "shelf", CLONED_FROM_GROUP_KIND: "Other"}), Some(("Other", "shelf"))),
        (json!({CLONED_FROM_NAME: "rack", CLONED_FROM_GROUP_KIND: "Other"}), Some(("Other", "rack"))),
        (json!({CLONED_FROM_NAME: "rack", CLONED_FROM_GROUP_KIND: "HostTemplate.hosts.example"}), None),
    ];
    for (annotations, expected) in cases {
        let machine = judged(&state(json!({}), json!({})).set("Host/", "metadata.annotations", annotations));
        let change = machine.reasons.first().map(|reason| &reason.changes[0]);
        let from = change.and_then(|change| change.from.as_deref());
        assert_eq!(from.map(|from| (from.str_at("kind"), from.str_at("name"))), expected);
        assert!(change.is_none_or(|change| change.to.as_ref().unwrap()["name"] == "rack"));
        assert_eq!(machine.action, if expected.is_some() { Action::Replace } else { Action::Keep });
    }
}

#[test]
fn a_missing_host_outdates_nothing_and_an_unreadable_machine_matches_nothing() {
    let state = state(json!({}), json!({}));
    let machine = judged(&state.without("Host/"));
    assert_eq!((machine.reasons.len(), &*machine.reasons[0].code), (1, "input-missing"));
    assert_ne!(judged(&state.set("Machine/", "spec.version", json!([]))).action, Action::Keep);
}
