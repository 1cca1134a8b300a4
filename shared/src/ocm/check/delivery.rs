//! The objects by which a hub delivers. Deleting one, or narrowing it, deletes workloads on managed clusters.

use std::collections::BTreeSet;
use std::sync::Arc;

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::Change;
use crate::admit::apply;
use crate::base::json::Json;
use crate::load::api::crds::Crds;
use crate::load::field_error::FieldError;
use crate::load::installation::Installation;
use crate::load::manifest::Object;
use crate::load::state::State;
use crate::ocm::types::{MANAGED_CLUSTER, Type};
use crate::ocm::view::{Seen, View};
use crate::report::codes::ocm_deletion::{DELIVERY_WITHDRAWN, EFFECT_UNKNOWN};
use crate::report::codes::ocm_rules::AGENTS_CUT_OFF;
use crate::report::{Effect, Report};

const WORK: &str = "work.open-cluster-management.io/v1";
const WORK_ALPHA: &str = "work.open-cluster-management.io/v1alpha1";
const ADDON: &str = "addon.open-cluster-management.io/v1alpha1";
const PLACEMENT: &str = "cluster.open-cluster-management.io/v1beta1";
const CLUSTER_SET: &str = "cluster.open-cluster-management.io/v1beta2";
const ACCEPTED: &str = "spec.hubAcceptsClient";

struct Carrier {
    of: Type,
    /// Where it has the spec of a ManifestWork.
    work: Option<&'static str>,
    /// The fields that decide which clusters get something, and what or for how long.
    choosers: &'static [&'static str],
}

#[rustfmt::skip]
const CARRIERS: [Carrier; 10] = [
    Carrier { of: Type::namespaced(WORK, "ManifestWork", "manifestworks"), work: Some("spec"),
        choosers: &["spec.deleteOption.ttlSecondsAfterFinished"] },
    Carrier { of: Type::global(WORK, "AppliedManifestWork", "appliedmanifestworks"), work: None, choosers: &[] },
    Carrier { of: Type::namespaced(WORK_ALPHA, "ManifestWorkReplicaSet", "manifestworkreplicasets"),
        work: Some("spec.manifestWorkTemplate"), choosers: &["spec.placementRefs"] },
    Carrier { of: MANAGED_CLUSTER, work: None, choosers: &["metadata.labels", "spec.taints", ACCEPTED] },
    Carrier { of: Type::namespaced(ADDON, "ManagedClusterAddOn", "managedclusteraddons"), work: None,
        choosers: &["spec.installNamespace", "spec.configs"] },
    Carrier { of: Type::global(ADDON, "ClusterManagementAddOn", "clustermanagementaddons"), work: None,
        choosers: &["spec.installStrategy", "spec.supportedConfigs", "spec.defaultConfigs"] },
    Carrier { of: Type::global(ADDON, "AddOnTemplate", "addontemplates"), work: Some("spec.agentSpec"), choosers: &[] },
    Carrier { of: Type::namespaced(PLACEMENT, "Placement", "placements"), work: None, choosers: &["spec"] },
    Carrier { of: Type::global(CLUSTER_SET, "ManagedClusterSet", "managedclustersets"), work: None, choosers: &["spec"] },
    Carrier { of: Type::namespaced(CLUSTER_SET, "ManagedClusterSetBinding", "managedclustersetbindings"), work: None,
        choosers: &["spec"] },
];

/// It moves an add-on to another namespace. Nothing is delivered through it, so it is no loss when it goes.
const ADDON_SETTINGS: Carrier = Carrier {
    of: Type::namespaced(ADDON, "AddOnDeploymentConfig", "addondeploymentconfigs"),
    work: None,
    choosers: &["spec.agentInstallNamespace"],
};

pub(super) fn check(change: &Change, report: &mut Report) {
    for carrier in &CARRIERS {
        carrier.check_deletions(change.view, report);
        carrier.check_edits(change, report);
    }
    ADDON_SETTINGS.check_edits(change, report);
}

