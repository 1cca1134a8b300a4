//! What should have been rendered and was not passes no gate, unless the change cannot reach a Cluster through it.

use super::variables::{FLUX, SETTINGS};
use super::*;

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: edge, namespace: flux-system}
spec:
  interval: 10m
  chart: {spec: {chart: edge, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: settings}]
";

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: edge, namespace: argocd}
spec:
  source: {path: prod, targetRevision: main}
";

/// What is named when `old` becomes `new` in `file`. The gate is crossed if and only if something is.
#[track_caller]
fn named(files: &[(&str, &str)], (file, old, new): (&str, &str, &str), more: &str) -> Vec<String> {
    let other = CLUSTER.replace("shop", "other").replace("small", "other");
    let repository = Repository::of(&[files, &[("fleet/other.yaml", &other)]].concat());
    repository.edit(file, old, new);
    let plan = repository.plan(format!("-f fleet {more}").trim_end());
    let named = found(&plan, "not-rendered");
    plan.exits(i32::from(!named.is_empty()));
    named
}

const NONE: [&str; 0] = [];

#[test]
fn a_kustomization_deeper_in_a_folder() {
    let listing = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [cluster.yaml]\n";
    let (marker, shop) = ("fleet/shop/kustomization.yaml", ("fleet/shop/cluster.yaml", CLUSTER));
    let files = [shop, (marker, listing)];
    assert_eq!(named(&files, (marker, "cluster.yaml", ""), ""), [format!("{marker}:1")]);
    assert_eq!(named(&files, (marker, "resources", "namePrefix: a-\nresources"), ""), [format!("{marker}:1")]);
    assert_eq!(named(&files, (marker, "cluster.yaml", ""), "--exclude shop"), NONE);
    assert_eq!(named(&files, (shop.0, "replicas: 3", "replicas: 5"), ""), NONE, "reading it is building it");

    let prefixed = [shop, (marker, "namePrefix: a-\nresources: [cluster.yaml]\n")];
    assert_eq!(named(&prefixed, ("fleet/other.yaml", "replicas: 3", "replicas: 5"), ""), NONE, "it is untouched");
    let settings = [("fleet/shop/settings.yaml", SETTINGS), (marker, "namePrefix: a-\nresources: [settings.yaml]\n")];
    assert_eq!(named(&settings, (marker, "a-", "b-"), ""), NONE, "it makes no Cluster");
}

