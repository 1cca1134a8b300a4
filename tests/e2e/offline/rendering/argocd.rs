//! Argo CD Applications, followed with the real Helm and Kustomize.

use super::releases::{assert_echoes, chart};
use super::*;

const URL: &str = "repoURL: 'https://example.invalid/shops/fleet.git'";

/// Its `source` starts on line 8.
fn application(name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  \
         destination: {{server: 'https://kubernetes.default.svc', namespace: retail}}\n  source:\n    {URL}\n    {}\n",
        source.replace('\n', "\n    ")
    )
}

fn repository(application: &str, more: &[(&str, &str)]) -> Repository {
    let chart = chart();
    let files = chart.iter().map(|(path, text)| (*path, &**text)).chain(OVERLAY).chain(more.iter().copied());
    let repository = Repository::of(&files.chain([("apps/shop.yaml", application)]).collect::<Vec<_>>());
    repository.git("remote add origin git@example.invalid:shops/fleet");
    repository
}

#[test]
fn a_root_that_applies_itself_leads_to_a_folder() {
    let shop = application("shop", "path: plain\ndirectory: {recurse: true, exclude: '{old/*,draft.yaml}'}");
    let root = application("root", "path: apps");
    let files = [("apps/root.yaml", &*root), ("plain/eu/shop.yaml", CLUSTER), ("plain/old/a/shop.yaml", CLUSTER)];
    let repository = repository(&shop, &files);
    repository.edit("plain/old/a/shop.yaml", "v1.33.1", "v1.33.2");
    assert_eq!(repository.plan("--argocd apps").exits(0).json()["clusters"][0]["namespace"], "retail");
    repository.edit("plain/eu/shop.yaml", "v1.33.1", "v1.33.2");
    for start in ["apps", "apps/root.yaml"] {
        assert_eq!(repository.causes(&format!("--argocd {start}")), ["plain/eu/shop.yaml:14"]);
    }
    repository.edit("apps/shop.yaml", "recurse: true", "recurse: false");
    assert_eq!(repository.plan("--argocd apps").exits(1).json()["summary"]["delete"], 3);
}

#[test]
fn a_kustomization_is_built_with_its_overrides() {
    let overrides = "path: prod\nkustomize:\n  namespace: stores\n  commonLabels: {app: $ARGOCD_APP_NAME}\n  \
                     components: [../loud]\n  patches:\n  - target: {kind: KubeadmControlPlane}\n    patch: |\n      \
                     - {op: replace, path: /spec/replicas, value: 3}";
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n\
                     - target: {kind: KubeadmControlPlane}\n  \
                     patch: '- {op: replace, path: /spec/kubeadmConfigSpec/preKubeadmCommands/0, value: echo loud}'\n";
    let repository = repository(&application("shop", overrides), &[("loud/kustomization.yaml", component)]);
    assert_echoes(&repository, "--argocd apps", "stores", "loud");
    repository.edit("apps/shop.yaml", "replicas, value: 3", "version, value: v1.34.1");
    assert_eq!(repository.causes("--argocd apps"), ["apps/shop.yaml:16"]);
    assert_eq!(fs::read_to_string(repository.top.join(OVERLAY[2].0)).unwrap(), OVERLAY[2].1);
}

#[test]
fn a_chart_gets_its_values_in_argo_cds_order() {
    let helm = "path: chart\nhelm:\n  releaseName: till\n  valueFiles: [../a.yaml, /b.yaml, absent.yaml]\n  \
                ignoreMissingValueFiles: true\n  values: 'b: text'\n  valuesObject:\n    version: v1.33.4\n    c: object\n    \
                d: object\n  parameters: [{name: d, value: '$ARGOCD_APP_NAME,1'}]";
    let files = [("a.yaml", "{a: a, b: a}"), ("b.yaml", "{b: b, c: b}")];
    let repository = repository(&application("shop", helm), &files);
    let words = "{{ .Release.Name }} {{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d }}";
    repository.edit("chart/templates/cluster.yaml", "{{ .Values.word }}", words);
    assert_echoes(&repository, "--argocd apps", "retail", "till a b object shop,1");
    commit(&repository.top);
    repository.edit("apps/shop.yaml", "v1.33.4", "v1.34.1");
    repository.write("chart/.argocd-source-shop.yaml", "helm:\n  releaseName: counter\n");
    assert_eq!(repository.causes("--argocd apps"), ["apps/shop.yaml:15", "chart/.argocd-source-shop.yaml:2"]);
}

