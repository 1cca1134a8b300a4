//! Another provider's control plane: its Machines' parts and its release are read, live and into a snapshot.

use capi_check_tests::{Run, cluster_api_crds, open_crd};
use tempfile::tempdir;

use super::*;

#[test]
fn an_rke2_control_plane_is_judged_under_the_release_that_runs() {
    let (server, folder) = (ApiServer::start(), tempdir().unwrap());
    let kinds = [("controlplane", "RKE2ControlPlane"), ("bootstrap", "RKE2Config")];
    server.load(cluster_api_crds("v1beta2"));
    server.load(
        kinds.map(|(group, kind)| open_crd(&format!("{group}.cluster.x-k8s.io"), kind, &["v1beta2"], "Namespaced")),
    );
    let state = objects_in(&fixture("live/rke2.yaml", "retail"));
    let plane = state.iter().find(|it| it["kind"] == "RKE2ControlPlane").unwrap().to_string();
    server.load(state);

    let (user, saved) = (reader(&server), folder.path().join("state.json"));
    user.capi_check(&["snapshot", "-n", "retail"]).arg(&saved).run().exits(0);
    for (manifests, expected) in [(plane.clone(), [1, 0, 0]), (plane.replace("calico", "cilium"), [0, 1, 0])] {
        let plan = || user.capi_check(&["plan", "-f", "-", "-n", "retail", "-o", "json"]);
        let report = plan().run_with(&manifests).exits(0).json();
        assert_eq!(totals(&report), expected);
        assert_eq!(plan().arg("--state").arg(&saved).run_with(&manifests).json(), report);
    }
}