impl Carrier {
    fn check_deletions(&self, view: &View, report: &mut Report) {
        let crd = self.of.crd();
        for (object, fate) in view.departures.all() {
            let what = if crd.names(object) {
                format!("the CRD of every {}", self.of.kind)
            } else if object.is(self.of.group_kind()) {
                let address = self.of.at(object.namespace(), object.name());
                match view.stored(&address) {
                    Seen::Absent if view.is_live() => continue,
                    Seen::Found(stored) if self.orphans(stored.value()) => continue,
                    _ => address.to_string(),
                }
            } else {
                continue;
            };
            let effects: &[Effect] = if self.of == MANAGED_CLUSTER { &[Effect::Reregistration] } else { &[] };
            let message = format!("{what} {}, and what was delivered through it goes too", fate.verb());
            let issue = FieldError::new(&DELIVERY_WITHDRAWN, FieldPath::of("metadata.name"), message);
            report.findings.push(fate.finding(issue.causing(effects), object));
        }
    }

    fn check_edits(&self, change: &Change, report: &mut Report) {
        let view = change.view;
        let (mut manifests, mut of_base, mut of_state) = (Vec::new(), Vec::new(), Vec::new());
        for manifest in view.manifests(self.of) {
            let address = self.of.at(manifest.namespace(), manifest.name());
            match view.stored(&address) {
                Seen::Found(old) if view.is_in_base(old) => of_base.push(old.clone()),
                Seen::Found(old) => of_state.push(old.clone()),
                Seen::Absent => continue,
                Seen::Unreadable(cause) => {
                    let message = format!("{address} could not be read, so it may deliver less than now: {cause}");
                    report.findings.push(may_evict(FieldPath::root(), message).on(manifest));
                    continue;
                }
            }
            manifests.push(manifest.clone());
        }
        if manifests.is_empty() {
            return;
        }
        let nothing = State::default();
        let crds = Crds::new(&State::new(view.after(&self.of.crd()).found().cloned()));
        let installation = Installation::detect(&nothing, &nothing, None);
        let before = apply::assume(&of_base, &State::new(of_state), &installation, &crds);
        for write in apply::all(&manifests, &before, &installation, &crds, change.mode).writes {
            if let (Some(old), Some(new)) = (&write.before, &write.after) {
                report
                    .findings
                    .extend(self.narrowing(old, &view.as_applied(new)).map(|issue| issue.on(&write.manifest)));
            }
        }
    }

    fn narrowing(&self, old: &Arc<Object>, new: &Arc<Object>) -> Option<FieldError> {
        let (kind, name, old, new) = (self.of.kind, new.name(), old.parse(), new.parse());
        if let Some(work) = self.work.filter(|_| !self.orphans(&old)) {
            let path = format!("{work}.workload.manifests");
            let kept = identities(new.items_at(&path));
            let held = identities(old.items_at(&path));
            let dropped = held.difference(&kept).map(|(_, kind, namespace, name)| match *namespace {
                "" => format!("{kind} {name}"),
                _ => format!("{kind} {namespace}/{name}"),
            });
            let dropped = dropped.collect::<Vec<_>>().join(", ");
            if !dropped.is_empty() {
                let message = format!("the agents delete what {kind} {name} no longer holds: {dropped}");
                return Some(FieldError::new(&DELIVERY_WITHDRAWN, FieldPath::of(&path), message));
            }
        }
        if old.at(ACCEPTED) == true && new.at(ACCEPTED) != true {
            let message = format!("the hub no longer accepts {kind} {name}, so its agent loses its rights there");
            return Some(
                FieldError::new(&AGENTS_CUT_OFF, FieldPath::of(ACCEPTED), message).causing(&[Effect::Eviction]),
            );
        }
        let edited: Vec<_> = self.choosers.iter().filter(|path| old.at(path) != new.at(path)).collect();
        let values: Vec<_> = edited.iter().map(|path| format!("{path} {}", new.at(path))).collect();
        let message = format!("a cluster may lose what it was given once {kind} {name} has {}", values.join(" and "));
        Some(may_evict(FieldPath::of(edited.first()?), message))
    }

    fn orphans(&self, object: &Value) -> bool {
        self.work.is_some_and(|work| object.at(work).at("deleteOption.propagationPolicy") == "Orphan")
    }
}

/// The group, kind, namespace and name of each manifest.
fn identities(manifests: &[Value]) -> BTreeSet<(&str, &str, &str, &str)> {
    let identities = manifests.iter().map(|it| {
        let group = it.str_at("apiVersion").split_once('/').map_or("", |(group, _)| group);
        (group, it.str_at("kind"), it.str_at("metadata.namespace"), it.str_at("metadata.name"))
    });
    identities.collect()
}

fn may_evict(path: FieldPath, message: String) -> FieldError {
    FieldError::new(&EFFECT_UNKNOWN, path, message).causing(&[Effect::Eviction])
}
