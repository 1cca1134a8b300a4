use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Mode::ClientSide, SERVER_SIDE, Store, read, widget};
use crate::admit::apply::assume;
use crate::base::json::Json;
use crate::load::api::convert::ApiVersion::{V1Beta1, V1Beta2};
use crate::load::api::crds::Crds;
use crate::load::api::go_types::samples;
use crate::load::manifest::Object;
use crate::load::state::State;

fn random_widget(name: usize, rng: &mut Rng) -> Value {
    let mut names = ["a", "b", "c"];
    rng.shuffle(&mut names);
    let names = &names[..rng.usize(..=3)];
    let mut object = widget("{}");
    object["metadata"]["name"] = format!("w{name}").into();
    object["spec"] = json!({
        "size": rng.u8(..9), "disk": {"size": rng.u8(..9)}, "groups": names, "commands": names,
        "tags": names.iter().map(|name| (*name, "x")).collect::<Value>(),
        "ports": names.iter().map(|name| json!({"name": name, "port": rng.u8(..2)})).collect::<Value>(),
    });
    object["spec"].as_object_mut().unwrap().retain(|_, _| rng.bool());
    object
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

#[test]
fn applying_again_keeps_the_very_same_objects() {
    let mut rng = Rng::with_seed(1);
    for mode in [ClientSide, SERVER_SIDE] {
        let mut store = Store::with_widgets(&[]);
        for _ in 0..4 {
            let files = list(&Vec::from_iter((0..30).map(|name| random_widget(name, &mut rng))));
            let first = store.apply(&files, mode);
            assert!(first.writes.iter().any(|write| write.edited().is_some()));
            let again = store.apply(&files, mode);
            assert!(first.after.all().iter().zip(again.after.all()).all(|(a, b)| Arc::ptr_eq(a, b)), "{mode:?}");
            assert!(again.writes.iter().all(|write| write.after.is_some()));
        }
    }
}

#[test]
fn applying_one_of_cluster_apis_kinds_again_changes_no_spec() {
    for (release, version) in [("v1.10", V1Beta1), ("v1.14", V1Beta1), ("v1.14", V1Beta2)] {
        let (installation, crds) = (Store::new(release, "").installation, Crds::default());
        for (_, object) in samples::objects(version, 4) {
            let files = [Object::derive(&object, None)];
            let once = assume(&files, &State::default(), &installation, &crds);
            let twice = assume(&files, &once, &installation, &crds);
            let changes = crate::load::diff::between(&once.all()[0].spec(), &twice.all()[0].spec());
            assert!(changes.is_empty(), "{} {version:?} on {release}: {changes:?}", object["kind"]);
        }
    }
}

#[test]
fn the_order_of_the_files_does_not_matter() {
    let mut rng = Rng::with_seed(2);
    let mut files: Vec<_> = (0..20).map(|name| random_widget(name, &mut rng)).collect();
    let stored = |files: &[Value]| {
        let applied = Store::with_widgets(&[]).apply(&list(files), ClientSide);
        applied.writes.iter().map(|write| write.after.as_ref().unwrap().parse()).collect::<Vec<_>>()
    };
    let before = stored(&files);
    rng.shuffle(&mut files);
    assert_eq!(stored(&files), before);
}

#[test]
fn an_object_given_twice_is_refused_only_when_the_copies_differ() {
    let apply = |other| Store::with_widgets(&[]).apply(&list(&[widget("{size: 1}"), widget(other)]), ClientSide);
    assert_eq!(apply("{size: 1}").spec()["size"], 1);
    let refused = apply("{size: 2}");
    assert_eq!(refused.complaints(), "duplicate-object@metadata.name");
    assert!(refused.writes[0].after.is_none());
}

#[test]
fn a_write_keeps_the_status_and_counts_a_generation_only_for_a_new_spec() {
    let mut live = widget("{size: 1}");
    live["metadata"]["generation"] = 4.into();
    live["status"] = json!({"ready": true});
    let mut labelled = widget("{size: 1}");
    labelled["metadata"]["labels"] = json!({"a": "b"});
    for (manifest, generation) in [(labelled, 4), (widget("{size: 2}"), 5)] {
        let applied = Store::with_widgets(std::slice::from_ref(&live)).apply(&manifest, ClientSide);
        let stored = applied.writes[0].edited().unwrap().parse();
        assert_eq!((stored.at("metadata.generation"), &stored["status"]), (&generation.into(), &live["status"]));
    }
}

#[test]
fn the_webhooks_defaults_are_stored_in_the_version_that_the_controller_reads() {
    let manifest = "
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: a, namespace: ns}
spec: {version: 1.33.1, machineTemplate: {infrastructureRef: {apiVersion: a.io/v1, kind: T, name: t}}}";
    for (release, surge) in [("v1.10", "rolloutStrategy"), ("v1.13", "rollout.strategy")] {
        let spec = Store::new(release, "").apply(manifest, ClientSide).spec();
        let defaults = json!([spec["version"], spec["replicas"], spec.at(surge).at("rollingUpdate.maxSurge")]);
        assert_eq!(defaults, json!(["v1.33.1", 1, 1]), "{release}");
    }
}

