//! What the distance between a pool's version and its control plane's does to the pool.

use crate::base::kinds::{KUBEADM_CONFIG, KUBEADM_CONFIG_TEMPLATE};
use crate::load::field_error::FieldError;
use crate::load::model::KubernetesVersion;
use crate::load::owners::{DesiredOwner, MachineOwner, Matching, OwnerRole};
use crate::report::codes::readiness::{CANNOT_SCALE_OR_HEAL, VERSION_SKEW};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::owner_plan::OwnerPlan;
use crate::rollout::preflight;

/// A pool's minor against a control plane's.
#[derive(Clone, Copy)]
struct Skew {
    own: u64,
    plane: u64,
}

impl Skew {
    fn between(workers: &MachineOwner, plane: &MachineOwner) -> Option<Self> {
        let minor = |owner: &MachineOwner| Some(KubernetesVersion::parse_tolerant(owner.version())?.minor());
        Some(Self { own: minor(workers)?, plane: minor(plane)? })
    }

    fn is_too_old(self) -> bool {
        self.plane.saturating_sub(self.own) > if self.plane < 28 { 2 } else { KubernetesVersion::MAX_SKEW }
    }

    fn hinders_joining(self, uses_kubeadm: bool) -> bool {
        self.own > self.plane || self.is_too_old() || (uses_kubeadm && self.own != self.plane)
    }
}

/// For workers that stay. `is_making` says that they are sure to make Machines, and `plane_moves` that the control
/// plane is given another version.
pub(super) fn check(
    view: &ClusterView,
    target: &DesiredOwner,
    plan: &OwnerPlan,
    is_making: bool,
    plane_moves: bool,
) -> Option<FieldError> {
    let (owner, plane) = (target.after.as_ref()?, view.control_plane()?);
    let is_given_version = target.before.as_ref().is_some_and(|old| old.version() != owner.version());
    if !(is_making || plane_moves || is_given_version) || (owner.replicas.value == 0 && !owner.is_autoscaled) {
        return None;
    }
    let now = Skew::between(owner, plane.after.as_ref()?)?;
    let was = target.before.as_ref().zip(plane.before.as_ref()).and_then(|(own, plane)| Skew::between(own, plane));
    let Skew { own, plane: theirs } = now;
    let skew = |message: String, help: &str| FieldError::new(&VERSION_SKEW, owner.version.path(), message).help(help);

    if plane_moves && now.is_too_old() && !was.is_some_and(Skew::is_too_old) {
        let message = format!("its kubelets stay at v1.{own}, which is too old for an API server at v1.{theirs}");
        return Some(skew(message, "upgrade these workers before the control plane goes on"));
    }
    if !plan.may_create() {
        return None;
    }
    let has_preflight = owner.rules.matching != Matching::Provider;
    if has_preflight
        && !is_making
        && let Some(hold) = preflight::failed_check(view, owner)
    {
        let is_news = !preflight::failed_before(view, owner) && preflight::doubt(view, owner).is_none();
        let message = format!("at {} it can neither scale up nor replace a failed Machine: {hold}", owner.version());
        let issue = FieldError::new(&CANNOT_SCALE_OR_HEAL, owner.version.path(), message);
        return is_news.then(|| issue.help("give it the control plane's version soon"));
    }

    let bootstrap = owner.bootstrap.value.as_ref();
    let uses_kubeadm = bootstrap.is_some_and(|it| [KUBEADM_CONFIG_TEMPLATE, KUBEADM_CONFIG].contains(&it.kind()));
    if now.hinders_joining(uses_kubeadm) && (is_making || !was.is_some_and(|it| it.hinders_joining(uses_kubeadm))) {
        let message = format!(
            "version skew: a Machine that it makes at v1.{own} may never join a control plane at v1.{theirs}, \
             and no preflight check holds it back"
        );
        return Some(skew(message, "give it the control plane's minor version"));
    }
    // A topology waits for its control plane, and so does the provider of a managed pool.
    let is_on_its_own = target.role == OwnerRole::Workers(None) && (has_preflight || uses_kubeadm);
    let running = Skew::between(owner, plane.before.as_ref()?)?.plane;
    if is_making && is_on_its_own && own > running && preflight::behind_upgrade(view, owner).is_none() {
        let message = format!(
            "version skew: it makes Machines at v1.{own} while the control plane is still at v1.{running}, \
             and no preflight check holds it back"
        );
        return Some(skew(message, "upgrade it in a later change, once the control plane is done"));
    }
    None
}
