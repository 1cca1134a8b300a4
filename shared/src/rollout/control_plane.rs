//! The rules of a KubeadmControlPlane.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::assessment::{self, Assessment, Comparison, explain, template_reason, version_reason};
use super::kubeadm_config::{self, Had, Role, Wanted};
use super::machine::{Machine, Origin, Truth};
use super::scene::Scene;
use super::target::{Target, replicas};
use super::verdict::{Halt, Limits, Ruling};
use super::{in_place, order, other};
use crate::diff::Difference;
use crate::json::Json;
use crate::kinds;
use crate::labels;
use crate::model::Reference;
use crate::path::FieldPath;
use crate::report::Reason;
use crate::report::codes::rollout::*;
use crate::world::Resource;

pub(super) const HEALTH_CONDITIONS: [&str; 5] = [
    "APIServerPodHealthy",
    "ControllerManagerPodHealthy",
    "SchedulerPodHealthy",
    "EtcdPodHealthy",
    "EtcdMemberHealthy",
];

const CERTIFICATES_EXPIRY: &str = "machine.cluster.x-k8s.io/certificates-expiry";
const TEMPLATE_FIELDS: [&str; 2] =
    ["spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef"];

/// A Machine without a Node is taken to be on its way for this long.
const PROVISIONING_TIME: SignedDuration = SignedDuration::from_hours(1);

/// What a Machine was made from.
#[derive(Default)]
struct Provenance {
    version: String,
    /// More than one when we cannot tell whether it is the first Machine.
    configurations: Vec<Had>,
    /// A reference to the template that its infrastructure was cloned from.
    template: Option<Value>,
    /// Objects that it refers to and that the input lacks.
    missing: Vec<Reference>,
}

pub(super) fn rule(scene: &Scene, target: &Target) -> Ruling {
    let owner = target.latest();
    let release = scene.world.installation.kubeadm;
    let machines = other::or_assumed(scene, target, scene.machines_of(owner.kind().name, owner.name()));
    let assess = |machine: Machine| {
        let provenance = match &target.before {
            Some(before) if machine.is_assumed() => Provenance::assumed(scene, before, &machine),
            _ => Provenance::read(scene, &machine),
        };
        let (mut against, waiting) = assessment::assess(target, |it| compare(scene, target, it, &machine, &provenance));
        other::doubt_if_unseen(scene, &machine, &mut against);
        let can_stay = provenance.template.is_some() && !machine.is_marked_for_deletion();
        in_place::consider(scene, in_place::Owner::ControlPlane, can_stay, &mut against);
        Assessment { machine, against, waiting }
    };
    let mut assessments: Vec<_> = machines.into_iter().map(assess).collect();

    // During a rollout the annotation counts for more than being up to date.
    if assessments.iter().any(|it| !it.against.outdated.is_empty()) {
        for it in assessments.iter_mut().filter(|it| it.machine.is_marked_for_deletion() && it.against.is_current()) {
            let message = format!("it has the annotation {}, so the rollout takes it too", labels::DELETE_MACHINE);
            it.against.outdated.push(Reason::new(&MARKED_FOR_DELETION, message));
        }
    }

    let surge = max_surge(owner);
    let domains = if assessments.len() > replicas(owner) { failure_domains(scene) } else { Vec::new() };
    let surplus = order::of_control_plane(&assessments, replicas(owner), &domains, release);
    let deletes_first = surge == 0 || !surplus.chosen.is_empty();
    let halt = scene.pause_of(owner).or_else(|| failed_preflight(scene, owner, &assessments, deletes_first));
    Ruling {
        assessments,
        surplus,
        halt: halt.map(Halt::Everything),
        limits: Limits { surge, unavailable: 1 - surge },
        templates: vec![owner.either(TEMPLATE_FIELDS).0],
        ..Ruling::default()
    }
}

fn max_surge(owner: &Resource) -> usize {
    let (_, surge) =
        owner.either(["spec.rollout.strategy.rollingUpdate.maxSurge", "spec.rolloutStrategy.rollingUpdate.maxSurge"]);
    usize::from(*surge != 0 && *surge != "0")
}

