//! Deletions that wait. Only what nothing will end makes a Machine held: a hook's owner is expected to answer.

use serde_json::Value;

use crate::base::json::Json;
use crate::base::release::Behaviour;
use crate::base::{kinds, labels};
use crate::load::installation::Provider;
use crate::load::manifest::Object;
use crate::load::model::ClusterSpec;
use crate::load::owners::{DesiredOwner, Hold, Matching};
use crate::report::codes::deletion::DELETION_WAITS;
use crate::report::{self, Action, Reason};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::going::Going;
use crate::rollout::machine::Machine;

const HOOK_PREFIXES: [&str; 2] =
    ["pre-drain.delete.hook.machine.cluster.x-k8s.io", "pre-terminate.delete.hook.machine.cluster.x-k8s.io"];
/// Every Machine of a KubeadmControlPlane has it, and that controller removes it.
const CONTROL_PLANE_HOOK: &str = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup";

/// What is left of a Cluster's workers, which its control plane outlives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Workers {
    Gone,
    MayStay,
    Stay,
}

/// A Machine that a deletion has reached.
pub(super) struct Doomed<'a> {
    /// Absent for a stand-in.
    pub stored: Option<&'a Machine>,
    pub target: Option<&'a DesiredOwner>,
    /// Otherwise it goes only when its owner's controller deletes it.
    pub is_deleted_itself: bool,
    pub workers: Workers,
}

impl Workers {
    pub fn of<'a>(view: &ClusterView, machines: impl Iterator<Item = &'a report::Machine>) -> Self {
        if view.targets.iter().filter_map(|it| it.after.as_ref()).any(|owner| owner.kind() == kinds::MACHINE_POOL) {
            return Self::Stay;
        }
        let fate = |machine: &report::Machine| match machine.action {
            Action::Delete => Self::Gone,
            Action::Keep | Action::Held if !machine.above_minimum => Self::Stay,
            _ => Self::MayStay,
        };
        machines.map(fate).max().unwrap_or(Self::Gone)
    }
}

impl Doomed<'_> {
    /// Adds what the deletion waits for to its verdict.
    pub fn wait(&self, view: &ClusterView, verdict: &mut report::Machine) {
        let waits_for = |what: &str| Reason::new(&DELETION_WAITS, format!("its deletion waits for {what}"));
        let (action, reason) = match (self.pause(view), self.workers_ahead(view)) {
            (Some(pause), _) => (Action::Held, pause),
            (None, Workers::Stay) => (Action::Held, waits_for("the Cluster's workers, which stay")),
            (None, Workers::MayStay) => (Action::Unknown, waits_for("the Cluster's workers, of which some may stay")),
            (None, Workers::Gone) => {
                return verdict.reasons.extend(self.hooks(view).iter().map(|hook| waits_for(hook)));
            }
        };
        verdict.action = action;
        verdict.reasons.insert(0, reason);
    }

    /// The pause of any controller on the way from what is deleted to the Machine.
    fn pause(&self, view: &ClusterView) -> Option<Reason> {
        let annotated = |kind: &str| Some(Hold::OwnerPaused { kind: kind.into() }.reason());
        if let Some(pause) = cluster_pause(view) {
            return Some(pause);
        }
        if self.stored.is_some_and(|machine| is_paused_throughout(view, kinds::MACHINE, machine.name(), is_annotated)) {
            return annotated(kinds::MACHINE.name);
        }
        if self.is_deleted_itself {
            return None;
        }
        if let Some(owner) = self.target.map(DesiredOwner::latest) {
            // Without a finalizer an owner is gone at once, and the garbage collector knows no pause.
            let has_finalizer = !matches!(owner.rules.matching, Matching::MachineDeployment | Matching::MachineSet)
                || view.states.installation.core.has(Behaviour::WorkerOwnersHaveFinalizers);
            if has_finalizer && is_paused_throughout(view, owner.kind(), owner.name(), is_annotated) {
                return annotated(owner.kind().name);
            }
        }
        if self.goes_with_cluster(view) && is_paused_throughout(view, kinds::CLUSTER, &view.key.name, is_annotated) {
            return annotated(kinds::CLUSTER.name);
        }
        None
    }

    /// Whether it is the Cluster's controller that starts its deletion.
    fn goes_with_cluster(&self, view: &ClusterView) -> bool {
        let is_owner_deleted = self.target.is_some_and(|target| Going::of_owner(view, target.latest()).is_some());
        Going::of_cluster(view).is_some() && !is_owner_deleted && !self.is_deleted_itself
    }

    /// A Cluster deletes any control plane last, and a KubeadmControlPlane waits of its own accord.
    fn workers_ahead(&self, view: &ClusterView) -> Workers {
        let is_kubeadm = self.target.is_some_and(|it| it.latest().rules.matching == Matching::KubeadmControlPlane);
        let waits = self.goes_with_cluster(view) || (is_kubeadm && !self.is_deleted_itself);
        if waits { self.workers } else { Workers::Gone }
    }

    fn hooks(&self, view: &ClusterView) -> Vec<String> {
        let annotations = self.stored.into_iter().flat_map(|machine| machine.metadata.annotations.keys());
        let is_hook = |key: &&String| *key != CONTROL_PLANE_HOOK && HOOK_PREFIXES.iter().any(|it| key.starts_with(it));
        let mut hooks: Vec<_> = annotations.filter(is_hook).map(|key| format!("the hook {key}")).collect();
        if self.goes_with_cluster(view) {
            hooks
                .extend(asked_extensions(view).map(|name| format!("the hook BeforeClusterDelete of extension {name}")));
        }
        hooks
    }
}

/// `spec.paused`, which stops the controllers of all the Cluster's objects.
pub(super) fn cluster_pause(view: &ClusterView) -> Option<Reason> {
    let is_paused = |cluster: &Object| ClusterSpec::of(cluster).is_paused;
    (view.cluster_spec.is_paused && is_paused_throughout(view, kinds::CLUSTER, &view.key.name, is_paused))
        .then(|| Hold::ClusterPaused.reason())
}

/// A pause that the same change sets may come too late, and one that it lifts holds nothing.
fn is_paused_throughout(
    view: &ClusterView,
    kind: kinds::Kind,
    name: &str,
    is_paused: impl Fn(&Object) -> bool,
) -> bool {
    let (states, namespace) = (view.states, &view.key.namespace);
    let last = states.after.get(kind, namespace, name).or_else(|| states.after.as_lost(kind, namespace, name));
    states.before.get(kind, namespace, name).is_some_and(|first| is_paused(first))
        && last.is_none_or(|it| is_paused(it))
}

fn is_annotated(object: &Object) -> bool {
    object.metadata()["annotations"].get(labels::PAUSED).is_some()
}

/// The extensions that may be asked before a Cluster with a topology is torn down.
fn asked_extensions<'a>(view: &ClusterView<'a>) -> impl Iterator<Item = &'a str> {
    let is_asked = !view.cluster_spec.topology_version.is_empty()
        && view.states.installation.gate(Provider::Core, "RuntimeSDK") != Some(false);
    let handles = |handler: &Value| handler.str_at("requestHook.hook") == "BeforeClusterDelete";
    let extensions = view.states.after.of_kind(kinds::EXTENSION_CONFIG).iter();
    extensions
        .filter(move |it| is_asked && it.value().items_at("status.handlers").iter().any(handles))
        .map(|it| it.name())
}
