//! A bootstrapped Flux repository, followed with the real `flux build`.

use super::variables::{FLUX, SETTINGS};
use super::*;

const SYNC: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: 'ssh://git@example.invalid/fleet', ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: ./hub, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: settings, namespace: flux-system}
spec: {path: ./settings, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
";

/// `hub` leads to `clusters`, whose variables come from `settings`.
fn bootstrapped(settings: &str, clusters: &str) -> Repository {
    let template = CLUSTER.replace("v1.33.1", "v${VERSION#v}").replace("echo ready", "echo ${WORD:=nothing} $${HOME}");
    let repository = Repository::of(&[
        ("hub/flux-system/kustomization.yaml", "resources: [sync.yaml]\n"),
        ("hub/flux-system/sync.yaml", SYNC),
        ("hub/clusters.yaml", clusters),
        ("settings/settings.yaml", settings),
        ("clusters/shop.yaml", &template),
    ]);
    repository.install("flux", "flux");
    repository
}

#[test]
fn variables_and_patches_are_applied_and_traced_without_a_write_to_the_work_tree() {
    let repository = bootstrapped(SETTINGS, FLUX);
    assert_eq!(repository.plan("--flux hub").exits(0).json()["summary"]["keep"], 3);
    repository.edit("settings/settings.yaml", "ready", "set");
    repository.edit("hub/clusters.yaml", "v1.33.4", "v1.34.1");
    let touched = || ["hub", "clusters"].map(|it| repository.top.join(it).metadata().unwrap().modified().unwrap());
    let before = touched();
    assert_eq!(repository.causes("--flux hub"), ["hub/clusters.yaml:10", "settings/settings.yaml:5"]);
    assert_eq!((touched(), repository.leftovers()), (before, 0));

    commit(&repository.top);
    let patch = "  patches:\n  - target: {kind: KubeadmControlPlane}\n    patch: |\n      \
                 - {op: replace, path: /spec/version, value: v1.34.2}\n  postBuild:";
    repository.edit("hub/clusters.yaml", "  postBuild:", patch);
    assert_eq!(repository.causes("--flux hub"), ["hub/clusters.yaml:11"]);
    assert_eq!(found(&repository.plan("--flux hub"), "not-rendered"), [""; 0]);
}

#[test]
fn a_kustomization_that_is_removed_takes_its_objects_along() {
    let repository = bootstrapped(SETTINGS, FLUX);
    repository.git("rm -q hub/clusters.yaml");
    assert_eq!(repository.plan("--flux hub").exits(1).json()["summary"]["delete"], 3);
}

#[test]
fn the_kustomization_says_whether_it_prunes_and_is_suspended() {
    let plan = |repository: &Repository| repository.run("plan --base-ref HEAD --fail-on replace --flux hub");
    let with = |setting: &str| {
        let clusters = FLUX.replace("  postBuild:", &format!("  {setting}\n  postBuild:"));
        bootstrapped(SETTINGS, &clusters)
    };
    for (setting, deleted) in [("prune: true", 3), ("prune: false", 0)] {
        let repository = with(setting);
        repository.write("clusters/shop.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n");
        let summary = &plan(&repository).json()["summary"];
        assert_eq!((&summary["delete"], &summary["unknown"]), (&deleted.into(), &0.into()), "{setting}");
    }

    let suspended = with("suspend: true");
    suspended.edit("settings/settings.yaml", "ready", "set");
    assert_eq!(found(&plan(&suspended).exits(0), "apply-skipped").len(), 1);
    commit(&suspended.top);
    suspended.edit("hub/clusters.yaml", "suspend: true", "suspend: false");
    assert_eq!(plan(&suspended).exits(1).json()["summary"]["unknown"], 3);
}

#[test]
fn a_secret_is_withheld_and_an_encrypted_one_that_changes_is_unknown() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: settings, namespace: flux-system}\nstringData:\n  WORD: plum-orchard\n";
    let clusters = FLUX.replace("ConfigMap", "Secret");
    let clear = bootstrapped(secret, &clusters);
    clear.edit("settings/settings.yaml", "plum", "pear");
    assert_eq!(clear.causes("--flux hub").len(), 1);
    assert!(!clear.plan("--flux hub").stdout.contains("orchard"));

    let sealed = secret.replace("plum-orchard", "ENC[AES256_GCM,data:one]\nsops:\n  mac: ENC[AES256_GCM,data:mac]");
    let encrypted = bootstrapped(&sealed, &clusters);
    encrypted.plan("--flux hub").exits(0);
    encrypted.edit("settings/settings.yaml", "data:one", "data:two");
    assert_eq!(encrypted.plan("--flux hub").exits(1).json()["summary"]["unknown"], 3);

    encrypted.edit("clusters/shop.yaml", "WORD:=nothing", "WORD:0:3");
    commit(&encrypted.top);
    encrypted.edit("settings/settings.yaml", "data:two", "data:six");
    assert_eq!(found(&encrypted.plan("--flux hub").exits(1), "not-rendered"), ["hub/clusters.yaml:4"]);
}

