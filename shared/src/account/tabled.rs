//! The edits that providers' tables account for, beyond those of pools and control planes themselves.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use capi_check_schema::path::FieldPath;

use super::claim::Claim;
use super::edit::Edit;
use crate::base::kinds::{BOOTSTRAP_GROUP, MACHINE_POOL};
use crate::load::before_after::BeforeAfter;
use crate::load::manifest::Object;
use crate::load::owners::MachineOwner;
use crate::load::provider_tables::Table;
use crate::load::request::providers::FieldEffect;

pub(super) struct Tables<'a> {
    states: BeforeAfter<'a>,
    /// The namespace, kind and name of the bootstrap configuration of each pool.
    configurations: OnceLock<HashSet<[String; 3]>>,
}

impl<'a> Tables<'a> {
    pub fn new(states: BeforeAfter<'a>) -> Self {
        Self { states, configurations: OnceLock::new() }
    }

    /// For a field that no row of the claims has.
    pub fn claim(&self, edit: &Edit, path: &FieldPath) -> Claim {
        // Of all configurations, a topology writes only those of pools.
        let is_a_pools = |it: &Arc<Object>| {
            self.configurations().contains(&[it.namespace(), it.kind(), it.name()].map(String::from))
        };
        if edit.kind.group == BOOTSTRAP_GROUP && edit.object.is_none_or(is_a_pools) {
            return if path.starts_with(&FieldPath::of("spec")) { Claim::Rule } else { Claim::Open };
        }
        let table = Table::of(self.states.installation, edit.kind).zip(edit.resource.as_ref());
        match table.and_then(|(table, resource)| table.effect_of_any_edit(resource.api_version(), path)) {
            // Not harmless, since a pool may be replaced for its cluster's tags.
            Some(FieldEffect::InPlace) => Claim::Rule,
            Some(FieldEffect::FutureNodes) => Claim::Misleading("only Machines that are made later get this edit"),
            Some(FieldEffect::Nothing) => Claim::Misleading("its provider never acts on this edit"),
            _ => Claim::Open,
        }
    }

    fn configurations(&self) -> &HashSet<[String; 3]> {
        self.configurations.get_or_init(|| {
            let named = self.states.after.of_kind(MACHINE_POOL).iter().filter_map(|pool| {
                let reference = MachineOwner::new(self.states.read(pool)).bootstrap.value.clone()?;
                Some([pool.namespace(), reference.kind().name, &reference.name].map(String::from))
            });
            named.collect()
        })
    }
}
