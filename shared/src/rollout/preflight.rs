//! The checks that keep a MachineSet from creating Machines.

use super::cluster_view::ClusterView;
use crate::base::release::Behaviour;
use crate::base::{kinds, labels};
use crate::load::controller_flags::{ControllerFlags, PREFLIGHT_GATE as GATE, Setting};
use crate::load::installation::Provider;
use crate::load::model::{KubernetesVersion, Reference};
use crate::load::owners::{DesiredOwner, Hold, MachineOwner, PreflightCheck};
use crate::report::Reason;
use crate::report::codes::rollout::PREFLIGHT_CHECK_FAILS;

const SKIP: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// A check that still fails once the control plane has settled.
pub(super) fn failed_check(view: &ClusterView, workers: &MachineOwner) -> Option<Hold> {
    let asked = KubernetesVersion::parse_tolerant(&view.cluster_spec.topology_version);
    let flags = view.states.installation.flags(Provider::Core);
    check(view, flags, workers, view.control_plane()?.after.as_ref()?, asked)
}

/// What holds the workers for as long as their control plane is upgrading, if anything does.
pub(super) fn behind_upgrade(view: &ClusterView, workers: &MachineOwner) -> Option<Hold> {
    let plane = view.control_plane()?.after.as_ref()?;
    let control_plane = KubernetesVersion::parse_tolerant(plane.version())?;
    (workers.kind() != kinds::MACHINE_POOL && waits_for_upgrade(view, workers, plane))
        .then_some(Hold::Preflight { check: PreflightCheck::ControlPlaneIsStable, control_plane })
}

/// Whether a check failed before the change, by the manifests alone.
pub(super) fn failed_before(view: &ClusterView, workers: &MachineOwner) -> bool {
    let control_plane = view.control_plane().and_then(|target| target.before.as_ref());
    let flags = view.states.installation.former_flags.as_ref();
    control_plane.is_some_and(|control_plane| check(view, flags, workers, control_plane, None).is_some())
}

/// Whether the workers get no Machine while `control_plane` is upgrading.
pub(super) fn waits_for_upgrade(view: &ClusterView, workers: &MachineOwner, control_plane: &MachineOwner) -> bool {
    let flags = view.states.installation.flags(Provider::Core);
    is_on(view, flags)
        && is_referred_to(view, control_plane)
        && is_run(view, flags, workers, PreflightCheck::ControlPlaneIsStable)
        && doubt(view, workers).is_none()
}

/// Whether they then get none either of a later minor than the control plane's.
pub(super) fn minds_skew(view: &ClusterView, workers: &MachineOwner) -> bool {
    is_run(view, view.states.installation.flags(Provider::Core), workers, PreflightCheck::KubernetesVersionSkew)
}

fn is_on(view: &ClusterView, flags: Option<&ControllerFlags>) -> bool {
    let release = view.states.installation.core;
    match flags.map(|flags| flags.gate(GATE, release)) {
        Some(Setting::Is(is_on)) => is_on,
        _ => release.has(Behaviour::PreflightChecksOnByDefault),
    }
}

/// A MachineDeployment hands its annotations to its current set, and leaves one that was put there by hand.
pub(super) fn whose_skips_count<'a>(target: &'a DesiredOwner, current: Option<&'a MachineOwner>) -> &'a MachineOwner {
    let has_skips = |owner: &MachineOwner| owner.resource.annotation(SKIP).is_some();
    let is_handed_down = target.before.iter().chain(&target.after).any(has_skips);
    current.filter(|set| !is_handed_down && has_skips(set)).unwrap_or(target.latest())
}

/// Why a check that would fail may not be run.
pub(super) fn doubt(view: &ClusterView, workers: &MachineOwner) -> Option<Reason> {
    let installation = view.states.installation;
    let is_unreadable = installation.flags(Provider::Core).is_some_and(|flags| {
        flags.gate(GATE, installation.core) == Setting::Unreadable || flags.preflight_checks == Setting::Unreadable
    });
    let unless = if is_unreadable {
        "the controller's flags, which hang on a variable, turn it off".into()
    } else {
        let template = template_with_skips(view, workers).filter(|it| view.settled(it).is_none())?;
        format!("{} {}, which is not in the input, skips it", template.kind().name, template.name)
    };
    Some(Reason::new(&PREFLIGHT_CHECK_FAILS, format!("a preflight check holds it, unless {unless}")))
}

/// The bootstrap template is asked only when the owner's own annotation is absent or empty.
fn template_with_skips<'a>(view: &ClusterView, workers: &'a MachineOwner) -> Option<&'a Reference> {
    let is_asked = view.states.installation.core.has(Behaviour::PreflightSkipOnBootstrapTemplate)
        && workers.resource.annotation(SKIP).is_none_or(str::is_empty);
    workers.bootstrap.value.as_ref().filter(|_| is_asked)
}