#[test]
fn a_build_that_fails_on_a_secret_quotes_no_piece_of_it() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: settings, namespace: flux-system}\n\
                  stringData: {WORD: '*plum-orchard'}\n";
    let repository = bootstrapped(secret, &FLUX.replace("ConfigMap", "Secret"));
    repository.edit("clusters/shop.yaml", "echo ${WORD", "${WORD");
    let stderr = repository.plan("--flux hub").exits(2).stderr;
    assert!(stderr.contains("unknown anchor") && !stderr.contains("orchard"), "{stderr}");
}

#[test]
fn an_encrypted_secret_that_a_cluster_reads_is_compared_by_its_ciphertext() {
    let repository = bootstrapped(SETTINGS, FLUX);
    let file = "files: [{path: /a, contentFrom: {secret: {name: keys, key: a}}}]\n    postKubeadmCommands";
    repository.edit("clusters/shop.yaml", "postKubeadmCommands", file);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\ndata:\n  a: ENC[AES256_GCM,data:one]\n\
                  sops:\n  mac: ENC[AES256_GCM,data:mac]\n";
    repository.write("clusters/keys.yaml", secret);
    commit(&repository.top);
    let unchanged = repository.plan("--flux hub").exits(0).stdout;
    repository.edit("clusters/keys.yaml", "data:mac", "data:other");
    assert_eq!(repository.plan("--flux hub").stdout, unchanged);
    repository.edit("clusters/keys.yaml", "data:one", "data:two");
    assert_ne!(repository.plan("--flux hub").stdout, unchanged);
}

#[test]
fn another_revision_of_the_source_cannot_be_followed() {
    let repository = bootstrapped(SETTINGS, FLUX);
    repository.edit("hub/flux-system/sync.yaml", "branch: main", "branch: next");
    assert!(found(&repository.plan("--flux hub").exits(1), "not-rendered").contains(&"hub/clusters.yaml:4".into()));
}

#[test]
fn a_build_that_fails_is_an_error() {
    let repository = bootstrapped(SETTINGS, FLUX);
    repository.write("clusters/kustomization.yaml", "resources: [shoq.yaml]\n");
    assert_refused(repository.plan("--flux hub"), &["Flux Kustomization clusters in the work tree", "shoq.yaml"]);
}

#[test]
fn a_file_that_flux_is_told_to_ignore_is_pruned() {
    let repository = bootstrapped(SETTINGS, FLUX);
    let cases = [
        ("hub/clusters.yaml\n", 3),
        ("# All but the start\r\n/*\r\n!/hub/flux-system/\r\n", 3),
        ("/*\n!/hub\n!settings/\n!/clusters/*.yaml\n", 0),
        ("clusters.yaml/\n/clusters.yaml\n*.md\n", 0),
    ];
    for (patterns, deleted) in cases {
        repository.write(".sourceignore", patterns);
        assert_eq!(repository.plan("--flux hub").json()["summary"]["delete"], deleted, "{patterns}");
    }
    repository.write("hub/.sourceignore", "/clusters.yaml\n");
    assert_eq!(repository.plan("--flux hub").exits(1).json()["summary"]["delete"], 3);

    repository.git("clean -qf");
    repository.edit("hub/flux-system/sync.yaml", "ref: {branch: main}", "ref: {branch: main}, ignore: 'old-*'");
    commit(&repository.top);
    repository.git("mv hub/clusters.yaml hub/old-clusters.yaml");
    assert_eq!(repository.plan("--flux hub").exits(1).json()["summary"]["delete"], 3);
}

#[test]
fn manifests_with_hidden_names_are_applied() {
    let repository = bootstrapped(SETTINGS, FLUX);
    repository.git("mv clusters/shop.yaml clusters/.shop.yaml");
    repository.write("clusters/.yamllint.yaml", "rules: {}\n");
    commit(&repository.top);
    repository.edit("clusters/.shop.yaml", "[sync]", "[halt]");
    assert_eq!(repository.causes("--flux hub"), ["clusters/.shop.yaml:21"]);
}

#[test]
fn a_renamed_kustomization_may_prune_although_nothing_shows_what_applies_it() {
    for (prunes, unknown) in [(true, 3), (false, 0)] {
        let manifest = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: old, namespace: a}}\n\
             spec: {{path: ./clusters, prune: {prunes}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
        );
        let repository = Repository::of(&[("hub/clusters.yaml", &manifest), ("clusters/shop.yaml", CLUSTER)]);
        repository.install("flux", "flux");
        repository.edit("hub/clusters.yaml", "name: old", "name: new");
        let plan = repository.run("plan --base-ref HEAD --fail-on replace --flux hub");
        assert_eq!(plan.json()["summary"]["unknown"], unknown);
    }
}
