//! The labels and annotations in Cluster API's own domains. One that is not listed is open.

use super::claim::Claim::{self, Harmless, Open, Rule};
use crate::base::labels::{PAUSED, own_subdomain};

/// Keys apart by spaces, each without the domain `cluster.x-k8s.io`. A final `*` is any ending.
#[rustfmt::skip]
const TABLE: &[(&str, Claim)] = &[
    // Holds, and what lifts them.
    ("/paused machineset./skip-preflight-checks before-upgrade.hook.cluster./* unsafe.topology./* \
        topology./defer-upgrade topology./hold-upgrade-sequence topology./upgrade-concurrency", Rule),
    // Which Machines go.
    ("/delete-machine /remediate-machine /skip-remediation /cluster-api-autoscaler-node-group-*", Rule),
    // What a Machine was made from.
    ("/cloned-from-name /cloned-from-groupkind controlplane./kubeadm-cluster-configuration", Rule),
    // What belongs to whom.
    ("/cluster-name /deployment-name /set-name /pool-name /control-plane-name \
        topology./owned topology./deployment-name topology./pool-name", Rule),
    ("pre-drain.delete.hook.machine./* pre-terminate.delete.hook.machine./* \
        machine./exclude-node-draining machine./exclude-wait-for-node-volume-detach",
        Harmless("it only bears on how a Machine that goes is taken down")),
    ("controlplane./skip-coredns controlplane./skip-kube-proxy", Harmless("it only bears on the cluster's add-ons")),
    ("node./* /interruptible /drain /machine /cluster-namespace /owner-kind /owner-name /labels-from-machine \
        /annotations-from-machine /taints-from-machine", Harmless("it only describes a Node or a Pod")),
    ("/provider clusterctl./* crd-migration./* topology./dry-run runtime./inject-ca-from-secret \
        machinedeployment./revision machinedeployment./revision-history machinedeployment./desired-replicas \
        machinedeployment./max-replicas", Harmless("it is a tool's own record")),
    ("/disable-machine-create", Harmless("it only keeps new Machines from being made")),
];

/// The key, when the path leads to a label or an annotation of the object, or to one that an owner hands down.
pub(super) fn key_at<'n>(names: &[&'n str], hands_down: bool) -> Option<&'n str> {
    match *names {
        ["metadata", "labels" | "annotations", key] => Some(key),
        ["spec", "template" | "machineTemplate", "metadata", "labels" | "annotations", key] if hands_down => Some(key),
        _ => None,
    }
}

/// `None` for a key that is the user's own.
pub(super) fn claim(key: &str, is_removed: bool, has_rules: bool) -> Option<Claim> {
    if key == PAUSED && !has_rules {
        // Nothing shows what a provider has put off during the pause.
        return Some(if is_removed { Open } else { Harmless("a pause only puts work off") });
    }
    let subdomain = own_subdomain(key)?;
    let name = key.split_once('/').map_or("", |(_, name)| name);
    // Any label below this domain is copied to the Node.
    let subdomain = if subdomain.ends_with(".node.") { "node." } else { subdomain };
    let short = format!("{subdomain}/{name}");
    let fits = |listed: &str| listed.strip_suffix('*').map_or(listed == short, |start| short.starts_with(start));
    Some(TABLE.iter().find(|(keys, _)| keys.split_whitespace().any(fits)).map_or(Open, |(_, claim)| *claim))
}