#[test]
fn one_source_takes_its_values_from_another() {
    let sources = format!(
        "  sources:\n  - {{{URL}, path: base}}\n  - {{{URL}, ref: env}}\n  \
         - {{{URL}, path: chart, helm: {{valueFiles: [$env/env/prod.yaml]}}}}\n  source:"
    );
    let shop = application("shop", "path: ignored").replace("  source:", &sources);
    let repository = repository(&shop, &[("env/prod.yaml", "version: v1.33.4\n")]);
    repository.edit("base/cluster.yaml", "v1.33.1", "v1.33.2");
    repository.plan("--argocd apps").exits(0);
    repository.edit("env/prod.yaml", "v1.33.4", "v1.34.1");
    assert_eq!(repository.causes("--argocd apps"), ["env/prod.yaml:1"]);
}

#[test]
fn what_is_not_this_commit_on_this_cluster_is_not_followed() {
    let shop = application("shop", "path: prod\ntargetRevision: main");
    let repository = repository(&shop, &[]);
    repository.git("tag stable");
    let others = [
        ("main", "v1.2.0"),
        ("main", "stable"),
        ("main", "0123abc"),
        ("shops/fleet", "others/fleet"),
        ("kubernetes.default.svc", "edge.example.invalid"),
        ("targetRevision: main", "plugin: {}"),
    ];
    for (old, new) in others {
        repository.write("apps/shop.yaml", &shop.replace(old, new));
        let validate = repository.run("validate --argocd apps");
        assert_eq!(found(&validate, "not-rendered"), ["apps/shop.yaml:4"], "{new}");
    }
    repository.write("apps/shop.yaml", &shop.replace("main", "next"));
    assert_eq!(found(&repository.plan("--argocd apps").exits(1), "not-rendered"), ["apps/shop.yaml:4"]);
}

fn set(generator: &str, name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: shops, namespace: argocd}}\nspec:\n  \
         {generator}\n  template:\n    metadata: {{name: '{name}'}}\n    spec:\n      \
         destination: {{name: in-cluster, namespace: '{name}'}}\n      source: {{{URL}, {source}}}\n"
    )
}

#[test]
fn a_set_makes_an_application_of_each_element() {
    let list =
        "goTemplate: true\n  generators:\n  - list:\n      elements:\n      - name: EU\n        version: v1.33.4";
    let source = "path: chart, helm: {valuesObject: {version: '{{ .version }}'}}";
    let repository = repository(&set(list, "{{ lower .name }}", source), &[]);
    assert_echoes(&repository, "--argocd apps", "eu", "ready");
    repository.edit("apps/shop.yaml", "v1.33.4", "v1.34.1");
    assert_eq!(repository.causes("--argocd apps"), ["apps/shop.yaml:10"]);
}

#[test]
fn a_set_makes_an_application_of_each_folder() {
    let folders = "directories: [{path: 'sites/*'}, {path: sites/draft, exclude: true}]";
    let git = format!("generators: [{{git: {{{URL}, revision: HEAD, {folders}}}}}]");
    let files = ["sites/eu/shop.yaml", "sites/us/shop.yaml", "sites/draft/shop.yaml"].map(|path| (path, CLUSTER));
    let repository = repository(&set(&git, "{{path.basename}}", "path: '{{ path }}'"), &files);
    assert_eq!(repository.plan("--argocd apps").exits(0).json()["summary"]["keep"], 6);
    repository.git("rm -q sites/us/shop.yaml");
    assert_eq!(repository.plan("--argocd apps").exits(1).json()["summary"]["delete"], 3);

    repository.edit("apps/shop.yaml", "generators: [", "generators: [{clusters: {}}, ");
    commit(&repository.top);
    repository.edit("sites/eu/shop.yaml", "v1.33.1", "v1.33.2");
    assert_eq!(found(&repository.plan("--argocd apps").exits(1), "not-rendered"), ["apps/shop.yaml:4"]);
}

#[test]
fn the_sync_policy_says_what_is_pruned_and_made_anew() {
    let cases = [
        ("{automated: {prune: true}}", false, [3, 0]),
        ("{automated: {}}", false, [0, 0]),
        ("{}", false, [0, 3]),
        ("{syncOptions: [Force=true, Replace=true]}", true, [3, 0]),
        ("{syncOptions: [ServerSideApply=true]}", true, [0, 0]),
    ];
    for (policy, stays_in_files, expected) in cases {
        let shop = format!("{}  syncPolicy: {policy}\n", application("shop", "path: plain"));
        let other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n";
        let repository = repository(&shop, &[("plain/shop.yaml", CLUSTER), ("plain/other.yaml", other)]);
        if !stays_in_files {
            repository.git("rm -q plain/shop.yaml");
        }
        let summary = &repository.run("plan --base-ref HEAD --argocd apps").json()["summary"];
        assert_eq!([&summary["delete"], &summary["unknown"]], expected.map(Value::from).each_ref(), "{policy}");
    }
}
