//! The checks that keep a MachineSet from creating Machines.

use super::cluster_view::ClusterView;
use crate::base::kinds;
use crate::base::release::Behaviour;
use crate::load::installation::Provider;
use crate::load::model::KubernetesVersion;
use crate::load::owners::{Hold, MachineOwner, PreflightCheck};

const SKIP: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// A check that still fails once the control plane has settled.
pub(super) fn failed_check(view: &ClusterView, workers: &MachineOwner) -> Option<Hold> {
    let asked = KubernetesVersion::parse_tolerant(&view.cluster_spec.topology_version);
    check(view, workers, view.control_plane()?.after.as_ref()?, asked)
}

/// Whether a check failed before the change, by the manifests alone.
pub(super) fn failed_before(view: &ClusterView, workers: &MachineOwner) -> bool {
    let control_plane = view.control_plane().and_then(|target| target.before.as_ref());
    control_plane.is_some_and(|control_plane| check(view, workers, control_plane, None).is_some())
}

/// `asked` is the version of the Cluster's topology.
fn check(
    view: &ClusterView,
    workers: &MachineOwner,
    control_plane: &MachineOwner,
    asked: Option<KubernetesVersion>,
) -> Option<Hold> {
    let installation = view.states.installation;
    let release = installation.core;
    let is_on = installation.gate(Provider::Core, "MachineSetPreflightChecks");
    if !is_on.unwrap_or(release.has(Behaviour::PreflightChecksOnByDefault)) {
        return None;
    }
    let target = view.control_plane()?;
    let plane = KubernetesVersion::parse_tolerant(control_plane.version())?;
    let running = target.before.as_ref().and_then(|before| {
        let reported = before.status().and_then(|status| status.version);
        KubernetesVersion::parse_tolerant(reported.as_deref().unwrap_or(before.version()))
    });
    let is_stuck = view.pause_of(control_plane).is_some() && running.is_some_and(|it| it.precedence(&plane).is_lt());
    let is_managed = asked.is_some() && release.has(Behaviour::PreflightControlPlaneVersionSkew);
    let is_pending = is_managed && asked.as_ref() != Some(&plane);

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
    let on_template = || {
        let template =
            view.settled(bootstrap.as_ref().filter(|_| release.has(Behaviour::PreflightSkipOnBootstrapTemplate))?)?;
        template.annotation(SKIP).map(String::from)
    };
    let is_skipped = |name: &str| {
        let lists = workers.resource.annotation(SKIP).map(String::from).into_iter().chain(on_template());
        lists.into_iter().any(|list| list.split(',').any(|entry| [name, "All"].contains(&entry.trim())))
    };
    let (check, _) = checks.into_iter().find(|(check, fails)| *fails && !is_skipped(&format!("{check:?}")))?;
    Some(Hold::Preflight { check, control_plane: plane })
}