#[test]
fn a_base_is_taken_as_stored_even_where_it_would_be_refused() {
    let store = Store::with_widgets(&[]);
    let files = read(&widget("{size: 10}").to_string());
    let after = assume(&files, &store.state, &store.installation, &Crds::new(&store.state));
    assert_eq!(after.counterpart(&files[0]).unwrap().spec()["size"], 10);
}

#[test]
fn a_type_in_another_case_is_refused() {
    const GROUP: &str = "infrastructure.cluster.x-k8s.io";
    let object = |api_version: &str, kind: &str| {
        format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a, namespace: ns}}}}\n")
    };
    let of_kind = |kind| object(&format!("{GROUP}/v1"), kind);
    let user = format!("---\n{{apiVersion: {GROUP}/v1, kind: User, spec: {{ref: {{kind: AWSThing}}}}}}\n");
    for (stored, files, complaints) in [
        (of_kind("AWSThing"), of_kind("AwsThing"), "kind-not-served@kind"),
        (super::WIDGET_CRD.into(), of_kind("WidGet"), "kind-not-served@kind"),
        (String::new(), of_kind("awsThing"), "kind-not-served@kind"),
        (String::new(), of_kind("AWSThing") + &of_kind("AwsThing"), "kind-not-served@kind kind-not-served@kind"),
        (String::new(), object(&format!("{GROUP}/V1"), "AWSThing"), "kind-not-served@apiVersion"),
        (String::new(), object("Infrastructure.Cluster.X-K8s.io/v1", "AWSThing"), "kind-not-served@apiVersion"),
        (String::new(), object("cluster.x-k8s.io/v1beta2", "Clusterclass"), "kind-not-served@kind"),
        (of_kind("AwsThing") + &user, of_kind("AWSThing"), ""),
    ] {
        assert_eq!(Store::new("v1.13", &stored).apply(&files, ClientSide).complaints(), complaints, "{files}");
    }
}

#[test]
fn a_count_that_is_none_is_never_read_as_a_default() {
    let plane = |spec: &str| {
        format!("{{apiVersion: controlplane.cluster.x-k8s.io/v1, kind: Acme, metadata: {{name: a}}, spec: {spec}}}")
    };
    for (stored, given, complaints) in [
        ("{replicas: 3}", "{replicas: 5.0}", ""),
        ("{replicas: 3}", "{replicas: '5'}", "invalid-value@spec.replicas"),
        ("{replicas: 3}", "{replicas: -1, version: 1.32}", "invalid-value@spec.replicas invalid-value@spec.version"),
        ("{replicas: '3'}", "{replicas: 5}", "unreadable-document@spec.replicas"),
    ] {
        assert_eq!(Store::new("v1.13", &plane(stored)).apply(&plane(given), ClientSide).complaints(), complaints);
    }
}
