//! A pull request that holds both a Cluster and a Klusterlet.

use std::fs;

use capi_check_tests::{Run, plugin};

use super::base_ref::commit;
use super::{example, fleet, write};

const KLUSTERLET: &str = "\
apiVersion: operator.open-cluster-management.io/v1
kind: Klusterlet
metadata: {name: klusterlet}
spec:
  clusterName: shop
  imagePullSpec: registry.example/registration-operator:v1.3.1
  deployOption: {mode: Singleton}
";

#[test]
fn a_pull_request_with_a_cluster_and_a_klusterlet_has_one_plan() {
    let top = tempfile::tempdir().unwrap();
    let (class, klusterlet) = (top.path().join("fleet/class.yaml"), top.path().join("fleet/klusterlet.yaml"));
    fleet().into_iter().for_each(|(path, text)| write(&top.path().join("fleet").join(path), text));
    write(&klusterlet, KLUSTERLET);
    commit(top.path());
    let plan =
        |more: &[&str]| plugin().current_dir(&top).args(["plan", "-f", "fleet", "--base-ref", "HEAD"]).args(more).run();
    plan(&["--fail-on", "restart,re-registration,eviction,replace"]).exits(0);

    let unchanged_class = fs::read_to_string(&class).unwrap();
    write(&class, example("change/class.yaml"));
    write(&klusterlet, format!("{KLUSTERLET}  nodePlacement: {{nodeSelector: {{pool: infra}}}}\n"));
    let report = plan(&["-o", "json", "--fail-on", "re-registration,eviction"]).exits(0).json();
    assert_eq!(report["summary"]["replace"], super::plan(&["-o", "json"]).json()["summary"]["replace"]);
    assert_eq!(report["deployments"][0]["action"], "restart");
    for format in ["text", "yaml", "markdown", "html", "sarif", "junit"] {
        let shown = plan(&["-o", format, "--fail-on", "restart"]).exits(1).stdout;
        assert!(shown.contains("klusterlet-agent") && shown.contains("retail"), "{shown}");
    }

    write(&class, unchanged_class);
    fs::remove_file(&klusterlet).unwrap();
    let headline =
        |more: &[&str], status| plan(more).exits(status).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        headline(&["--prune", "--max-replace", "100%"], 1)
            .contains("1 Klusterlet deleted, which reaches 1 managed cluster.")
    );
    assert!(headline(&["--fail-on", "eviction"], 1).contains("1 Klusterlet may be deleted"));
    assert!(!headline(&["--prune=false", "--fail-on", "eviction,replace"], 0).contains("Klusterlet"));
}

#[test]
fn an_ocm_command_refuses_a_gate_of_which_it_sees_nothing() {
    let run = |command: &str, gate: &str| {
        let arguments = ["ocm", command, "-f", "-", "--state", "/dev/null"];
        plugin().args(arguments).args(gate.split(' ')).run_with(KLUSTERLET)
    };
    for gate in
        ["--fail-on replace", "--fail-on control-plane", "--fail-on unknown", "--fail-on held", "--max-replace 1"]
    {
        for command in ["check", "apply", "cleanup"] {
            assert!(run(command, gate).exits(2).stderr.contains("counts Machines"), "{command} {gate}");
        }
    }
    assert!(run("apply", "--fail-on restart").exits(2).stderr.contains("only plan and ocm check"));
    run("check", "--fail-on restart").exits(0);
    plugin().args(["validate", "-f", "-", "--fail-on", "restart"]).run_with(KLUSTERLET).exits(1);
}