#[test]
fn a_chart_and_values() {
    let template = CLUSTER.replace("v1.33.1", "{{ .Values.version }}");
    let files = [
        ("fleet/chart/Chart.yaml", "apiVersion: v2\nname: fleet\nversion: 1.0.0\n"),
        ("fleet/chart/values.yaml", "version: v1.33.1\n"),
        ("fleet/chart/templates/cluster.yaml", &template),
        ("fleet/prod-values.yaml", "# Ours\nreplicas: 1\n"),
        ("fleet/renovate.json", r#"{"automerge": false}"#),
    ];
    assert_eq!(named(&files, (files[1].0, "33.1", "33.2"), ""), ["fleet/chart/Chart.yaml:1"]);
    assert_eq!(named(&files, (files[3].0, "1", "2"), ""), ["fleet/prod-values.yaml:1"]);
    let rendered = "--chart fleet/chart --release-name shop --values fleet/prod-values.yaml";
    assert_eq!(named(&files, (files[3].0, "1", "2"), rendered), NONE);
    assert_eq!(named(&files, (files[3].0, "Ours", "Theirs"), ""), NONE);
    assert_eq!(named(&files, (files[4].0, "false", "true"), ""), NONE);
}

#[test]
fn a_helm_release() {
    let (release, settings) = ("fleet/release.yaml", "fleet/settings.yaml");
    let files = [(release, RELEASE), (settings, SETTINGS)];
    assert_eq!(named(&files, (release, "1.0.0", "1.1.0"), ""), ["fleet/release.yaml:4"]);
    assert_eq!(named(&files, (settings, "ready", "set"), ""), ["fleet/release.yaml:4"]);
    assert_eq!(named(&files, (release, RELEASE, ""), ""), ["HEAD:fleet/release.yaml:4"]);
    assert_eq!(named(&files, (release, "10m", "5m"), ""), NONE);
    assert_eq!(named(&files, (release, "1.0.0", "1.1.0"), "--exclude HelmRelease/ed*"), NONE);
    assert_eq!(named(&files, (release, "1.0.0", "1.1.0"), "--exclude edge").len(), 1);
}

#[test]
fn an_application_whose_path_is_in_the_repository() {
    let files = [&OVERLAY[..], &[("fleet/app.yaml", APPLICATION)]].concat();
    assert_eq!(named(&files, ("prod/version.yaml", "33.4", "33.5"), ""), ["fleet/app.yaml:4"]);
    assert_eq!(named(&files, ("fleet/app.yaml", "main", "next"), "-k prod"), ["fleet/app.yaml:4"]);
    assert_eq!(named(&files, ("base/cluster.yaml", "33.1", "33.2"), "-k prod"), NONE);
    let harmless = [("prod/settings.yaml", SETTINGS), ("fleet/app.yaml", APPLICATION)];
    assert_eq!(named(&harmless, ("fleet/app.yaml", "main", "next"), ""), NONE);
}

#[test]
fn a_variable_that_a_changed_config_map_may_feed() {
    let template = CLUSTER.replace("echo ready", "echo ${WORD}");
    let files = [("fleet/shop.yaml", &*template), ("fleet/settings.yaml", SETTINGS)];
    assert_eq!(named(&files, (files[1].0, "ready", "set"), ""), ["fleet/settings.yaml:5"]);
    assert_eq!(named(&files, (files[1].0, "  WORD", "  OTHER: set\n  WORD"), ""), NONE);

    let unread = [("clusters/shop.yaml", &*template), ("fleet/settings.yaml", SETTINGS), ("fleet/sync.yaml", FLUX)];
    assert_eq!(named(&unread, (files[1].0, "ready", "set"), ""), ["fleet/sync.yaml:4"]);
}

#[test]
fn an_edit_outside_the_sources_that_decides_how_they_are_rendered() {
    let (template, flux) = (CLUSTER.replace("echo ready", "echo ${WORD}"), FLUX.replace("./clusters", "./fleet"));
    let files = [
        ("fleet/shop.yaml", &*template),
        ("flux/settings.yaml", SETTINGS),
        ("flux/sync.yaml", &flux),
        ("flux/other.yaml", FLUX),
    ];
    assert_eq!(named(&files, (files[1].0, "ready", "set"), ""), ["flux/settings.yaml:5"]);
    let moved = ("  path:", "  targetNamespace: retail\n  path:");
    assert_eq!(named(&files, (files[2].0, moved.0, moved.1), ""), ["flux/sync.yaml:4"]);
    assert_eq!(named(&files, (files[3].0, moved.0, moved.1), ""), NONE);
    assert_eq!(named(&files, (files[2].0, "10m", "5m"), ""), NONE);
}

#[test]
fn what_a_helm_release_reads_indirectly() {
    let (head, _) = RELEASE.split_once("  chart:").unwrap();
    let chart =
        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: edge, namespace: flux-system},
        spec: {sourceRef: {kind: GitRepository, name: charts}}}";
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository,
        metadata: {name: charts, namespace: flux-system}, spec: {ref: {tag: one}}}";
    let release = format!("{head}  chartRef: {{kind: HelmChart, name: edge}}\n");
    let files = [("fleet/release.yaml", &*release), ("fleet/chart.yaml", chart), ("fleet/source.yaml", source)];
    assert_eq!(named(&files, (files[2].0, "one", "two"), ""), ["fleet/release.yaml:4"]);
    let elsewhere =
        release.replace("flux-system", "retail").replace("name: edge}\n", "name: edge, namespace: flux-system}\n");
    let apart = [("fleet/release.yaml", &*elsewhere), files[1], files[2]];
    assert_eq!(named(&apart, (files[2].0, "one", "two"), ""), ["fleet/release.yaml:4"]);

    let sizes = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes}, data: {DISK: small}}";
    let relay = "{apiVersion: v1, kind: ConfigMap, metadata: {name: relay}, data: {TAG: '${DISK}'}}";
    let tagged = source.replace("one", "'${TAG}'");
    let files = [files[0], files[1], (files[2].0, &*tagged), ("fleet/sizes.yaml", sizes), ("fleet/relay.yaml", relay)];
    assert_eq!(named(&files, (files[3].0, "small", "large"), ""), ["fleet/sizes.yaml:1"]);

    let release = format!("{head}  values:\n    disk: ${{DISK}}\n");
    let files = [("fleet/release.yaml", &*release), ("fleet/sizes.yaml", sizes)];
    assert_eq!(named(&files, (files[1].0, "small", "large"), ""), ["fleet/sizes.yaml:1"]);
    assert_eq!(named(&files, (files[1].0, "small", "large"), "--exclude HelmRelease/edge"), NONE);
}
