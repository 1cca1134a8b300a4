//! Control planes with Machines other than kubeadm's. What differs between them is in their [`PlaneRules`].

use capi_check_schema::path::FieldPath;
use serde_json::Value;

use super::assessment::{self, Assessment, Comparison, explain, version_reason};
use super::cluster_view::{self, ClusterView};
use super::machine::{Machine, Truth};
use super::machine_parts::MachineParts;
use super::owner_plan::OwnerPlan;
use super::provider_config::{Lens, Made};
use super::{control_plane, generic_owner, in_place};
use crate::base::json::Json;
use crate::load::diff;
use crate::load::installation::{ProviderRelease, ProviderReleases};
use crate::load::model::Conditions;
use crate::load::owners::planes::{Decoded, PlaneRules};
use crate::load::owners::{DesiredOwner, Hold, MachineOwner};
use crate::report::codes::input::RELEASE_UNKNOWN;
use crate::report::codes::rollout::{INFRASTRUCTURE_TEMPLATE_CHANGED, PROVIDER_DECIDES, UPDATED_IN_PLACE};
use crate::report::{Reason, Store};

struct Plane<'a> {
    view: &'a ClusterView<'a>,
    target: &'a DesiredOwner,
    rules: &'static PlaneRules,
    releases: ProviderReleases,
    /// The host of the Cluster's endpoint.
    endpoint: String,
}

pub(super) fn rule(view: &ClusterView, target: &DesiredOwner, rules: &'static PlaneRules) -> OwnerPlan {
    let owner = target.latest();
    let Some(releases) = view.states.installation.releases_for(owner.kind(), owner.resource.api_version()) else {
        return generic_owner::rule(view, target);
    };
    let endpoint = view.cluster.map(|it| it.spec().str_at("controlPlaneEndpoint.host").into()).unwrap_or_default();
    let plane = Plane { view, target, rules, releases, endpoint };
    let doubts = plane.edits_without_rules();
    let machines = cluster_view::or_assumed(view, target, view.machines_of(owner.kind().name, owner.name()));
    let store = Store::default();
    let assessments = machines.into_iter().map(|machine| plane.assess(machine, &doubts).shared(&store)).collect();

    let mut plan = control_plane::plan(view, owner, assessments, (rules.strategy)(owner).surge);
    plan.hold = plan.hold.take().or_else(|| plane.hold(&plan));
    plan
}

