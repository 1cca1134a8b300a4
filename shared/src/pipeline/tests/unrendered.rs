//! What a caller who renders nothing is told.

use serde_json::json;

use crate::testing::*;
use crate::{Inputs, Manifests, Options};

const RELEASE: &str = "
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: workers, namespace: retail}
spec: {interval: 5m, values: {size: small}, valuesFrom: [{kind: ConfigMap, name: sizes}]}
";
const SIZES: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: retail}, data: {DISK: small}}";
const LISTING: &str = "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, resources: [a.yaml, b.yaml]}";

fn with(objects: &Objects, texts: &[&str]) -> Manifests {
    let more = texts.iter().map(|text| Manifests::read("more.yaml", text.as_bytes().into()));
    more.chain([objects.manifests()]).collect()
}

fn change(old: &[&str], new: &[&str]) -> Inputs {
    Inputs { base: Some(with(&plain(), old)), files: with(&plain(), new), ..Inputs::at(NOW.parse().unwrap()) }
}

fn named(inputs: &Inputs, prune: Option<bool>) -> Vec<String> {
    let report = crate::plan(inputs, &Options { prune, ..Options::default() }).unwrap();
    let found = report.findings.into_iter().filter(|finding| finding.code == "not-rendered");
    found.inspect(|finding| assert!(finding.blind_spot)).map(|finding| finding.message).collect()
}

#[test]
fn an_applier_is_named_when_what_it_renders_may_change() {
    let between = |new: &[&str], prune| named(&change(&[RELEASE, SIZES], new), prune);
    let (release, sizes) = (RELEASE.replace("small", "large"), SIZES.replace("small", "large"));
    assert_eq!(between(&[&release, SIZES], None), ["HelmRelease workers changes, and was not rendered"]);
    assert_eq!(
        between(&[&sizes], Some(false)),
        ["HelmRelease workers reads an object that changes, and was not rendered"]
    );
    assert_eq!(between(&[SIZES], None), ["HelmRelease workers is removed, and what it applied was not rendered"]);

    assert!(between(&[&RELEASE.replace("5m", "1m"), SIZES], Some(true)).is_empty());
    assert!(between(&[], Some(false)).is_empty());
    assert!(named(&change(&[], &[RELEASE]), None).is_empty());
    assert!(named(&Inputs { rendered: true, ..change(&[RELEASE], &[&release]) }, None).is_empty());
}

#[test]
fn an_applier_is_named_when_it_is_deleted_or_has_no_past() {
    let deleted = Manifests::read("gone.yaml", RELEASE.into());
    let named_as = |inputs| named(&inputs, None).concat();
    assert!(named_as(Inputs { deleted, ..change(&[RELEASE], &[]) }).contains("is deleted"));
    let against_a_state = Inputs { base: None, state: plain().running().manifests(), ..change(&[], &[RELEASE]) };
    assert!(named_as(against_a_state).contains("renders manifests that were not read"));
}

#[test]
fn what_an_applier_reads_is_followed_through_charts_deletions_and_the_state() {
    let expected = ["HelmRelease workers reads an object that changes, and was not rendered"];
    let chart = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: c},
        spec: {sourceRef: {kind: GitRepository, name: g}}}";
    let source =
        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: g}, spec: {ref: one}}";
    let release = RELEASE.replace("interval: 5m", "chartRef: {kind: HelmChart, name: c}");
    let moved = change(&[&release, chart, source], &[&release, chart, &source.replace("one", "two")]);
    assert_eq!(named(&moved, None), expected);

    let deleted = Manifests::read("gone.yaml", SIZES.into());
    assert_eq!(named(&Inputs { deleted, ..change(&[RELEASE], &[RELEASE]) }, None), expected);

    let state = with(&plain().running(), &[RELEASE, SIZES]);
    let against_it = |new: &str| Inputs { base: None, state: state.clone(), ..change(&[], &[new]) };
    assert_eq!(named(&against_it(&SIZES.replace("small", "large")), None), expected);
    assert!(named(&against_it(SIZES), None).is_empty());
}

#[test]
fn what_is_named_without_its_kind_is_followed_too() {
    let release = RELEASE.replace("interval: 5m", "chart: {spec: {sourceRef: {kind: GitRepository, name: outer}}}");
    let repository = |name: &str, spec: &str| {
        format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {{name: {name}}}, spec: {spec}}}"
        )
    };
    let outer = repository("outer", "{include: [{repository: {name: inner}}]}");
    let inputs = "{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSetInputProvider, metadata: {name: sizes},
        spec: {defaultValues: {size: one}}}";
    for old in [&*repository("inner", "{ref: {tag: one}}"), inputs] {
        let edit = change(&[&release, &outer, old], &[&release, &outer, &old.replace("one", "two")]);
        assert_eq!(named(&edit, None).len(), 1, "{old}");
    }
}

