//! The edits that providers' tables account for, beyond those of pools and control planes themselves.

use std::collections::HashSet;
use std::sync::OnceLock;

use capi_check_schema::path::{FieldPath, Step};
use serde_json::Value;

use super::claim::Claim;
use super::edit::Edit;
use crate::base::json::Json;
use crate::base::kinds::{BOOTSTRAP_GROUP, CLUSTER, CONFIG_MAP, K0SMOTRON_CONTROL_PLANE, Kind, MACHINE_POOL, SECRET};
use crate::load::before_after::BeforeAfter;
use crate::load::diff::Difference;
use crate::load::manifest::Object;
use crate::load::model::{ClusterSpec, Reference};
use crate::load::owners::MachineOwner;
use crate::load::provider_tables::Table;
use crate::load::request::providers::FieldEffect;

pub(super) struct Tables<'a> {
    states: BeforeAfter<'a>,
    /// The namespace, kind and name of the pools' bootstrap configurations, and of what Clusters refer to.
    named: OnceLock<HashSet<[String; 3]>>,
    add_ons: OnceLock<HashSet<[String; 3]>>,
}

impl<'a> Tables<'a> {
    pub fn new(states: BeforeAfter<'a>) -> Self {
        Self { states, named: OnceLock::new(), add_ons: OnceLock::new() }
    }

    /// For a field that no row of the claims has.
    pub fn claim(&self, edit: &Edit, field: &Difference) -> Claim {
        let path = &field.path;
        // Of all configurations, a topology writes only those of pools.
        if edit.kind.group == BOOTSTRAP_GROUP && edit.object.is_none_or(|it| self.is_named(it)) {
            return if path.starts_with(&FieldPath::of("spec")) { Claim::Rule } else { Claim::Open };
        }
        let table = Table::of(self.states.installation, edit.kind).zip(edit.resource.as_ref());
        let is_blank = |side: &Option<Value>| side.as_ref().is_none_or(|it| it.is_null() || it == "");
        // An empty item of a list counts.
        let is_a_field = matches!(path.steps().last(), Some(Step::Field(_)));
        let effect = table.and_then(|(table, resource)| table.effect_of_any_edit(resource.api_version(), path));
        match effect {
            // Not harmless, since a pool may be replaced for its cluster's tags.
            Some(FieldEffect::InPlace) => Claim::Rule,
            Some(FieldEffect::FutureNodes) => Claim::Misleading("only Machines that are made later get this edit"),
            Some(FieldEffect::Nothing) => Claim::Misleading("its provider never acts on this edit"),
            _ if table.is_some() && is_a_field && is_blank(&field.from) && is_blank(&field.to) => {
                Claim::Harmless("its provider reads an empty text as none")
            }
            _ => Claim::Open,
        }
    }

    /// A pool finds its cluster's tags through its Cluster, so no rule reads them where the input has no such link.
    pub fn is_cut_off(&self, edit: &Edit, path: &FieldPath) -> bool {
        let is_a_clusters = |table: Table| table.rules.hosted || edit.kind.name.ends_with("Cluster");
        Table::of(self.states.installation, edit.kind).is_some_and(is_a_clusters)
            && path.starts_with(&FieldPath::of("spec"))
            && edit.object.is_some_and(|it| !self.is_named(it))
    }

    /// Whether k0smotron applies it to a workload cluster.
    pub fn is_add_on(&self, object: &Object) -> bool {
        let add_ons = self.add_ons.get_or_init(|| {
            let mut add_ons = HashSet::new();
            for plane in self.states.before.of_kind(K0SMOTRON_CONTROL_PLANE) {
                for volume in plane.spec().items_at("manifests") {
                    let sources = [(CONFIG_MAP, "configMap.name"), (SECRET, "secret.secretName")];
                    let key = |(kind, field): (Kind, &str)| {
                        [plane.namespace(), kind.name, volume.str_at(field)].map(String::from)
                    };
                    add_ons.extend(sources.map(key));
                }
            }
            add_ons
        });
        add_ons.contains(&key_of(object))
    }

    fn is_named(&self, object: &Object) -> bool {
        let named = self.named.get_or_init(|| {
            let after = self.states.after;
            let of_pools = (after.of_kind(MACHINE_POOL).iter())
                .map(|it| (it, [MachineOwner::new(self.states.read(it)).bootstrap.value.clone(), None]));
            let of_clusters = after.of_kind(CLUSTER).iter().map(|it| {
                let spec = ClusterSpec::of(it);
                (it, [spec.control_plane, spec.infrastructure])
            });
            let mut named = HashSet::new();
            for (holder, references) in of_pools.chain(of_clusters) {
                let key = |it: &Reference| [holder.namespace(), it.kind().name, &it.name].map(String::from);
                named.extend(references.iter().flatten().map(key));
            }
            named
        });
        named.contains(&key_of(object))
    }
}

fn key_of(object: &Object) -> [String; 3] {
    [object.namespace(), object.kind(), object.name()].map(String::from)
}
