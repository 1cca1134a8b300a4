//! Which Machines leave a host that their successor cannot have.

use std::collections::BTreeSet;

use serde_json::Value;

use super::assessment::Assessment;
use super::cluster_view::ClusterView;
use super::owner_plan::OwnerPlan;
use crate::base::json::Json;
use crate::load::model::Reference;
use crate::load::owners::DesiredOwner;
use crate::report::Code;
use crate::report::codes::rollout::{FAILURE_DOMAIN_CHANGED, INFRASTRUCTURE_TEMPLATE_CHANGED};

/// The fields by which a machine template chooses among a pool of hosts: Metal3's, Tinkerbell's, Sidero's, and that of
/// BYOH and Elemental.
const HOST_SELECTORS: [&str; 4] = ["hostSelector", "hardwareAffinity", "serverClassRef", "selector"];

type Selection = Vec<(&'static str, Value)>;

/// Their names. Where the input does not show how a Machine's host was chosen, it is taken not to fit a selector.
pub(super) fn rehoused(view: &ClusterView, target: &DesiredOwner, plan: &OwnerPlan) -> BTreeSet<String> {
    let differs = |it: &Assessment, code: &Code| it.against.outdated.iter().any(|reason| reason.code == code.name);
    let is_rotated = plan.assessments.iter().any(|it| differs(it, &INFRASTRUCTURE_TEMPLATE_CHANGED));
    let wanted = target.latest().infrastructure.value.as_ref().filter(|_| is_rotated);
    let template = wanted.and_then(|wanted| view.settled(wanted));
    let selection = template.map(|it| selection_in(it.value.at("spec.template.spec"))).unwrap_or_default();

    let fits = |index: usize, it: &Assessment| {
        let maker = plan.set_of(index).map(|set| &set.owner).or(target.before.as_ref());
        let former = maker.and_then(|maker| maker.infrastructure.value.as_ref());
        let of_host = || stored_selection(view, &it.machine.spec.infrastructure()?, "spec");
        let of_template = || stored_selection(view, former?, "spec.template.spec");
        former.zip(wanted).is_none_or(|(former, wanted)| former.kind() == wanted.kind())
            && (selection.is_empty() || of_host().or_else(of_template).is_some_and(|had| had == selection))
    };
    let moving = plan.assessments.iter().enumerate().filter(|(index, it)| {
        differs(it, &FAILURE_DOMAIN_CHANGED) || (differs(it, &INFRASTRUCTURE_TEMPLATE_CHANGED) && !fits(*index, it))
    });
    moving.map(|(_, it)| it.machine.name().to_owned()).collect()
}

fn stored_selection(view: &ClusterView, reference: &Reference, spec: &str) -> Option<Selection> {
    Some(selection_in(view.states.read(view.stored_before(reference)?).value.at(spec)))
}

fn selection_in(spec: &Value) -> Selection {
    let selects = |value: &Value| !value.is_null() && value.as_object().is_none_or(|fields| !fields.is_empty());
    HOST_SELECTORS.into_iter().filter(|it| selects(&spec[*it])).map(|it| (it, spec[it].clone())).collect()
}
