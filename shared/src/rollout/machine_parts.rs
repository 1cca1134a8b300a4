//! The objects that a control-plane Machine was made with: its bootstrap configuration and its host.

use serde_json::{Value, json};

use super::assessment::{Comparison, template_reason};
use super::cluster_view::ClusterView;
use super::machine::Machine;
use crate::base::labels;
use crate::load::before_after::ApiObject;
use crate::load::model::Reference;
use crate::load::owners::MachineOwner;
use crate::report::codes::rollout::INFRASTRUCTURE_TEMPLATE_CHANGED;

#[derive(Default)]
pub(super) struct MachineParts {
    pub configuration: Option<ApiObject>,
    pub has_host: bool,
    /// A reference to the template that its host was cloned from.
    pub template: Option<Value>,
    /// Objects that it refers to and that the input lacks.
    pub missing: Vec<Reference>,
}

impl MachineParts {
    pub fn read(view: &ClusterView, machine: &Machine) -> Self {
        let mut missing = Vec::new();
        let mut find = |reference: Option<Reference>| {
            let reference = reference?;
            let found = view.stored_after(&reference).or(view.stored_before(&reference));
            missing.extend(found.is_none().then_some(reference));
            found
        };
        let configuration = find(machine.spec.configuration()).map(|config| view.states.read(config));
        let host = find(machine.spec.infrastructure());
        let template = host.and_then(|host| {
            let annotations = host.metadata()["annotations"].take();
            let group_kind = annotations[labels::CLONED_FROM_GROUP_KIND].as_str()?;
            let (kind, group) = group_kind.split_once('.').unwrap_or((group_kind, ""));
            Some(json!({"apiGroup": group, "kind": kind, "name": annotations[labels::CLONED_FROM_NAME].as_str()?}))
        });
        Self { configuration, has_host: host.is_some(), template, missing }
    }

    /// For a Machine that stands for a replica of `owner`.
    pub fn assumed(owner: &MachineOwner) -> Self {
        Self { has_host: true, template: Some(owner.written(&owner.infrastructure).clone()), ..Self::default() }
    }

    /// Compares the template, and says what the input lacks.
    pub fn check(&self, view: &ClusterView, owner: &MachineOwner, comparison: &mut Comparison) {
        let wanted = &owner.infrastructure;
        if let Some(had) = &self.template
            && Reference::read(had).as_ref().map(Reference::identity) != wanted.value.as_ref().map(Reference::identity)
        {
            comparison.outdated.push(template_reason(view, &INFRASTRUCTURE_TEMPLATE_CHANGED, owner, wanted, had));
        }
        for reference in &self.missing {
            comparison.missing(format!("its {} {}", reference.kind().name, reference.name));
        }
    }
}
