//! `capi-check.yaml`: several management clusters in one run.

mod init;
mod trust;

use capi_check_tests::repository;

use super::*;

const FILE: &str = "capi-check.yaml";
const TWO: &str = "\
baseRef: main...
targets:
- name: prod
  sources: {files: [prod]}
  prune: true
  failOn: [replace]
- name: stage
  sources: {files: [stage]}
";

/// On a branch off `main`, which has `config` and the same Cluster for two management clusters.
fn two_targets(config: &str) -> Repository {
    branched(&[(FILE, config), ("prod/shop.yaml", CLUSTER), ("stage/shop.yaml", CLUSTER)])
}

fn branched(files: &[(&str, &str)]) -> Repository {
    let repository = Repository::of(files);
    repository.git("branch -M main");
    repository.git("switch -qc work");
    repository
}

impl Repository {
    fn upgrade(&self, folder: &str) {
        self.edit(&format!("{folder}/shop.yaml"), "v1.33.1", "v1.33.4");
    }

    fn text(&self, arguments: &str) -> Outcome {
        self.plugin().args(arguments.split(' ')).run()
    }
}

/// Each target's name, result and replaced Machines.
fn results(outcome: &Outcome) -> Vec<String> {
    let row = |it: &Value| format!("{} {} {}", it["name"], it["result"], it["report"]["summary"]["replace"]);
    items(&outcome.json()["targets"]).iter().map(|it| row(it).replace('"', "")).collect()
}

#[test]
fn each_target_has_its_own_report_and_gates_and_a_flag_overrides_its_key() {
    let repository = two_targets(TWO);
    repository.upgrade("stage");
    assert_eq!(results(&repository.run("plan").exits(0)), ["prod passed 0", "stage passed 3"]);
    repository.run("plan --fail-on replace").exits(1);
    repository.upgrade("prod");
    let both = repository.run("plan").exits(1);
    assert_eq!(results(&both), ["prod failed 3", "stage passed 3"]);
    assert_eq!(both.json()["summary"]["replace"], 6);
    repository.run("plan --fail-on held").exits(0);
    assert_eq!(results(&repository.run("validate").exits(0)).len(), 2);
    assert_refused(repository.run("plan --target prd"), &["no target prd", "prod, stage"]);
    assert_refused(repository.run("plan --base prod"), &["--base", "--target"]);
}

#[test]
fn one_target_gives_the_report_that_its_flags_give() {
    let repository = two_targets(TWO.split("- name: stage").next().unwrap());
    repository.upgrade("prod");
    let by_flags = repository.run("plan -f prod --base-ref main... --prune --fail-on replace").exits(1);
    assert_eq!(repository.run("plan --target prod").exits(1).stdout, by_flags.stdout);

    let mut below = repository.plugin();
    below
        .current_dir(repository.top.join("stage"))
        .args(["plan", "--target=prod", "--save=json=plan.out"])
        .run()
        .exits(1);
    assert_eq!(fs::read_to_string(repository.top.join("stage/plan.out")).unwrap(), by_flags.stdout);
}

#[test]
fn an_approval_counts_for_its_own_target_only() {
    let repository = two_targets(TWO);
    repository.upgrade("prod");
    repository.upgrade("stage");
    let report = repository.run("plan").exits(1).json();
    let approve = |at: usize| format!("plan --approve {}", report["targets"][at]["report"]["digest"].as_str().unwrap());
    repository.run(&approve(0)).exits(0);
    repository.run(&format!("{} --target prod", approve(0))).exits(0);
    assert_eq!(results(&repository.run(&approve(1)).exits(1)), ["prod failed 3", "stage passed 3"]);
    assert_eq!(results(&repository.run("plan --approve other").exits(1)), ["prod failed 3", "stage failed 3"]);
}

#[test]
fn a_target_that_cannot_run_is_named_in_every_format_beside_the_others() {
    let repository = two_targets(TWO);
    repository.upgrade("prod");
    repository.write("stage/kustomization.yaml", "resources: [shoq.yaml]\n");
    assert_eq!(results(&repository.run("plan").exits(2)), ["prod failed 3", "stage couldNotRun null"]);
    for format in ["text", "yaml", "markdown", "html", "sarif", "junit"] {
        let shown = repository.text(&format!("plan -o {format}")).exits(2).stdout;
        assert!(shown.contains("shoq.yaml") && shown.contains("3 of 3 Machines"), "{shown}");
    }
    let sarif = repository.text("plan -o sarif").json();
    assert_eq!(items(&sarif["runs"]).len(), 1);
    assert!(items(&sarif["runs"][0]["results"]).iter().any(|it| it["ruleId"] == "target-not-checked"));
    assert_eq!(repository.text("plan -o junit").stdout.matches("<testsuites").count(), 1);
}

