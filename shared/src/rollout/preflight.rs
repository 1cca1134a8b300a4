//! The checks that keep a MachineSet from creating Machines.

use super::deployment::{BOOTSTRAP, VERSION};
use super::scene::Scene;
use crate::installation::Provider;
use crate::json::Json;
use crate::kinds;
use crate::model::{KubernetesVersion, Reference};
use crate::release::Behaviour;
use crate::report::Reason;
use crate::report::codes::rollout::PREFLIGHT_CHECK_FAILS;
use crate::world::Resource;

const SKIP: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// A check that still fails once the control plane has settled.
pub(super) fn failed_check(scene: &Scene, workers: &Resource) -> Option<Reason> {
    let asked = KubernetesVersion::parse_tolerant(scene.cluster_spec.str_at("topology.version"));
    check(scene, workers, scene.control_plane()?.after.as_ref()?, asked)
}

/// Whether a check failed before the change, by the manifests alone.
pub(super) fn failed_before(scene: &Scene, workers: &Resource) -> bool {
    let control_plane = scene.control_plane().and_then(|target| target.before.as_ref());
    control_plane.is_some_and(|control_plane| check(scene, workers, control_plane, None).is_some())
}

/// `asked` is the version of the Cluster's topology.
fn check(
    scene: &Scene,
    workers: &Resource,
    control_plane: &Resource,
    asked: Option<KubernetesVersion>,
) -> Option<Reason> {
    let installation = scene.world.installation;
    let release = installation.core;
    let is_on = installation.gate(Provider::Core, "MachineSetPreflightChecks");
    if !is_on.unwrap_or(release.has(Behaviour::PreflightChecksOnByDefault)) {
        return None;
    }
    let target = scene.control_plane()?;
    let plane = KubernetesVersion::parse_tolerant(control_plane.value.str_at("spec.version"))?;
    let running = target.before.as_ref().and_then(|before| {
        let status = before.object.as_ref()?.status();
        KubernetesVersion::parse_tolerant(status["version"].as_str().unwrap_or(before.value.str_at("spec.version")))
    });
    let is_stuck = scene.pause_of(control_plane).is_some() && running.is_some_and(|it| it.precedence(&plane).is_lt());
    let is_managed = asked.is_some() && release.has(Behaviour::PreflightControlPlaneVersionSkew);
    let is_pending = is_managed && asked.as_ref() != Some(&plane);

    let own = KubernetesVersion::parse_tolerant(workers.value.str_at(VERSION));
    let lag = own.as_ref().map_or(0, |own| i128::from(plane.minor()) - i128::from(own.minor()));
    let allowed_lag = if plane.minor() < 28 && release.has(Behaviour::PreflightOldKubeletSkew) { 2 } else { 3 };
    let bootstrap = Reference::read(workers.value.at(BOOTSTRAP));
    let uses_kubeadm = bootstrap.as_ref().is_some_and(|it| it.kind() == kinds::KUBEADM_CONFIG_TEMPLATE);

    let checks = [
        ("ControlPlaneIsStable", is_stuck || is_pending, "the control plane's upgrade does not finish"),
        ("KubernetesVersionSkew", !(0..=allowed_lag).contains(&lag), "a kubelet of this version may not join"),
        ("KubeadmVersionSkew", uses_kubeadm && lag != 0, "kubeadm joins only a control plane of its own minor"),
        ("ControlPlaneVersionSkew", is_managed && own.is_some_and(|own| own != plane), "the versions differ"),
    ];
    let on_template = || {
        let template =
            scene.settled(bootstrap.as_ref().filter(|_| release.has(Behaviour::PreflightSkipOnBootstrapTemplate))?)?;
        template.annotation(SKIP).map(String::from)
    };
    let is_skipped = |name: &str| {
        let lists = workers.annotation(SKIP).map(String::from).into_iter().chain(on_template());
        lists.into_iter().any(|list| list.split(',').any(|entry| [name, "All"].contains(&entry.trim())))
    };
    let (name, _, why) = checks.into_iter().find(|(name, fails, _)| *fails && !is_skipped(name))?;
    let message = format!("the preflight check {name} fails: {why} (the control plane is at {plane})");
    Some(Reason::new(&PREFLIGHT_CHECK_FAILS, message))
}
