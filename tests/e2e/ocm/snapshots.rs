//! A snapshot answers as its cluster does, or says that it cannot.

use capi_check_tests::{objects_in, open_crd, read_objects};

use super::reading::cluster;
use super::*;

/// The Klusterlet and the bootstrap Secret of the example's state, as manifests.
pub fn stored_agent() -> [Value; 2] {
    let state = read_objects("examples/ocm/state.yaml");
    ["Klusterlet", "Secret"].map(|kind| {
        let mut object = state.iter().find(|it| it["kind"] == kind).unwrap().clone();
        object.as_object_mut().unwrap().remove("status");
        object
    })
}

/// The same Klusterlet, on other nodes.
pub fn moved_agent() -> Value {
    let [mut klusterlet, _] = stored_agent();
    klusterlet["spec"]["nodePlacement"] = json!({"nodeSelector": {"pool": "infra"}});
    klusterlet
}

#[test]
fn a_snapshot_gives_the_answers_of_the_live_check() {
    let (user, saved) = (cluster().user(&[Grant::read_all()]), path("ocm-snapshot.json"));
    user.capi_check(&["snapshot", "-n", "default", "-f", "examples/ocm/hub.yaml", &saved]).run().exits(0);
    assert!(!fs::read_to_string(&saved).unwrap().contains("not-a-real-token"));

    let [_, secret] = stored_agent();
    let hub = fs::read_to_string(repository().join("examples/ocm/hub.yaml")).unwrap();
    let other_hub = secret.to_string().replace("hub.example", "other.example");
    for manifests in [moved_agent().to_string(), secret.to_string(), other_hub, hub] {
        for command in [&["ocm", "check"][..], &["plan", "-n", "default"]] {
            let run = |more: &[&str]| {
                let arguments = [command, &["-f", "-", "-o", "json", "--fail-on", "restart,eviction"], more].concat();
                user.capi_check(&arguments).run_with(&manifests).json()
            };
            let (live, from_snapshot) = (run(&[]), run(&["--state", &saved]));
            assert_ne!(live["operatorResources"], Value::Null);
            assert_eq!(live["clusters"], Value::Null, "the importer's Clusters are not the plan's");
            for field in ["operatorResources", "deployments", "imports", "kubeconfigs", "gates", "clusters"] {
                assert_eq!(from_snapshot[field], live[field], "{field} of {command:?} {manifests}");
            }
            assert_eq!(column(&from_snapshot, "findings", "code"), column(&live, "findings", "code"));
        }
    }

    // The example moves the agents to a namespace in which the snapshot did not look.
    let report = ocm(&user, &["check", "-f", "examples/ocm/klusterlet.yaml", "--state", &saved], 1);
    let codes = column(&report, "findings", "code");
    assert!(codes.contains(&"unreadable-object") && !codes.contains(&"missing-secret"), "{codes:?}");
}

#[test]
fn a_snapshot_that_did_not_look_for_ocm_passes_no_gate_on_it() {
    let plan = ["plan", "-f", "-", "--state", "tests/fixtures/snapshot-v1.json", "-o", "json"];
    let run = |more: &[&str]| capi_check_tests::plugin().args(plan).args(more).run_with(&moved_agent().to_string());
    assert!(column(&run(&[]).exits(0).json(), "findings", "code").contains(&"effect-unknown"));
    run(&["--fail-on", "restart"]).exits(1);
}

#[test]
fn a_hub_without_cluster_api_is_planned_and_saved() {
    let api = ApiServer::start();
    let hub =
        "{apiVersion: operator.open-cluster-management.io/v1, kind: ClusterManager, metadata: {name: hub}, spec: {}}";
    let managed = |name| json!({"apiVersion": "cluster.open-cluster-management.io/v1", "kind": "ManagedCluster", "metadata": {"name": name}});
    let crds = [("operator", "ClusterManager"), ("cluster", "ManagedCluster")]
        .map(|(group, kind)| open_crd(&format!("{group}.open-cluster-management.io"), kind, &["v1"], "Cluster"));
    api.load(crds.into_iter().chain(objects_in(hub)).chain(["a", "b", "c"].map(managed)));
    let (user, saved) = (api.user(&[Grant::read_all()]), path("hub-snapshot.json"));
    user.capi_check(&["snapshot", &saved]).run().exits(0);
    for source in [&[][..], &["--state", &saved]] {
        let plan = user
            .capi_check(&["plan", "--delete", "-", "--fail-on", "replace", "-o", "json"])
            .args(source)
            .run_with(hub);
        assert_eq!(plan.exits(1).json()["removals"][0]["managedClusters"], 3);
    }
    assert!(user.capi_check(&["rollout"]).run().exits(2).stderr.contains("not a management cluster"));
}