fn is_run(view: &ClusterView, flags: Option<&ControllerFlags>, workers: &MachineOwner, check: PreflightCheck) -> bool {
    let name = format!("{check:?}");
    let covers = |entry: &str| entry == name || entry == "All";
    let is_chosen = match flags.map(|flags| &flags.preflight_checks) {
        Some(Setting::Is(chosen)) => chosen.iter().any(|entry| covers(entry)),
        _ => true,
    };
    let template = template_with_skips(view, workers).and_then(|it| view.settled(it));
    let skipped = template.as_ref().unwrap_or(&workers.resource).annotation(SKIP).unwrap_or_default();
    is_chosen && !skipped.split(',').any(|entry| covers(entry.trim()))
}

/// The checks look at the control plane that the Cluster refers to, and pass without one.
fn is_referred_to(view: &ClusterView, control_plane: &MachineOwner) -> bool {
    match &view.cluster_spec.control_plane {
        Some(reference) => reference.name == control_plane.name(),
        None => view.cluster.is_none() || !view.cluster_spec.topology_version.is_empty(),
    }
}

/// Once an upgrade has begun, each of its steps counts as the version that is asked for.
fn is_at_upgrade_step(view: &ClusterView, target: &DesiredOwner) -> bool {
    if !view.states.installation.core.has(Behaviour::ChainedUpgrades) {
        return false;
    }
    let version = target.latest().version();
    let is_recorded = || view.cluster.is_some_and(|it| it.metadata()["annotations"][labels::UPGRADE_STEP] == version);
    !matches!(target.waiting, Some((_, Hold::Hook { .. }))) || is_recorded()
}

/// A control plane that is ready, and whose provider does not fill the field. kubeadm's always does.
fn reports_no_version(control_plane: &MachineOwner) -> bool {
    let stored = control_plane.resource.object.as_ref().filter(|it| !it.is(kinds::KUBEADM_CONTROL_PLANE));
    stored.map(|it| it.status()).is_some_and(|status| status["ready"] == true && status["version"].is_null())
}

/// `asked` is the version of the Cluster's topology.
fn check(
    view: &ClusterView,
    flags: Option<&ControllerFlags>,
    workers: &MachineOwner,
    control_plane: &MachineOwner,
    asked: Option<KubernetesVersion>,
) -> Option<Hold> {
    let release = view.states.installation.core;
    if !is_on(view, flags) || !is_referred_to(view, control_plane) {
        return None;
    }
    let target = view.control_plane()?;
    let plane = KubernetesVersion::parse_tolerant(control_plane.version())?;
    if target.before.as_ref().is_some_and(reports_no_version)
        && is_run(view, flags, workers, PreflightCheck::ControlPlaneIsStable)
    {
        return Some(Hold::NoReportedVersion);
    }
    let running = target.before.as_ref().and_then(|before| {
        let reported = before.status().and_then(|status| status.version);
        KubernetesVersion::parse_tolerant(reported.as_deref().unwrap_or(before.version()))
    });
    let is_stuck = view.pause_of(control_plane).is_some() && running.is_some_and(|it| it.precedence(&plane).is_lt());
    let is_managed = asked.is_some() && release.has(Behaviour::PreflightControlPlaneVersionSkew);
    let is_pending = is_managed && asked.as_ref() != Some(&plane) && !is_at_upgrade_step(view, target);

    let own = KubernetesVersion::parse_tolerant(workers.version());
    let lag = own.as_ref().map_or(0, |own| i128::from(plane.minor()) - i128::from(own.minor()));
    let allowed_lag = if plane.minor() < 28 && release.has(Behaviour::PreflightOldKubeletSkew) { 2 } else { 3 };
    let bootstrap = &workers.bootstrap.value;
    let uses_kubeadm = bootstrap.as_ref().is_some_and(|it| it.kind() == kinds::KUBEADM_CONFIG_TEMPLATE);

    let checks = [
        (PreflightCheck::ControlPlaneIsStable, is_stuck || is_pending),
        (PreflightCheck::KubernetesVersionSkew, !(0..=allowed_lag).contains(&lag)),
        (PreflightCheck::KubeadmVersionSkew, uses_kubeadm && lag != 0),
        (PreflightCheck::ControlPlaneVersionSkew, is_managed && own.is_some_and(|own| own != plane)),
    ];
    let (check, _) = checks.into_iter().find(|(check, fails)| *fails && is_run(view, flags, workers, *check))?;
    Some(Hold::Preflight { check, control_plane: plane })
}
