//! Timelines of whole plans.

mod gate;
mod hosts;
mod order;
mod properties;
mod times;

use serde_json::{Value, json};

use crate::report::{Report, Step, Totals};
use crate::testing::*;

const CLASS: &str = "ClusterClass/";
const CLUSTER: &str = "Cluster/";
const KCP: &str = "KubeadmControlPlane/";
const MD: &str = "MachineDeployment/";
const VERSIONS: [&str; 5] = ["v1.33.4", "v1.34.2", "v1.35.1", "v1.36.0", "v1.37.0"];

fn chain() -> Objects {
    fleet().set(CLASS, "spec.kubernetesVersions", json!(VERSIONS))
}

fn at(fleet: &Objects, version: &str) -> Objects {
    fleet.set(CLUSTER, "spec.topology.version", json!(version))
}

fn surging(surge: usize, unavailable: usize) -> Value {
    json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}})
}

/// `web` on another template.
fn rotated(plain: &Objects) -> Objects {
    plain.set(MD, "spec.template.spec.infrastructureRef.name", json!("large"))
}

fn totals(report: &Report) -> &Totals {
    report.totals.as_ref().expect("a plan has totals")
}

/// Such as `1 controlPlane v1.34.2 +3 -3`.
fn steps(report: &Report) -> Vec<String> {
    let words = |Step { stage, owner, version, create, delete, hold, .. }: &Step| {
        let role = report.owners.iter().find(|it| it.name == owner.name).and_then(|it| it.role.as_deref());
        let name = role.and_then(|role| role.rsplit('/').next()).unwrap_or(&owner.name);
        let work = hold.as_ref().map_or_else(|| format!("+{create} -{delete}"), |hold| hold.code.clone());
        format!("{stage} {name} {} {work}", version.as_deref().unwrap_or_default())
    };
    report.timeline.iter().map(words).collect()
}

/// Against a state and between manifests, which must agree.
#[track_caller]
fn plan(from: &Objects, to: &Objects) -> Report {
    let (report, offline) = (against(&from.running(), to), between(from, to));
    assert_eq!((steps(&report), report.summary.extra_hosts), (steps(&offline), offline.summary.extra_hosts));
    report
}
