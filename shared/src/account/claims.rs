//! The one table of what is understood, by kind and field. The first row that fits counts, and none means open.
//!
//! To claim a change for a new rule, add a row above those that would take it otherwise.

use capi_check_schema::path::FieldPath;

use self::On::{Anything, Events, Fields, Keys};
use self::Subject::{Any, Group, Kinds, Suffix, Where};
use super::claim::Claim::{self, Harmless, Misleading, Open, Rule};
use super::doubt::Doubt;
use super::edit::Event::{self, Added, Edited, Removed, Unseen};
use super::edit::{Asked, Edit, is_named_by_contract, names};
use super::keys;
use super::provider::ADMISSION_GROUP;
use super::tabled::Tables;
use crate::base::json::Json;
use crate::base::kinds::*;
use crate::load::api::go_types;
use crate::load::diff::Difference;
use crate::load::installation::Role;
use crate::load::model::ClusterSpec;

enum Subject {
    Any,
    Kinds(&'static [Kind<'static>]),
    Group(&'static str),
    /// The kinds of Cluster API and its providers whose names end so, as its contracts name them.
    Suffix(&'static str),
    Where(fn(&Edit) -> bool),
}

enum On {
    Anything,
    Events(&'static [Event]),
    /// These fields and all below them, apart by spaces. `*` is any one name or index.
    Fields(&'static str),
    /// Labels and annotations, which [`keys`] may claim otherwise.
    Keys,
}

const OWNERS: &[Kind] = &[MACHINE_DEPLOYMENT, MACHINE_SET, MACHINE_POOL, KUBEADM_CONTROL_PLANE];
/// What Flux and Argo CD render into other objects.
const APPLIERS: &[Kind] = &[
    Kind::new("helm.toolkit.fluxcd.io", "HelmRelease"),
    Kind::new("kustomize.toolkit.fluxcd.io", "Kustomization"),
    Kind::new("fluxcd.controlplane.io", "ResourceSet"),
    Kind::new("argoproj.io", "Application"),
    Kind::new("argoproj.io", "ApplicationSet"),
];

const ADD_ON: &str = "add-ons are applied to the workload cluster";
const NOT_READ: &str = "no controller of Machines reads it";
const TUNING: &str = "it changes how a controller runs, and not what it decides";

#[rustfmt::skip]
static TABLE: &[(Subject, On, Claim)] = &[
    (Any, Fields("apiVersion"), Harmless("it is the same object in another API version")),
    (Any, Fields("metadata.finalizers"), Harmless("a finalizer only delays a deletion")),

    // What surrounds the Clusters.
    (Group(ADDONS_GROUP), Anything, Harmless(ADD_ON)),
    (Where(|it| it.kind.is_ocm()), Anything, Rule),
    (Kinds(&[MACHINE_DRAIN_RULE]), Anything, Harmless("it only says how a Machine that goes is drained")),
    (Where(is_address_pool), Anything, Harmless("addresses that are given out stay")),
    (Group(IPAM_GROUP), Events(&[Added]), Harmless("a new address takes none away")),
    (Kinds(&[NAMESPACE, CRD]), Events(&[Removed]), Rule),
    (Kinds(&[CRD]), Events(&[Added, Unseen]), Harmless("a new kind has no objects")),
    (Kinds(&[CRD]), Fields("spec.conversion.webhook.clientConfig"), Harmless("the same provider converts the kind")),
    (Where(|it| defines(it, |kind| !kind.is_cluster_api())), Anything, Harmless("it defines another project's kind")),
    (Where(|it| it.is_in_upgrade && defines(it, |kind| go_types::spec_of(kind).is_some())), Anything, Rule),
    (Where(only_rewords_a_crd), Anything, Harmless("only its descriptions change")),
    // Only a front that has the files can tell whether what these make is in the input.
    (Kinds(APPLIERS), Anything, Rule),
    (Kinds(&[EXTENSION_CONFIG]), Fields("spec.clientConfig.caBundle"), Harmless("the same extension answers")),
    (Where(|it| it.asked.is_some()), Fields("spec.settings"), Rule),
    (Where(|it| it.asked == Some(Asked::Build)),
        Fields("spec.clientConfig.url spec.clientConfig.service spec.template.spec.containers.*.image \
            spec.template.spec.containers.*.command spec.template.spec.containers.*.args"),
        Rule),
    (Where(is_admission_hook), Events(&[Unseen]), Harmless("admission webhooks are not checked")),

    // Controllers. A new version of Cluster API's own is planned as an upgrade.
    (Where(|it| it.provider_role() == Some(Role::Peripheral)), Anything, Harmless("this provider makes no Machines")),
    (Where(|it| it.provider_role() == Some(Role::Own)), Events(&[Added, Unseen]), Rule),
    (Where(drops_an_image), Fields("spec.deployment.containers.*.imageUrl"), Open),
    (Where(|it| it.provider_role() == Some(Role::Own)),
        Fields("version spec.version spec.deployment.containers.*.imageUrl spec.template.spec.containers.*.image"), Rule),
    (Where(|it| it.provider_role().is_some()), Events(&[Added]), Harmless("no running Cluster uses a new provider")),
    (Where(|it| it.provider_role().is_some()),
        Fields("spec.deployment.replicas spec.deployment.nodeSelector spec.deployment.tolerations \
            spec.deployment.affinity spec.deployment.containers.*.resources spec.manager.verbosity"),
        Harmless(TUNING)),
    (Where(|it| it.provider_role() == Some(Role::Own)), Fields("spec.template.spec.volumes"), Harmless(TUNING)),
    (Kinds(&[DEPLOYMENT]),
        Fields("spec.template.spec.containers.*.image spec.template.spec.containers.*.command \
            spec.template.spec.containers.*.args spec.template.spec.containers.*.env \
            spec.template.spec.containers.*.envFrom spec.template.spec.volumes"),
        Open),
    (Where(|it| it.kind == DEPLOYMENT && it.provider_role().is_some()), Fields("spec"), Harmless(TUNING)),
    (Kinds(&[DEPLOYMENT]), Fields("spec"), Harmless(NOT_READ)),

    // A template shapes new Machines, and a class hands its edits on to the objects that it generates.
    (Suffix("Template"), Anything, Rule),
    (Kinds(&[CLUSTER_CLASS]), Fields("spec"), Rule),

    // Cluster API's own kinds.
    (Where(has_rules), Events(&[Added, Removed]), Rule),
    (Where(has_rules), Keys, Rule),
    (Kinds(&[CLUSTER]), Fields("spec.topology.rolloutAfter"), Misleading("no release acts on this field")),
    (Kinds(&[CLUSTER]), Fields("spec.paused spec.topology spec.controlPlaneRef spec.infrastructureRef"), Rule),
    (Kinds(&[CLUSTER]), Fields("spec.availabilityGates"), Harmless("it only bears on conditions")),
    (Where(is_kubeadm_cluster), Fields("spec.clusterNetwork.pods spec.clusterNetwork.services \
        spec.clusterNetwork.serviceDomain"),
        Misleading("kubeadm is given clusterNetwork only when the Cluster is made, so a rollout does not deliver it")),
    (Kinds(OWNERS), Fields("spec.machineNaming spec.machineNamingStrategy"), Harmless("it only names new Machines")),
    (Kinds(OWNERS), Fields("spec.revisionHistoryLimit spec.progressDeadlineSeconds spec.minReadySeconds"),
        Harmless("it only bears on the pace or the record of a rollout")),
    (Kinds(OWNERS), Fields("spec.replicas spec.clusterName spec.selector spec.paused spec.template spec.deletion \
        spec.deletePolicy spec.rollout spec.rolloutAfter spec.rolloutBefore spec.rolloutStrategy spec.strategy \
        spec.remediation spec.remediationStrategy spec.version spec.machineTemplate spec.kubeadmConfigSpec \
        spec.failureDomains"), Rule),
    (Kinds(&[MACHINE]), Fields("spec.providerID spec.infrastructureRef"), Open),
    (Kinds(&[MACHINE, MACHINE_SET]), Fields("metadata.ownerReferences"), Rule),
    (Kinds(&[MACHINE, MACHINE_HEALTH_CHECK, KUBEADM_CONFIG]), Fields("spec"), Rule),

    // What Cluster API's contracts say of providers' kinds.
    (Where(|it| is_named_by_contract(it.kind)), Events(&[Removed]), Rule),
    (Where(|it| it.kind != KUBEADM_CONTROL_PLANE && is_control_plane(it)), Fields("spec"), Rule),
    (Where(|it| it.kind.group != CORE_GROUP && it.kind.name.ends_with("MachinePool")), Fields("spec"), Rule),

    (Any, Keys, Harmless(NOT_READ)),
];

fn is_control_plane(edit: &Edit) -> bool {
    edit.kind.is_cluster_api() && edit.kind.name.ends_with("ControlPlane")
}

/// The kinds that the verdicts are worked out from.
fn has_rules(edit: &Edit) -> bool {
    let listed = [CLUSTER, CLUSTER_CLASS, MACHINE, MACHINE_HEALTH_CHECK].contains(&edit.kind);
    listed || edit.kind.owns_workers() || is_control_plane(edit)
}

fn is_address_pool(edit: &Edit) -> bool {
    edit.kind.group == IPAM_GROUP && edit.kind.name.ends_with("Pool")
}

/// Whether it is the CRD of a kind that passes `test`.
fn defines(edit: &Edit, test: fn(Kind) -> bool) -> bool {
    let Some(crd) = edit.object.filter(|_| edit.kind == CRD) else { return false };
    let spec = crd.spec();
    test(Kind::new(spec.str_at("group"), spec.str_at("names.kind")))
}

fn only_rewords_a_crd(edit: &Edit) -> bool {
    let is_description = |field: &Difference| {
        let names = names(&field.path);
        names.last() == Some(&"description") && !names.contains(&"default")
    };
    edit.kind == CRD && edit.fields.iter().all(is_description)
}

/// The operator then goes back to the image of `spec.version`, which may be another release.
fn drops_an_image(edit: &Edit) -> bool {
    let is_dropped = |field: &Difference| field.to.is_none() && names(&field.path).last() == Some(&"imageUrl");
    edit.provider_role().is_some() && edit.fields.iter().any(is_dropped)
}

fn is_kubeadm_cluster(edit: &Edit) -> bool {
    let Some(cluster) = edit.object.filter(|_| edit.kind == CLUSTER) else { return false };
    ClusterSpec::of(cluster).control_plane.is_none_or(|it| it.kind() == KUBEADM_CONTROL_PLANE)
}

impl Subject {
    fn fits(&self, edit: &Edit) -> bool {
        match self {
            Any => true,
            Kinds(kinds) => kinds.contains(&edit.kind),
            Group(group) => edit.kind.group == *group,
            Suffix(end) => edit.kind.is_cluster_api() && edit.kind.name.ends_with(end),
            Where(test) => test(edit),
        }
    }
}

impl On {
    fn claim_of_field(&self, claim: Claim, edit: &Edit, field: &Difference) -> Option<Claim> {
        let names = names(&field.path);
        let leads_to_it = |pattern: &str| {
            let mut names = names.iter();
            pattern.split('.').all(|step| names.next().is_some_and(|name| step == "*" || step == *name))
        };
        match self {
            Anything => Some(claim),
            Events(events) => events.contains(&Edited).then_some(claim),
            Fields(patterns) => patterns.split_whitespace().any(leads_to_it).then_some(claim),
            Keys => {
                let key = keys::key_at(&names, has_rules(edit))?;
                Some(keys::claim(key, field.to.is_none(), has_rules(edit)).unwrap_or(claim))
            }
        }
    }

    fn takes(&self, event: Event) -> bool {
        match self {
            Anything => true,
            Events(events) => events.contains(&event),
            Fields(_) | Keys => false,
        }
    }
}

/// The claims on one object's change.
#[derive(Default)]
pub(super) struct Tally {
    pub doubt: Option<Doubt>,
    pub misleading: Vec<(FieldPath, &'static str)>,
    /// Where and why, when all of it is harmless.
    harmless: Option<(FieldPath, &'static str)>,
    is_for_rules: bool,
    /// False for what may be no change at all, and for a new object that the report lists anyway.
    is_worth_a_note: bool,
}

impl Tally {
    pub fn of(edit: &Edit, tables: &Tables) -> Self {
        let rows: Vec<_> = TABLE.iter().filter(|(subject, ..)| subject.fits(edit)).collect();
        let is_listed = edit.event == Added && edit.kind.is_cluster_api();
        let mut tally = Self { is_worth_a_note: edit.event != Unseen && !is_listed, ..Self::default() };
        if edit.event != Edited {
            let claim = rows.iter().find(|(_, on, _)| on.takes(edit.event)).map_or(Open, |(.., claim)| *claim);
            tally.count(claim, &FieldPath::root());
            tally.doubt = (claim == Open).then(|| Doubt::of_whole(edit));
            return tally;
        }
        let mut open = Vec::new();
        for field in &edit.fields {
            capi_check_go::budget::step();
            let listed = || rows.iter().find_map(|(_, on, claim)| on.claim_of_field(*claim, edit, field));
            let tabled = || tables.claim(edit, field);
            let is_open = edit.is_beyond_our_tables(&field.path) || tables.is_cut_off(edit, &field.path);
            let claim = if is_open { Open } else { listed().unwrap_or_else(tabled) };
            tally.count(claim, &field.path);
            open.extend((claim == Open).then_some(field));
        }
        if !open.is_empty() {
            tally.doubt = Some(Doubt::of_fields(edit, &open));
            tally.harmless = None;
        }
        tally
    }

    fn count(&mut self, claim: Claim, path: &FieldPath) {
        match claim {
            Rule => self.is_for_rules = true,
            Harmless(why) if self.harmless.is_none() => self.harmless = Some((path.clone(), why)),
            Misleading(why) if self.misleading.iter().all(|(_, told)| *told != why) => {
                self.misleading.push((path.clone(), why));
            }
            Harmless(_) | Misleading(_) | Open => {}
        }
    }

    pub fn found_out_of_reach(&mut self, doubt: &Doubt, is_add_on: bool) {
        let why = if is_add_on { ADD_ON } else { "no running Cluster depends on it" };
        self.harmless = Some((doubt.path.clone(), why));
    }

    pub fn note(&self) -> Option<&(FieldPath, &'static str)> {
        self.harmless.as_ref().filter(|_| self.is_worth_a_note && !self.is_for_rules)
    }
}

fn is_admission_hook(edit: &Edit) -> bool {
    edit.kind.group == ADMISSION_GROUP
}
