//! `init`, and then a bare `plan`.

use super::*;

/// What `init` said.
fn init(repository: &Repository) -> String {
    let said = repository.text("init").exits(0).stdout;
    assert_fits_schema(repository);
    said
}

#[test]
fn folders_with_the_same_cluster_are_two_targets_and_no_file_is_overwritten() {
    let repository = branched(&[("prod/shop.yaml", CLUSTER), ("stage/shop.yaml", CLUSTER)]);
    assert!(repository.text("validate -f prod -f stage").exits(0).stderr.is_empty());
    assert_refused(repository.text("plan"), &["capi-check init"]);
    assert!(init(&repository).contains("2 targets, against main..."));
    repository.upgrade("stage");
    assert!(repository.text("validate -f prod -f stage").exits(1).stdout.contains("make each a target"));
    repository.write("prod/search.yaml", &CLUSTER.replace("shop", "search"));
    assert_eq!(results(&repository.run("plan").exits(1)), ["prod passed 0", "stage failed 3"]);

    repository.write(FILE, TWO);
    assert_refused(repository.text("init"), &["--force"]);
    assert_eq!(fs::read_to_string(repository.top.join(FILE)).unwrap(), TWO);
}

#[test]
fn a_class_stays_with_its_clusters() {
    let files = crate::offline::fleet();
    let repository = branched(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    init(&repository);
    repository.write("class.yaml", &crate::offline::example("change/class.yaml"));
    assert_eq!(repository.run("plan").exits(1).json()["summary"]["replace"], 11);
}

#[test]
fn overlays_values_and_variables_each_make_a_target() {
    let in_chart = CLUSTER.replace("v1.33.1", "{{ .Values.version }}");
    let template = CLUSTER.replace("v1.33.1", "${VERSION}");
    let more = [
        ("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("charts/shop/templates/shop.yaml", &*in_chart),
        ("charts/shop/values-east.yaml", "version: v1.33.1\n"),
        ("sites/west.yaml", "version: v1.33.1\n"),
        ("templates/shop.yaml", &template),
        ("templates/other.yaml", &CLUSTER.replace("v1.33.1", "${UNSET}")),
        ("lab.env", "VERSION=v1.33.1\n"),
    ];
    let repository = branched(&[&OVERLAY[..], &more].concat());
    let said = init(&repository);
    assert!(said.contains("templates/other.yaml is left out") && said.contains("${UNSET}"), "{said}");
    repository.run("plan").exits(0);
    repository.edit("prod/version.yaml", "v1.33.4", "v1.34.1");
    for file in ["charts/shop/values-east.yaml", "sites/west.yaml", "lab.env"] {
        repository.edit(file, "v1.33.1", "v1.33.4");
    }
    let outcome = repository.run("plan").exits(1);
    assert_eq!(outcome.json()["summary"]["replace"], 12, "{said}");
    assert_eq!(found(&outcome, "no-target"), [""; 0]);
}

#[test]
fn an_application_is_followed_to_its_overlay() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop, namespace: argocd}\nspec:\n  \
                       source: {repoURL: 'https://example.invalid/fleet', path: prod}\n  \
                       destination: {server: 'https://kubernetes.default.svc'}\n";
    let repository = branched(&[&OVERLAY[..], &[("apps/shop.yaml", application)]].concat());
    assert!(init(&repository).contains("apps: 1 Cluster; Argo CD from apps\n"));
    repository.edit("prod/version.yaml", "v1.33.4", "v1.34.1");
    let outcome = repository.run("plan").exits(1);
    assert_eq!((&outcome.json()["summary"]["replace"], found(&outcome, "no-target").len()), (&3.into(), 0));
}