fn compare(scene: &Scene, target: &Target, owner: &Resource, machine: &Machine, made: &Provenance) -> Comparison {
    let now = scene.world.now;
    let mut comparison = Comparison::default();
    check_certificates(owner, target, machine, now, &mut comparison);
    comparison.check_rollout_after(owner, target, now, |after| {
        if after < now { machine.metadata.creation_timestamp.map(|created| created < after) } else { Some(false) }
    });
    if made.version != owner.value.str_at("spec.version") {
        comparison.outdated.push(version_reason(owner, "spec.version", &made.version.clone().into()));
    }
    check_configuration(scene, target, owner, made, &mut comparison);

    let (path, wanted) = owner.either(TEMPLATE_FIELDS);
    let identity = |reference: &Value| Reference::read(reference).map(|it| (group_kind(&it), it.name));
    if let Some(had) = made.template.as_ref().filter(|had| identity(had) != identity(wanted)) {
        comparison.outdated.push(template_reason(scene, &INFRASTRUCTURE_TEMPLATE_CHANGED, owner, &path, had));
    }
    for reference in &made.missing {
        comparison.missing(format!("its {} {}", reference.kind().name, reference.name));
    }
    comparison
}

fn group_kind(reference: &Reference) -> String {
    format!("{}.{}", reference.kind().name, reference.kind().group)
}

fn check_configuration(
    scene: &Scene,
    target: &Target,
    owner: &Resource,
    made: &Provenance,
    comparison: &mut Comparison,
) {
    let release = scene.world.installation.kubeadm;
    let wanted = Wanted::new(&owner.value["spec"], release);
    let reason = |differences: Vec<Difference>| {
        let within = FieldPath::of("spec.kubeadmConfigSpec");
        let changes = differences.into_iter().map(|difference| explain(owner, &within, difference)).collect();
        Reason { changes, ..Reason::new(&KUBEADM_CONFIG_CHANGED, "the kubeadm configuration changes") }
    };
    let (matching, mut differing): (Vec<_>, Vec<_>) =
        made.configurations.iter().map(|had| wanted.differences(had)).partition(Vec::is_empty);
    match differing.pop() {
        Some(differences) if matching.is_empty() => comparison.outdated.push(reason(differences)),
        Some(differences) => {
            let message = "it hinges on whether the first Machine still runs; plan against the cluster to see";
            comparison.doubts.extend([Reason::new(&FIRST_MACHINE_UNKNOWN, message), reason(differences)]);
        }
        // Without its KubeadmConfig we can still show what the edit is.
        None if made.missing.iter().any(|missing| missing.kind() == kinds::KUBEADM_CONFIG) => {
            let old = target.before.as_ref().map(|old| Wanted::new(&old.value["spec"], release).as_made(Role::Joiner));
            let differences = old.map(|had| wanted.differences(&had)).filter(|found| !found.is_empty());
            comparison.doubts.extend(differences.map(reason));
        }
        None => {}
    }
}

fn check_certificates(
    owner: &Resource,
    target: &Target,
    machine: &Machine,
    now: Timestamp,
    comparison: &mut Comparison,
) {
    let days_of = |owner: &Resource| {
        owner
            .either(["spec.rollout.before.certificatesExpiryDays", "spec.rolloutBefore.certificatesExpiryDays"])
            .1
            .as_i64()
    };
    let Some(days) = days_of(owner) else { return };
    let annotated = machine.annotation(CERTIFICATES_EXPIRY).and_then(|time| time.parse().ok());
    let is_raised = target.before.as_ref().and_then(days_of) < Some(days);
    let margin = SignedDuration::from_secs(days.saturating_mul(24 * 3600));
    match annotated.or(machine.status.certificates_expiry_date) {
        Some(expiry) if now.duration_until(expiry) < margin => {
            let message = format!("its certificates expire on {expiry}, within {days} days");
            comparison.outdated.push(Reason::new(&CERTIFICATES_EXPIRING, message));
        }
        Some(expiry) if is_raised && !target.is_overdue => {
            comparison.schedule(expiry.checked_sub(margin).unwrap_or(now))
        }
        None if machine.is_assumed() && is_raised => {
            let message = format!(
                "it is replaced if its certificates expire within {days} days; plan against the cluster to see"
            );
            comparison.doubts.push(Reason::new(&MACHINE_AGE_UNKNOWN, message));
        }
        _ => {}
    }
}

