//! Objects that are deleted while a Cluster, an owner or a Machine that stays refers to them.

use capi_check_schema::path::FieldPath;

use crate::base::kinds::{self, Kind};
use crate::load::field_error::FieldError;
use crate::load::model::Reference;
use crate::load::owners::{DesiredOwner, Hold, Matching, OwnerRole, Stops};
use crate::report::codes::deletion::{DELETED_IN_USE, INFRASTRUCTURE_DELETED};
use crate::report::codes::rollout::OWNER_DELETED;
use crate::report::{Finding, Reason};
use crate::rollout::cluster_view::ClusterView;
use crate::rollout::going::Going;
use crate::rollout::machine::Machine;
use crate::rollout::owner_plan::OwnerPlan;

/// An object that goes, and why.
pub(super) struct Lost {
    /// Its kind, and its name if it has one.
    title: String,
    going: Going,
}

impl Lost {
    fn of(view: &ClusterView, (kind, name): (Kind, &str)) -> Option<Self> {
        let going = Going::of(view.states, view.key, kind, name)?;
        Some(Self { title: format!("{} {name}", kind.name).trim_end().into(), going })
    }

    fn doubt(&self, effect: &str) -> Reason {
        let message = format!("{} {}, {effect}", self.title, self.going.words());
        Reason { preexisting: self.going == Going::Already, ..Reason::new(&INFRASTRUCTURE_DELETED, message) }
    }

    /// `takes_more` says that more may go with it than the report has Machines for.
    fn warning(&self, path: FieldPath, effect: &str, takes_more: bool) -> FieldError {
        let message = format!("{} {}, {effect}", self.title, self.going.words());
        let is_blind_spot = takes_more && self.going != Going::Already;
        FieldError { is_blind_spot, ..FieldError::new(&DELETED_IN_USE, path, message) }
    }
}

const UP_TO_PROVIDER: &str = "and its provider decides what that does to the hosts";

fn is_template(reference: &Reference) -> bool {
    reference.kind().is_template()
}

/// Warns of each deleted object that an owner makes its Machines from, and holds an owner that needs it.
pub(in crate::rollout) fn check_templates(view: &ClusterView, target: &DesiredOwner, plan: &mut OwnerPlan) {
    let Some(owner) = &target.after else { return };
    for field in owner.templates() {
        let Some(reference) = field.value.as_ref() else { continue };
        let Some(lost) = Lost::of(view, reference.identity()) else { continue };
        let is_pool = !is_template(reference) && owner.infrastructure.value.as_ref() == Some(reference);
        let effect = if is_pool { UP_TO_PROVIDER } else { "and no Machine can be made without it" };
        plan.issues.push(lost.warning(field.path().field("name"), effect, is_pool));

        let stops = match owner.rules.matching {
            // One that is terminating can still be read, and a topology may write its own again.
            _ if lost.going == Going::Already || view.written(reference).is_some() => continue,
            Matching::KubeadmControlPlane => Stops::Everything,
            Matching::ControlPlane(_) | Matching::MachineDeployment | Matching::MachineSet => Stops::Creation,
            Matching::Provider => continue,
        };
        if plan.hold.as_ref().is_none_or(|hold| hold.stops() != Stops::Everything) {
            plan.hold = Some(Hold::TemplateDeleted { template: lost.title, stops });
        }
    }
}

pub(super) fn lost_cluster_infrastructure(view: &ClusterView) -> Option<Lost> {
    Lost::of(view, view.cluster_spec.infrastructure.as_ref()?.identity())
}

/// Why a Machine that Cluster API leaves alone may lose its host. `stored` is absent for a stand-in.
pub(super) fn lost_host(view: &ClusterView, target: Option<&DesiredOwner>, stored: Option<&Machine>) -> Option<Reason> {
    let of_owner = target.and_then(|target| target.before.as_ref()?.infrastructure.value.as_ref());
    let own = match stored {
        Some(machine) => machine.spec.infrastructure().and_then(|reference| Lost::of(view, reference.identity())),
        None => of_owner.and_then(|template| {
            let Kind { group, name } = template.kind();
            Lost::of(view, (Kind::new(group, name.strip_suffix("Template")?), ""))
        }),
    };
    if let Some(own) = own {
        return Some(own.doubt("which destroys its host; it gets a successor only once something deletes the Machine"));
    }
    let pool = of_owner.filter(|it| !is_template(it)).and_then(|pool| Lost::of(view, pool.identity()));
    Some(pool.or_else(|| lost_cluster_infrastructure(view))?.doubt(UP_TO_PROVIDER))
}

/// What is said of the Cluster as a whole.
pub(super) fn findings(view: &ClusterView) -> Vec<Finding> {
    let old = view.states.before.get(kinds::CLUSTER, &view.key.namespace, &view.key.name);
    let place = |issue: FieldError| match view.cluster.or(old) {
        Some(cluster) => issue.on(cluster),
        None => Finding { blind_spot: issue.is_blind_spot, ..Finding::new(issue.code, issue.message) },
    };
    // More goes with a Cluster than its Machines: its workloads, its data, and the nodes of a hosted control plane.
    if let Some(going) = Going::of_cluster(view) {
        let message = format!("Cluster {} {}, with all that runs on it", view.key.name, going.words());
        let issue = FieldError::new(&OWNER_DELETED, FieldPath::of("metadata.name"), message);
        return vec![place(FieldError { is_blind_spot: going != Going::Already, ..issue })];
    }
    let infrastructure = lost_cluster_infrastructure(view)
        .map(|lost| lost.warning(FieldPath::of("spec.infrastructureRef"), UP_TO_PROVIDER, true));
    let in_use = match &view.cluster_spec.control_plane {
        Some(reference) => Some(reference.identity()),
        None => {
            let plane = view.targets.iter().find(|target| target.role == OwnerRole::ControlPlane);
            plane.map(|target| (target.latest().kind(), target.latest().name()))
        }
    };
    let control_plane = in_use.and_then(|identity| Lost::of(view, identity)).map(|lost| {
        let effect = "which cannot be undone and ends in a Cluster without an API server";
        lost.warning(FieldPath::of("spec.controlPlaneRef"), effect, true)
    });
    infrastructure.into_iter().chain(control_plane).map(place).collect()
}
