//! Repositories that must be rendered first, with the real Kustomize, Helm and Flux.

mod argocd;
mod flux;
mod gaps;
mod git;
mod limits;
mod releases;
mod renderers;
mod targets;
mod variables;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use capi_check_tests::{Outcome, Run, plugin, tool};
use serde_json::Value;

use super::base_ref::{commit, git};
use super::write;

/// A Cluster with three Machines.
const CLUSTER: &str = "\
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: shop
spec:
  replicas: 3
  version: v1.33.1
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: small}
  kubeadmConfigSpec:
    preKubeadmCommands:
    - echo ready
    postKubeadmCommands: [sync]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: small
spec: {template: {spec: {instanceType: m6i.large}}}
";

const PATCH: &str = "\
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: shop
spec:
  version: v1.33.4
";

const OVERLAY: [(&str, &str); 4] = [
    ("base/cluster.yaml", CLUSTER),
    ("base/kustomization.yaml", "resources: [cluster.yaml]\n"),
    ("prod/kustomization.yaml", "namespace: retail\nresources:\n- ../base\npatches:\n- path: version.yaml\n"),
    ("prod/version.yaml", PATCH),
];

/// A git repository, and a home with the programs that the plugin finds.
struct Repository {
    home: tempfile::TempDir,
    top: PathBuf,
}

impl Repository {
    /// With these files committed.
    fn of(files: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let repository = Self { top: home.path().join("repository"), home };
        for folder in ["bin", "tmp"] {
            fs::create_dir(repository.home.path().join(folder)).unwrap();
        }
        write(&repository.home.path().join("kubeconfig"), "");
        for name in ["kustomize", "helm"] {
            repository.install(name, name);
        }
        files.iter().for_each(|(path, text)| repository.write(path, text));
        commit(&repository.top);
        repository
    }

    fn install(&self, program: &str, name: &str) {
        let link = self.home.path().join("bin").join(name);
        let _ = fs::remove_file(&link);
        symlink(tool(program), link).unwrap();
    }

    fn write(&self, path: &str, text: &str) {
        write(&self.top.join(path), text);
    }

    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.top.join(path)).unwrap();
        assert!(text.contains(old), "{path} lacks {old}");
        self.write(path, &text.replace(old, new));
    }

    fn git(&self, arguments: &str) {
        git(&self.top, &arguments.split(' ').collect::<Vec<_>>());
    }

    fn plugin(&self) -> Command {
        let (mut command, home) = (plugin(), self.home.path());
        command.env("PATH", format!("{}:{}", home.join("bin").display(), std::env::var("PATH").unwrap()));
        command.env("HOME", home).env("KUBECONFIG", home.join("kubeconfig")).env("TMPDIR", home.join("tmp"));
        command.current_dir(&self.top);
        command
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.plugin().args(arguments.split(' ')).args(["-o", "json"]).run()
    }

    /// Against the last commit, with a gate.
    fn plan(&self, sources: &str) -> Outcome {
        self.run(&format!("plan --base-ref HEAD --prune --fail-on replace {sources}"))
    }

    /// The places that a plan blames for replacing all three Machines.
    #[track_caller]
    fn causes(&self, sources: &str) -> Vec<String> {
        let report = self.plan(sources).exits(1).json();
        assert_eq!(report["summary"]["replace"], 3, "{report:#}");
        let reasons = items(&report["machines"]).iter().flat_map(|machine| items(&machine["reasons"]));
        let changes = reasons.flat_map(|reason| items(&reason["changes"]));
        Vec::from_iter(changes.map(|change| place(&change["cause"]["source"])).collect::<BTreeSet<_>>())
    }

    fn leftovers(&self) -> usize {
        self.home.path().join("tmp").read_dir().unwrap().count()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn place(source: &Value) -> String {
    format!("{}:{}", source["file"].as_str().unwrap_or_default(), source["line"])
}

/// The places of the findings with this code.
fn found(outcome: &Outcome, code: &str) -> Vec<String> {
    let report = outcome.json();
    items(&report["findings"]).iter().filter(|it| it["code"] == code).map(|it| place(&it["source"])).collect()
}

#[track_caller]
fn assert_refused(outcome: Outcome, words: &[&str]) {
    let Outcome { stdout, stderr, .. } = outcome.exits(2);
    assert!(stdout.is_empty() && words.iter().all(|word| stderr.contains(word)), "{stderr}");
}
