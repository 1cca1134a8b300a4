//! A deleted ClusterManager or Klusterlet, and the operator's clean-up after it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{issue, operators};
use crate::base::error::Error;
use crate::load::field_error::FieldError;
use crate::load::manifest::Object;
use crate::ocm::check::agent_rules::ADDON_NAMESPACE;
use crate::ocm::check::context::Tenants;
use crate::ocm::check::subjects::{Subject, pod_namespace};
use crate::ocm::check::{Change, judge};
use crate::ocm::departures::Fate;
use crate::ocm::spec::{ClusterManagerSpec, KlusterletSpec, OcmSpec};
use crate::ocm::types::{KLUSTERLET, MANAGED_CLUSTER, OcmRole};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm_deletion::{AGENT_DELETED, HUB_DELETED};
use crate::report::{Command, Deployment, DeploymentAction, Effect, Removal, RemovedPart, Report};

/// What one deletion does.
struct Loss {
    /// How the finding's message goes on after "is deleted".
    clause: String,
    effects: &'static [Effect],
    takes: Vec<String>,
    managed_clusters: Option<usize>,
}

pub(super) fn check(role: OcmRole, change: &Change, tenants: &Tenants, report: &mut Report) -> Result<(), Error> {
    let (view, of) = (change.view, role.of_type());
    let (code, part) =
        if role == OcmRole::Hub { (&HUB_DELETED, RemovedPart::Hub) } else { (&AGENT_DELETED, RemovedPart::Agent) };
    let mut gone: BTreeMap<&str, &Arc<Object>> = BTreeMap::new();
    for (object, fate) in view.departures.all() {
        if OcmRole::of(object) == Some(role) {
            match view.stored(&of.at("", object.name())) {
                Seen::Absent if view.is_live() => {}
                seen => gone.extend([(object.name(), seen.found().unwrap_or(object))]),
            }
        } else if of.crd().names(object) {
            let stored = view.list(of).ok().filter(|stored| view.is_live() || !stored.is_empty());
            if stored.is_none() {
                let message = format!("the CRD {}, with every {}, and the input shows none", fate.verb(), of.kind);
                report.findings.push(fate.finding(issue(code, message).causing(&Effect::ALL), object));
                let (object, takes) =
                    (object.reference(), vec![format!("every {}, and all that goes with one", of.kind)]);
                let undecided = fate == Fate::Undecided;
                report.removals.push(Removal { object, part, undecided, takes, managed_clusters: None });
            }
            gone.extend(stored.into_iter().flatten().map(|it| (it.name(), it)));
        }
    }

    for (name, resource) in gone {
        let Some(fate) = view.departures.fate(&of.at("", name)) else { continue };
        let mut loss = if role == OcmRole::Hub { of_hub(resource, change) } else { of_agent(resource, change) };
        if operators::is_deleted(role, change) {
            loss.clause += ". If its operator goes first, it waits for its finalizer until another is installed";
        }
        let message = format!("{} {name} {}{}", of.kind, fate.verb(), loss.clause);
        let issue = FieldError { help: successor_help(role, resource, view), ..issue(code, message) };
        report.findings.push(fate.finding(issue.causing(loss.effects), resource));

        let mut as_it_runs = Report::new(Command::OcmCheck);
        judge(&Subject::of(role, resource), change, tenants, &mut as_it_runs)?;
        report.ocm_version = report.ocm_version.take().or(as_it_runs.ocm_version);
        if fate == Fate::Deleted {
            let running = as_it_runs.deployments.into_iter().filter(|it| it.action != DeploymentAction::Create);
            report.deployments.extend(running.map(deleted));
        }
        let Loss { takes, managed_clusters, .. } = loss;
        let undecided = fate == Fate::Undecided;
        report.removals.push(Removal { object: resource.reference(), part, undecided, takes, managed_clusters });
    }
    Ok(())
}

fn deleted(running: Deployment) -> Deployment {
    Deployment {
        action: DeploymentAction::Delete,
        replicas: running.previous_replicas.unwrap_or(running.replicas),
        previous_replicas: None,
        reason: None,
        changes: Vec::new(),
        ..running
    }
}

