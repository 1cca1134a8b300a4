//! Kustomize, Helm and commands on both sides, and the lines that their changes are traced to.

use super::*;

const CHART: &str = "--chart chart --release-name shop --release-namespace retail --values prod.yaml";

fn with_chart() -> Repository {
    let template = CLUSTER
        .replace("v1.33.1", r#"v{{ required "a version" .Values.kubernetes.version }}"#)
        .replace("replicas: 3", "replicas: {{ if .Release.IsUpgrade }}3{{ else }}1{{ end }}");
    let hook = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NO NAME, annotations: {helm.sh/hook: pre-upgrade}}\n";
    Repository::of(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: fleet\nversion: 1.0.0\n"),
        ("chart/values.yaml", "kubernetes: {}\n"),
        ("chart/templates/cluster.yaml", &template),
        ("chart/templates/hook.yaml", hook),
        ("prod.yaml", "owner: retail\nkubernetes:\n  version: 1.33.4\n"),
    ])
}

#[test]
fn an_overlay_is_built_on_both_sides_and_its_edits_are_the_causes() {
    let repository = Repository::of(&OVERLAY);
    assert_eq!(repository.plan("-k prod").exits(0).json()["summary"]["keep"], 3);
    repository.edit("base/cluster.yaml", "v1.33.1", "v1.33.2");
    repository.plan("-k prod").exits(0);

    repository.edit("prod/version.yaml", "v1.33.4", "v1.34.1");
    assert_eq!(repository.causes("-k prod"), ["prod/version.yaml:6"]);
    repository.edit("base/cluster.yaml", "echo ready", "echo set");
    assert_eq!(repository.causes("-f prod"), ["base/cluster.yaml:20", "prod/version.yaml:6"]);
    assert_eq!(repository.leftovers(), 0);
}

#[test]
fn a_patch_inside_the_kustomization_is_traced_even_when_it_removes() {
    let repository = Repository::of(&OVERLAY);
    let patch = "- path: version.yaml\n- target: {kind: KubeadmControlPlane}\n  patch: |\n    - op: remove\n      \
                 path: /spec/kubeadmConfigSpec/preKubeadmCommands\n";
    repository.edit("prod/kustomization.yaml", "- path: version.yaml\n", patch);
    assert_eq!(repository.causes("-k prod"), ["prod/kustomization.yaml:6"]);
}

#[test]
fn a_finding_points_into_the_patch_and_quotes_only_what_masking_has_seen() {
    let repository = Repository::of(&OVERLAY);
    let finding = |line: &str| {
        repository.write("prod/version.yaml", &PATCH.replace("version: v1.33.4", line));
        let report = repository.run("validate -k prod").exits(1).json();
        assert!(!report.to_string().contains("hunter2"));
        assert_eq!(place(&report["findings"][0]["source"]), "prod/version.yaml:6");
        report["findings"][0]["source"]["snippet"]["text"].clone()
    };
    assert_eq!(finding("version: latest"), "  version: latest");
    assert_eq!(finding("version: latest # hunter2"), Value::Null);
}

#[test]
fn kubectl_builds_where_there_is_no_kustomize() {
    let repository = Repository::of(&OVERLAY);
    let bin = repository.home.path().join("bin");
    fs::remove_file(bin.join("kustomize")).unwrap();
    let validate = || repository.plugin().env("PATH", &bin).args(["validate", "-k", "prod"]).run();
    assert_refused(validate(), &["prod in the work tree", "neither kustomize nor kubectl"]);
    repository.install("kubectl", "kubectl");
    validate().exits(0);
}

#[test]
fn an_overlay_may_be_new_removed_or_renamed() {
    let repository = Repository::of(&OVERLAY);
    repository.write("test/kustomization.yaml", "namespace: test\nresources: [../base]\n");
    assert_eq!(repository.plan("-k test").exits(0).json()["summary"]["create"], 3);
    assert_refused(repository.plan("-k tset"), &["no manifest at tset"]);

    fs::rename(repository.top.join("prod"), repository.top.join("live")).unwrap();
    assert_eq!(repository.plan("-k prod").exits(1).json()["summary"]["delete"], 3);
    repository.edit("live/version.yaml", "v1.33.4", "v1.34.1");
    assert_eq!(repository.causes("-k live"), ["live/version.yaml:6"]);
}

#[test]
fn a_chart_is_rendered_as_an_upgrade_by_either_helm() {
    for helm in ["helm", "helm3"] {
        let repository = with_chart();
        repository.install(helm, "helm");
        let report = repository.plan(CHART).exits(0).json();
        assert_eq!((&report["summary"]["keep"], &report["machines"][0]["namespace"]), (&3.into(), &"retail".into()));
        repository.edit("prod.yaml", "1.33.4", "1.34.1");
        repository.edit("chart/templates/cluster.yaml", "echo ready", "echo set");
        assert_eq!(repository.causes(CHART), ["chart/templates/cluster.yaml:20", "prod.yaml:3"]);
        assert_eq!(repository.causes(&format!("{CHART} --set kubernetes.version=1.33.4")).len(), 1);
    }
}

#[test]
fn values_may_be_new_renamed_or_wrong() {
    let repository = with_chart();
    repository.write("test.yaml", "kubernetes:\n  version: 1.34.1\n");
    let new = repository.plan("--chart chart --release-name test --values test.yaml").exits(0).json();
    assert_eq!(new["summary"]["create"], 3);
    assert_eq!(repository.causes(&format!("{CHART} --values test.yaml")), ["test.yaml:2"]);

    repository.git("mv prod.yaml live.yaml");
    repository.edit("live.yaml", "1.33.4", "1.34.1");
    assert_eq!(repository.causes("--chart chart --release-name shop --values live.yaml").len(), 1);
    repository.edit("live.yaml", "1.34.1", "latest");
    let invalid = repository.run("validate --chart chart --release-name shop --values live.yaml").exits(1).json();
    assert_eq!(place(&invalid["findings"][0]["source"]), "live.yaml:3");
}

#[test]
fn the_dependencies_of_the_base_are_built_in_its_own_folder() {
    let repository = with_chart();
    let dependency = "dependencies:\n- {name: fleet, version: 1.0.0, repository: 'file://../chart'}\n";
    repository.write("site/Chart.yaml", &format!("apiVersion: v2\nname: site\nversion: 1.0.0\n{dependency}"));
    repository.write("site/values.yaml", "fleet:\n  kubernetes:\n    version: 1.33.4\n");
    commit(&repository.top);
    let site = "--chart site --release-name shop";
    assert_refused(repository.plan(site), &["in the work tree", "missing in charts/"]);

    fs::create_dir(repository.top.join("site/charts")).unwrap();
    symlink("../../chart", repository.top.join("site/charts/fleet")).unwrap();
    repository.edit("site/values.yaml", "1.33.4", "1.34.1");
    assert_eq!(repository.causes(site), ["site/values.yaml:3"]);
}

#[test]
fn a_command_runs_in_the_same_folder_of_each_side() {
    let repository = Repository::of(&OVERLAY);
    repository.edit("prod/version.yaml", "v1.33.4", "v1.34.1");
    let mut plan = repository.plugin();
    plan.current_dir(repository.top.join("prod")).args(["plan", "--base-ref", "HEAD", "-o", "json"]);
    assert_eq!(plan.args(["--render", "kustomize build ."]).run().exits(0).json()["summary"]["replace"], 3);
}
