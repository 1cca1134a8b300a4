//! `${NAME}`, from flags, files and Flux Kustomizations.

use super::*;

pub(super) const FLUX: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: clusters, namespace: flux-system}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./clusters
  postBuild:
    substitute:
      VERSION: v1.33.4
    substituteFrom:
    - {kind: ConfigMap, name: settings}
";

pub(super) const SETTINGS: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: flux-system}\ndata:\n  WORD: ready\n";

fn template() -> String {
    CLUSTER.replace("v1.33.1", "${VERSION:=v1.33.1}").replace("echo ready", "echo ${WORD} $${HOME}")
}

#[test]
fn each_form_expands_as_in_flux() {
    let forms = "$$ $${A} $$${A} $A ${E:=d} ${E=d} ${E:-d} ${U:=d} ${U:=${A}x} ${U:-a$$b} ${U:=} ${A^^} ${A,,} ${A/-/_} \
                 ${A//-/} ${A/#a/X} ${A/%C/X} ${A:=d} ${#A} ${A#a} ${A#*-} ${A##*-} ${A#x} ${A#*} \
                 ${A%-*} ${A%%-*} ${A%?} ${A:1} ${A:1:2} ${A:4:9} ${A:9} ${A^} ${A,}";
    let repository = Repository::of(&[("cluster.yaml", CLUSTER)]);
    let mut flux = Command::new(tool("flux"));
    flux.env("KUBECONFIG", repository.home.path().join("kubeconfig")).env("A", "a-b-C").env("E", "").env_remove("U");
    let expanded = flux.args(["envsubst", "--strict"]).run_with(forms).exits(0).stdout;
    repository.write("old.yaml", &CLUSTER.replace("echo ready", &expanded.trim_end().replace('$', "$$")));
    repository.edit("cluster.yaml", "echo ready", forms);
    let plan = repository.run("plan --base old.yaml -f cluster.yaml --var A=a-b-C --var E= --fail-on replace");
    assert_eq!(plan.exits(0).json()["summary"]["keep"], 3);
}

#[test]
fn a_file_of_variables_is_read_on_each_side_and_is_the_cause() {
    let forms = [("export WORD='ready' # or so\n", 1), ("providers: []\nWORD: ready\n", 2), (SETTINGS, 5)];
    for (text, line) in forms {
        let repository = Repository::of(&[("cluster.yaml", &template()), ("vars", text)]);
        repository.plan("-f cluster.yaml --vars-from vars").exits(0);
        repository.edit("vars", "ready", "set");
        assert_eq!(repository.causes("-f cluster.yaml --vars-from vars"), [format!("vars:{line}")]);
        repository.plan("-f cluster.yaml --vars-from vars --var WORD=go").exits(0);
    }
}

#[test]
fn a_variable_that_cannot_be_had_is_an_error_with_its_line() {
    let repository = Repository::of(&[("cluster.yaml", &template()), ("vars", "A=1\nWORD=$(cat hunter2)\n")]);
    assert_refused(repository.run("validate -f cluster.yaml --var A=1"), &["cluster.yaml:20: WORD is not set"]);
    let unreadable = repository.run("validate -f cluster.yaml --vars-from vars");
    assert!(!unreadable.stderr.contains("hunter2"));
    assert_refused(unreadable, &["vars:2"]);
}

#[test]
fn a_value_from_a_secret_is_withheld() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: settings}\nstringData: {WORD: plum-orchard}\n";
    let repository = Repository::of(&[("cluster.yaml", &template()), ("vars.yaml", secret)]);
    repository.edit("vars.yaml", "plum", "pear");
    let plan = repository.plan("-f cluster.yaml --vars-from vars.yaml").exits(1);
    assert_eq!(plan.json()["summary"]["replace"], 3);
    assert!(!plan.stdout.contains("orchard"), "{}", plan.stdout);
}

#[test]
fn a_flux_kustomization_gives_its_variables_to_its_path() {
    let quoted = template().replace("replicas: 3", r#"replicas: "${COUNT:=3}""#);
    let repository =
        Repository::of(&[("clusters/shop.yaml", &quoted), ("flux/sync.yaml", FLUX), ("flux/vars.yaml", SETTINGS)]);
    repository.edit("flux/sync.yaml", "v1.33.4", "v1.34.1");
    repository.edit("flux/vars.yaml", "ready", "set");
    assert_eq!(repository.causes("-f ."), ["flux/sync.yaml:10", "flux/vars.yaml:5"]);
    assert_eq!(found(&repository.plan("-f flux -f clusters"), "not-rendered"), [""; 0]);
}