impl Provenance {
    fn read(scene: &Scene, machine: &Machine) -> Self {
        let mut missing = Vec::new();
        let mut find = |reference: &Value| {
            let reference = Reference::read(reference)?;
            let found = scene.stored_before(&reference);
            missing.extend(found.is_none().then_some(reference));
            found
        };
        let configuration = find(&machine.spec.bootstrap["configRef"]).map(|config| scene.world.read(config));
        let template = find(&machine.spec.infrastructure_ref).and_then(|infrastructure| {
            let annotations = infrastructure.metadata()["annotations"].take();
            let group_kind = annotations[labels::CLONED_FROM_GROUP_KIND].as_str()?;
            let (kind, group) = group_kind.split_once('.').unwrap_or((group_kind, ""));
            Some(json!({"apiGroup": group, "kind": kind, "name": annotations[labels::CLONED_FROM_NAME].as_str()?}))
        });
        let had = Had {
            spec: configuration.map(|config| config.value["spec"].clone()),
            annotation: machine.annotation(kubeadm_config::ANNOTATION).map(String::from),
        };
        Self { version: machine.spec.version.clone(), configurations: vec![had], template, missing }
    }

    fn assumed(scene: &Scene, owner: &Resource, machine: &Machine) -> Self {
        let wanted = Wanted::new(&owner.value["spec"], scene.world.installation.kubeadm);
        let may_be_first = machine.origin == Origin::Assumed { index: 0 };
        let roles = may_be_first.then_some(Role::First).into_iter().chain([Role::Joiner]);
        Self {
            version: owner.value.str_at("spec.version").into(),
            configurations: roles.map(|role| wanted.as_made(role)).collect(),
            template: Some(owner.either(TEMPLATE_FIELDS).1.clone()),
            missing: Vec::new(),
        }
    }
}

/// The Cluster's failure domains that take control-plane Machines.
fn failure_domains(scene: &Scene) -> Vec<String> {
    let status = scene.cluster.map(|cluster| cluster.status()).unwrap_or_default();
    let as_map = status["failureDomains"].as_object().into_iter().flatten().map(|(name, domain)| (&**name, domain));
    let as_list = status.items_at("failureDomains").iter().map(|domain| (domain.str_at("name"), domain));
    as_map.chain(as_list).filter(|(_, domain)| domain["controlPlane"] == true).map(|(name, _)| name.into()).collect()
}

/// The controller makes no move while a Machine is unhealthy, unless that is the one it is about to delete.
fn failed_preflight(scene: &Scene, owner: &Resource, all: &[Assessment], deletes_first: bool) -> Option<Reason> {
    let has_external_etcd = owner.value.has("spec.kubeadmConfigSpec.clusterConfiguration.etcd.external");
    let fault_of = |machine: &Machine| {
        if machine.status.node_ref.is_none() {
            let is_late = machine.metadata.creation_timestamp?.duration_until(scene.world.now) > PROVISIONING_TIME;
            return (is_late && machine.condition("Ready").is_some()).then(|| "has no Node".to_owned());
        }
        let mut needed = HEALTH_CONDITIONS.iter().filter(|name| !has_external_etcd || !name.starts_with("Etcd"));
        let failing = needed.find(|name| machine.condition(name).is_some_and(|status| status != Truth::True))?;
        Some(format!("is not {failing}"))
    };
    // A Machine that failed its health check is remediated, and then the rollout goes on.
    let stays = |it: &&Assessment| {
        !it.machine.is_deleting() && it.machine.condition("HealthCheckSucceeded") != Some(Truth::False)
    };
    let faults: Vec<_> = all.iter().filter(stays).filter_map(|it| Some((it, fault_of(&it.machine)?))).collect();
    let (first, fault) = faults.first()?;
    let goes_first = faults.len() == 1 && deletes_first && !first.against.outdated.is_empty();
    let message = format!("the control plane waits because Machine {} {fault}", first.machine.name());
    (!goes_first).then(|| Reason::new(&PREFLIGHT_CHECK_FAILS, message))
}