fn of_hub(hub: &Object, change: &Change) -> Loss {
    let view = change.view;
    let own = format!("the namespace {}, with the hub's controllers and webhooks", pod_namespace(OcmRole::Hub, hub));
    if operators::runs_with(OcmRole::Hub, "--skip-remove-crds", change) {
        let clause = ", and the hub stops. Its CRDs and what it delivered stay, because of --skip-remove-crds".into();
        return Loss { clause, effects: &[], takes: vec![own], managed_clusters: Some(0) };
    }
    // A hosted hub keeps its ManagedClusters in another cluster. A base has only those that somebody wrote down.
    let is_elsewhere = ClusterManagerSpec::of(&hub.spec()).is_hosted() && view.is_live();
    let listed = view.list(MANAGED_CLUSTER).ok().filter(|_| !is_elsewhere && view.covers(MANAGED_CLUSTER));
    let managed_clusters = listed.map(|all| all.into_iter().filter(|it| view.was_there(it)).count());
    let clusters = match managed_clusters {
        Some(1) => "1 managed cluster".into(),
        Some(number) => format!("{number} managed clusters"),
        None => "every managed cluster".into(),
    };
    let crds = "the hub's CRDs, with every add-on, ManifestWork, ManagedCluster, cluster set and Placement".into();
    if managed_clusters == Some(0) {
        let clause = ", with the hub and its CRDs. It has no managed cluster".into();
        return Loss { clause, effects: &[], takes: vec![own, crds], managed_clusters };
    }
    Loss {
        clause: format!(", with the hub, its CRDs, and all that it delivered to {clusters}"),
        effects: &[Effect::Reregistration, Effect::Eviction],
        takes: vec![
            own,
            crds,
            format!("on {clusters}: the add-ons, and what ManifestWorks delivered and do not orphan"),
        ],
        managed_clusters,
    }
}

fn of_agent(klusterlet: &Object, change: &Change) -> Loss {
    let spec = KlusterletSpec::of(&klusterlet.spec());
    let (home, pods) = (spec.home_namespace(), spec.pod_namespace(klusterlet.name()));
    let mut takes = vec![format!("the namespace {pods}, with the agents, their registration and their Secrets")];
    takes.extend((home != pods).then(|| format!("the namespace {home} of the managed cluster")));

    // A hosted Klusterlet manages another cluster, whose other agents we cannot see.
    let is_lasting_neighbour = |other: &&Arc<Object>| {
        let theirs = KlusterletSpec::of(&other.spec());
        let stays = change.view.departures.fate(&KLUSTERLET.at("", other.name())).is_none();
        stays && change.view.was_there(other) && !theirs.is_hosted() && theirs.home_namespace() != home
    };
    let has_neighbour =
        !spec.is_hosted() && change.view.list(KLUSTERLET).unwrap_or_default().iter().any(is_lasting_neighbour);
    let skips = change.options.disable_default_addon_namespace;
    if !skips.unwrap_or_else(|| operators::runs_with(OcmRole::Agent, "--disable-default-addon-namespace", change)) {
        let unless = if has_neighbour { ", but only before v1.1, since another Klusterlet stays" } else { "" };
        takes.push(format!("the namespace {ADDON_NAMESPACE}, with every add-on in it{unless}"));
    }
    takes.push("on the hub: the ManagedCluster stays and turns unreachable, so Placements drop it".into());
    let cluster = if spec.cluster_name.is_empty() { "its cluster" } else { spec.cluster_name.text() };
    let clause = format!(", with the agents and their namespaces, so {cluster} leaves its hub");
    Loss { clause, effects: &[], takes, managed_clusters: Some(1) }
}

/// A resource under a new name inherits nothing, and loses what it shares with the old one.
fn successor_help(role: OcmRole, old: &Object, view: &View) -> Option<String> {
    let new = view.manifests(role.of_type()).iter().find(|it| !view.was_there(it))?;
    let namespace = pod_namespace(role, old);
    let shared = match pod_namespace(role, new) == namespace {
        true => format!(", and the clean-up deletes the namespace {namespace} under it"),
        false => String::new(),
    };
    Some(format!("keep the name if this is a rename: {} takes nothing over{shared}", new.name()))
}