#[test]
fn each_version_of_a_chart_has_its_own_digest() {
    let pinned = RELEASE.replace("interval: 5m", "chart: {spec: {chart: fleet, version: TAG}}");
    let by_reference = RELEASE.replace("interval: 5m", "chartRef: {kind: OCIRepository, name: fleet}")
        + "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: fleet},
            spec: {ref: {tag: TAG}}}";
    for text in [pinned, by_reference] {
        let between = |tag| change(&[&text.replace("TAG", "v1")], &[&text.replace("TAG", tag)]);
        let live = |tag| Inputs { base: None, state: plain().running().manifests(), ..between(tag) };
        let digest = |inputs| crate::plan(&inputs, &Options::default()).unwrap().digest;
        assert_ne!(digest(between("v2")), digest(between("v9")), "{text}");
        assert_ne!(digest(live("v2")), digest(live("v9")), "{text}");
    }
}

#[test]
fn a_kustomization_is_named_unless_it_lists_the_same_files() {
    let patching = LISTING.replace("resources", "patches: [{path: up.yaml}], resources");
    let shorter = LISTING.replace(", b.yaml", "");
    for (old, new) in [(LISTING, &*patching), (&patching, LISTING), (&patching, &patching), (LISTING, &shorter)] {
        let expected = ["more.yaml was not built, and its files were read as they are"];
        assert_eq!(named(&change(&[old], &[new]), None), expected, "{old} to {new}");
    }
    let remote = LISTING.replace("b.yaml", "https://charts.example/b.yaml");
    assert_eq!(named(&change(&[LISTING, &shorter], &[&shorter, &shorter]), None).len(), 1);
    assert_eq!([change(&[LISTING], &[]), change(&[], &[&remote])].map(|it| named(&it, None).len()), [1, 1]);
    assert!(named(&change(&[LISTING], &[LISTING]), None).is_empty());
    assert_eq!([Some(true), Some(false)].map(|prune| named(&change(&[], &[LISTING]), prune).len()), [1, 0]);

    let bare = Manifests::read("kustomization.yaml", "patches: [{path: up.yaml}]".into());
    let files: Manifests = [bare, plain().manifests()].into_iter().collect();
    assert_eq!(named(&Inputs { base: Some(files.clone()), files, ..change(&[], &[]) }, None).len(), 1);
}

#[test]
fn a_file_without_objects_is_named_unless_it_stays_or_has_only_comments() {
    let list_like = [r#"{"acl": {"kind": "PrefixList"}}"#, "kind: AllowList", "{kind: List, items: []}\n---\nsize: s"];
    for text in
        ["", " \n", "null", "Error: boom", "version: v1.34.1", "resources: [a.yaml]"].into_iter().chain(list_like)
    {
        assert_eq!(named(&change(&[], &[text]), None).len(), 1, "{text:?} among the files");
        assert_eq!(named(&change(&[text], &[]), None).len(), 1, "{text:?} in the base");
    }
    assert!(named(&change(&["version: v1.34.1\n"], &["\u{feff}version: v1.34.1\r\n"]), None).is_empty());
    assert_eq!(named(&change(&["size: s", "size: l"], &["size: l", "size: s"]), None).len(), 1);
    for text in
        ["# later\n---\n", "apiVersion: v1\nitems: []\nkind: List", r#"{"apiVersion":"v1","items":[],"kind":"List"}"#]
    {
        assert!(named(&change(&[], &[text]), None).is_empty(), "{text}");
    }
}

#[test]
fn a_variable_that_is_left_is_named_when_its_value_changes() {
    let user =
        plain().set("KubeadmControlPlane/", "spec.kubeadmConfigSpec.preKubeadmCommands", json!(["grow ${DISK}"]));
    let between = |objects: &Objects, new: &str| {
        named(&Inputs { base: Some(with(objects, &[SIZES])), files: with(objects, &[new]), ..change(&[], &[]) }, None)
    };
    let larger = SIZES.replace("small", "large");
    assert_eq!(between(&user, &larger), ["ConfigMap sizes changes a variable that was not substituted"]);
    for gone in [&*SIZES.replace("DISK", "OTHER"), "# removed"] {
        assert_eq!(between(&user, gone).len(), 1, "{gone}");
    }
    let release = Objects::parse(&RELEASE.replace("small", "'${DISK}'").replace("name: sizes", "name: other"));
    assert_eq!(between(&plain().and(&release), &larger).len(), 1);
    let values = |text: &str| {
        let values = SIZES.replace("sizes", "other").replace("DISK: small", &format!("values.yaml: 'disk: {text}'"));
        plain().and(&Objects::parse(&format!("{}---\n{values}", RELEASE.replace("name: sizes", "name: other"))))
    };
    assert_eq!(["${DISK}", "${#DISK}", "$${DISK}"].map(|text| between(&values(text), &larger).len()), [1, 1, 0]);
    let relay = Objects::parse(&SIZES.replace("sizes", "relay").replace("DISK: small", "SIZE: '${DISK}'"));
    let indirect = plain().set("KubeadmControlPlane/", "spec.kubeadmConfigSpec.preKubeadmCommands", json!(["${SIZE}"]));
    assert_eq!([&indirect, &plain()].map(|it| between(&it.and(&relay), &larger).len()), [1, 0]);
    assert!(between(&user, SIZES).is_empty() && between(&plain(), &larger).is_empty());
}