impl Plane<'_> {
    fn assess(&self, machine: Machine, doubts: &[Reason]) -> Assessment {
        let Self { view, target, .. } = *self;
        let made = match &target.before {
            Some(before) if machine.is_assumed() => Made {
                version: (self.rules.version_of_machine)(before.version()),
                parts: MachineParts::assumed(before),
                machine: &machine,
                stands_for: Some(before),
            },
            _ => Made {
                version: machine.spec.version.clone(),
                parts: MachineParts::read(view, &machine),
                machine: &machine,
                stands_for: None,
            },
        };
        let (mut against, waiting) = assessment::assess(view, target, |owner| self.compare(owner, &made));
        against.doubts.extend_from_slice(doubts);
        generic_owner::doubt_if_unseen(view, &machine, &mut against);
        let can_stay = !machine.is_marked_for_deletion() && !machine.is_marked_for_remediation();
        if can_stay && self.rules.asks_extension_since.is_some_and(|since| self.releases.have(since) != Some(false)) {
            in_place::consider(view, target, in_place::Owner::ProvidersControlPlane, &mut against, || None);
        }
        Assessment { machine, against, waiting }
    }

    /// Under each release that may be running. A Machine that only some of them replace is in doubt.
    fn compare(&self, owner: &MachineOwner, made: &Made) -> Comparison {
        let ProviderReleases { oldest, newest, .. } = self.releases;
        let mut comparison = self.compare_under(newest, owner, made);
        let turning_points = self.rules.turning_points.iter().filter(|it| self.releases.have(**it).is_none());
        let mut others: Vec<_> = turning_points.copied().collect();
        // The last turning point has the rules of the newest release.
        if others.pop().is_some() {
            others.push(oldest);
        }
        for mut other in others.into_iter().map(|release| self.compare_under(release, owner, made)) {
            if comparison.outdated.is_empty() != other.outdated.is_empty() {
                let message = format!(
                    "only some releases of the {} provider replace it; add its Deployment or provider object",
                    self.releases.title()
                );
                comparison.outdated.append(&mut other.outdated);
                comparison.cast_doubt(Reason::new(&RELEASE_UNKNOWN, message));
                break;
            }
            if comparison.doubts.is_empty() {
                comparison.doubts = other.doubts;
            }
        }
        comparison
    }

    fn compare_under(&self, release: ProviderRelease, owner: &MachineOwner, made: &Made) -> Comparison {
        let Self { view, target, rules, .. } = *self;
        let mut comparison = Comparison::default();
        control_plane::check_rollout_after(owner, target, made.machine, view.states.now, &mut comparison);
        if !(rules.accepts_version)(&made.version, &(rules.version_of_machine)(owner.version()), release) {
            let reason = version_reason(owner, &made.version.clone().into());
            if !(rules.strategy)(owner).upgrades_in_place {
                comparison.outdated.push(reason);
            } else if view.pause_of(owner).is_none() {
                let preexisting = target.before.as_ref().is_some_and(|old| old.version() == owner.version());
                let update = Reason::new(&UPDATED_IN_PLACE, "its provider upgrades Kubernetes on the running host");
                comparison.in_place.push(Reason { changes: reason.changes, preexisting, ..update });
            }
        }
        let lens = Lens { target, rules, release, owner, endpoint: &self.endpoint };
        lens.check(made, &mut comparison);
        made.parts.check(view, owner, &mut comparison);
        if rules.needs_cloned_from && made.parts.has_host && made.parts.template.is_none() {
            let message = "its host does not say which template it was cloned from";
            comparison.outdated.push(Reason::new(&INFRASTRUCTURE_TEMPLATE_CHANGED, message));
        }
        comparison
    }

    /// Any edit under a release that has no rules, and otherwise the edits of fields that the table lacks.
    fn edits_without_rules(&self) -> Vec<Reason> {
        let Some((before, after)) = self.target.both().filter(|_| !self.target.is_unchanged()) else {
            return Vec::new();
        };
        let doubt = match self.releases.doubt() {
            Some(doubt) => Reason { changes: generic_owner::changes_of(self.view, self.target).into(), ..doubt },
            None => {
                let unknown = |it: &MachineOwner| Decoded::of(self.rules.spec, &it.resource.value["spec"]).unknown;
                let differences = diff::between(&unknown(before), &unknown(after)).into_iter();
                let changes = differences.map(|it| explain(&after.resource, &FieldPath::of("spec"), it)).collect();
                let message = format!("our table of the {} lacks these fields", after.kind().name);
                Reason { changes, ..Reason::new(&PROVIDER_DECIDES, message) }
            }
        };
        if doubt.changes.is_empty() { Vec::new() } else { vec![doubt] }
    }

    fn hold(&self, plan: &OwnerPlan) -> Option<Hold> {
        let owner = self.target.latest();
        let is_outdated = plan.assessments.iter().any(|it| !it.against.outdated.is_empty());
        if let Some(why) = (self.rules.strategy)(owner).stall.filter(|_| is_outdated) {
            return Some(Hold::Stalled { why });
        }
        let status = self.target.before.as_ref().and_then(|it| Some(it.resource.object.as_ref()?.status()));
        let conditions = Conditions::of(&status.unwrap_or(Value::Null));
        let failing = self.rules.waits_for.own_condition.filter(|name| conditions.status(name) == Some(Truth::False));
        let would_delete = (is_outdated && !owner.rolls_on_delete) || plan.assessments.len() > owner.replicas.value;
        match failing {
            Some(condition) if would_delete => Some(Hold::ControlPlaneUnhealthy { condition }),
            _ => owner.rolls_on_delete.then_some(Hold::OnDelete),
        }
    }
}