#[test]
fn a_change_that_no_target_reads_fails() {
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
    let template = CLUSTER.replace("v1.33.1", "{{ .Values.version }}");
    let config = "baseRef: main...\nnotApplied: [docs]\ntargets:\n- {name: prod, sources: {kustomize: [prod]}}\n\
                  - {name: helm, sources: {charts: [{chart: chart, releaseName: shop, values: [chart/a.yaml]}]}}\n";
    let more = [
        (FILE, config),
        ("old/shop.yaml", CLUSTER),
        ("chart/Chart.yaml", chart),
        ("chart/templates/shop.yaml", &template),
        ("chart/a.yaml", "version: v1.33.1\n"),
    ];
    let repository = branched(&[&OVERLAY[..], &more].concat());
    repository.write("docs/shop.yaml", CLUSTER);
    repository.write("app/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
    repository.edit("base/cluster.yaml", "echo ready", "echo set");
    repository.edit("chart/a.yaml", "v1.33.1", "v1.33.4");
    repository.run("plan").exits(0);
    repository.run("plan --target prod").exits(0);

    repository.write("edge/kustomization.yaml", "resources: [../base]\n");
    repository.write("new/shop.yaml", CLUSTER);
    repository.write("chart/b.yaml", "version: v1.33.1\n");
    repository.git("rm -q old/shop.yaml");
    let expected = ["chart/b.yaml:1", "edge/kustomization.yaml:1", "new/shop.yaml:1", "old/shop.yaml:1"];
    for arguments in ["plan", "plan --target prod"] {
        assert_eq!(found(&repository.run(arguments).exits(1), "no-target"), expected);
    }
}

#[test]
fn the_flux_example_is_planned_through_its_overlay_and_its_chart() {
    let root = repository().join("examples/gitops");
    let listing = Command::new("find").current_dir(&root).args([".", "-type", "f"]).run().exits(0).stdout;
    let texts: Vec<_> = listing.lines().map(|path| fs::read_to_string(root.join(path)).unwrap()).collect();
    let repository = branched(&listing.lines().zip(texts.iter().map(String::as_str)).collect::<Vec<_>>());
    repository.install("flux", "flux");
    assert_fits_schema(&repository);
    assert_eq!(repository.run("plan").exits(0).json()["summary"]["keep"], 12);

    repository.edit("overlays/staging/version.yaml", "v1.33.4", "v1.34.1");
    assert_eq!(results(&repository.run("plan").exits(0)), ["staging passed 3", "production passed 0"]);
    repository.edit("hubs/production/workers.yaml", "m6i.xlarge", "m7i.xlarge");
    assert_eq!(results(&repository.run("plan").exits(1)), ["staging passed 3", "production failed 6"]);

    repository.text("init --force").exits(0);
    assert_eq!(results(&repository.run("plan --trust-config").exits(1)), ["production failed 6", "staging failed 3"]);
}

#[track_caller]
fn assert_fits_schema(files: &Repository) {
    let schema = fs::read_to_string(repository().join("docs/capi-check.schema.json")).unwrap();
    let config: Value = serde_saphyr::from_str(&fs::read_to_string(files.top.join(FILE)).unwrap()).unwrap();
    jsonschema::validate(&serde_json::from_str(&schema).unwrap(), &config).unwrap();
}

#[test]
fn a_providers_table_counts_once_the_base_has_it() {
    let table = "providers:
- name: control-plane-acme
  kinds:
  - kind: AcmeControlPlane
    group: controlplane.cluster.x-k8s.io
    rules: [{effect: inPlace, fields: [spec.version]}]
";
    let (acme, with_table) = (CLUSTER.replace("KubeadmControlPlane", "AcmeControlPlane"), format!("{TWO}{table}"));
    for (merged, status) in [(TWO, 1), (&*with_table, 0)] {
        let repository = branched(&[(FILE, merged), ("prod/shop.yaml", &*acme), ("stage/shop.yaml", &*acme)]);
        repository.upgrade("prod");
        repository.write(FILE, &with_table);
        repository.run("plan --target prod").exits(status);
    }
}

#[test]
fn a_target_names_its_applier() {
    for (applier, status) in [("helm", 1), ("kubectl", 0)] {
        let config = TWO.replace("prune: true", &format!("applier: {applier}"));
        let search = CLUSTER.replace("shop", "search").replace("small", "large");
        let files = [(FILE, &*config), ("prod/shop.yaml", CLUSTER), ("prod/search.yaml", &search)];
        let repository = branched(&files);
        repository.git("rm -q prod/search.yaml");
        repository.run("plan --target prod").exits(status);
    }
}
