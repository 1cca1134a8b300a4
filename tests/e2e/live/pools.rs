//! A pool's object, its hosted control plane and their provider's release are read, live and into a snapshot.

use capi_check_tests::{Run, cluster_api_crds, open_crd};
use tempfile::tempdir;

use super::*;

#[test]
fn a_node_group_is_judged_with_its_control_plane_under_the_release_that_runs() {
    let (server, folder) = (ApiServer::start(), tempdir().unwrap());
    let kinds = [("controlplane", "AWSManagedControlPlane"), ("infrastructure", "AWSManagedMachinePool")];
    server.load(cluster_api_crds("v1beta2"));
    server.load(
        kinds.map(|(group, kind)| open_crd(&format!("{group}.cluster.x-k8s.io"), kind, &["v1beta2"], "Namespaced")),
    );
    let state = objects_in(&fixture("live/eks.yaml", "retail"));
    let [plane, pool] = kinds.map(|(_, kind)| state.iter().find(|it| it["kind"] == kind).unwrap().to_string());
    server.load(state);

    let (user, saved) = (reader(&server), folder.path().join("state.json"));
    user.capi_check(&["snapshot", "-n", "retail"]).arg(&saved).run().exits(0);
    for (manifests, expected, effect) in [
        (plane.replace("v1.33", "v1.34"), [5, 0, 0], "upgrade"),
        (plane.replace("sales", "stores"), [0, 5, 0], "update"),
        (pool.replace("first", "second"), [0, 5, 0], "nothing"),
    ] {
        let plan = || user.capi_check(&["plan", "-f", "-", "-n", "retail", "-o", "json"]);
        let report = plan().run_with(&manifests).exits(0).json();
        assert_eq!((totals(&report), &report["owners"][0]["hosted"]["effect"]), (expected, &json!(effect)));
        assert_eq!(plan().arg("--state").arg(&saved).run_with(&manifests).json(), report);
    }
}
