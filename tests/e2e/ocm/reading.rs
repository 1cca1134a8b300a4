use capi_check_tests::{cluster_api_crds, open_crd, read_objects};

use super::*;

const KLUSTERLET: &str = "examples/ocm/klusterlet.yaml";
const BOOTSTRAP: &str = "open-cluster-management-agent/bootstrap-hub-kubeconfig";

/// The server, with the states of the examples.
pub fn cluster() -> &'static ApiServer {
    static LOADED: LazyLock<()> = LazyLock::new(|| {
        let crds = ["Klusterlet", "ClusterManager"]
            .map(|kind| open_crd("operator.open-cluster-management.io", kind, &["v1"], "Cluster"));
        let managed = open_crd("cluster.open-cluster-management.io", "ManagedCluster", &["v1"], "Cluster");
        let states = ["examples/ocm/state.yaml", "examples/ocm/hub-state.yaml"].map(read_objects).concat();
        server().load(crds.into_iter().chain([managed]).chain(cluster_api_crds("v1beta1")).chain(states));
    });
    LazyLock::force(&LOADED);
    server()
}

#[test]
fn check_reads_what_it_needs_and_writes_nothing() {
    let user = cluster().user(&[Grant::read_all()]);
    let report = ocm(&user, &["check", "-f", KLUSTERLET], 1);
    assert_eq!(
        column(&report, "findings", "code"),
        ["missing-secret", "single-replica", "namespace-deleted", "re-registration", "unknown-feature-gate"]
    );
    assert_eq!(column(&report, "deployments", "action"), ["create"]);
    let report = ocm(&user, &["check", "-f", "examples/ocm/hub.yaml"], 0);
    assert_eq!(column(&report, "imports", "outcome"), ["ignored", "import"]);

    let requests = cluster().requests_of(&user);
    assert!(requests.iter().all(|event| event.is_read()));
    assert!(requests.iter().filter(|event| event.uri.contains("secrets")).all(|event| event.verb == "get"));
}

#[test]
fn lists_are_read_on_a_machine_with_one_core() {
    let (user, args) =
        (cluster().user(&[Grant::read_all()]), ["ocm", "check", "-f", "examples/ocm/hub.yaml", "-o", "json"]);
    let report = user.capi_check(&args).env("RAYON_NUM_THREADS", "1").run().exits(0).json();
    assert_eq!(column(&report, "imports", "outcome"), ["ignored", "import"]);
}

#[test]
fn a_secret_that_may_not_be_read_is_not_missing() {
    let user = cluster().user(&[Grant::read(&["*"], &["klusterlets", "deployments", "nodes"])]);
    let report = ocm(&user, &["check", "-f", KLUSTERLET], 0);
    assert!(column(&report, "findings", "code").contains(&"not-checked"));
    assert_eq!(
        column(&ocm(&user, &["kubeconfig", "--secret", BOOTSTRAP], 1), "findings", "code"),
        ["unreadable-object"]
    );
}

#[test]
fn plan_has_the_findings_of_check() {
    let user = cluster().user(&[Grant::read_all()]);
    let mut plan = user.capi_check(&["plan", "-f", KLUSTERLET, "-o", "json"]).run().exits(1).json();
    let of_machines = ["nothing-checked", "harmless-change"];
    plan["findings"].as_array_mut().unwrap().retain(|finding| of_machines.iter().all(|code| finding["code"] != *code));
    assert_eq!(plan["findings"], ocm(&user, &["check", "-f", KLUSTERLET], 1)["findings"]);
}

#[test]
fn kubeconfig_names_the_server_and_runs_no_plugin() {
    let user = cluster().user(&[Grant::read_all()]);
    assert_eq!(
        column(&ocm(&user, &["kubeconfig", "--secret", BOOTSTRAP], 0), "kubeconfigs", "server"),
        ["https://hub.example:6443"]
    );
    assert_eq!(
        column(&ocm(&user, &["kubeconfig", "--hub-of", "examples/ocm/hub.yaml"], 0), "kubeconfigs", "server"),
        [cluster().url()]
    );

    let (mut kubeconfig, trace) = (cluster().kubeconfig("sesame"), path("the-plugin-ran"));
    kubeconfig["users"][0]["user"]["exec"] =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [trace]});
    cluster().load([secret("ocm-exec", "hub", "kubeconfig", &kubeconfig.to_string())]);
    let shown = user.capi_check(&["ocm", "kubeconfig", "--secret", "ocm-exec/hub"]).run().exits(0).stdout;
    assert!(shown.contains("touch") && !shown.contains("sesame") && !fs::exists(trace).unwrap(), "{shown}");
}

#[test]
fn a_cluster_that_does_not_answer_ends_the_run() {
    let mut kubeconfig = server().kubeconfig("");
    kubeconfig["clusters"][0]["cluster"]["server"] =
        format!("https://127.0.0.1:{}", capi_check_tests::free_port()).into();
    let args = ["ocm", "apply", "-f", "examples/ocm/agent", "--kubeconfig", &file("dead.kubeconfig", kubeconfig)];
    assert!(server().admin().capi_check(&args).run().exits(2).stderr.contains("cannot reach"));
}
